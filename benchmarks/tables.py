"""Compares CSV libraries, and delimiter sniffers. docs/evidence.md gives the figures.

Needs `pip install pandas pyarrow clevercsv`.
"""

import csv
import itertools
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import clevercsv
import numpy as np

from twin_node.inputs.recordings.tables.dialect import find_delimiter
from twin_node.inputs.recordings.tables.lines import Line

ROWS, COLUMNS = 200_000, 19
PARSERS = {
    "pandas": "import pandas as p; parse = lambda f: p.read_csv(f, header=None)",
    "Polars": "import polars as p; parse = lambda f: p.read_csv(f, has_header=False)",
    "PyArrow": "from pyarrow import csv as p; parse = p.read_csv",
}
TIMING = """
import io, sys, time, numpy
lines = open(sys.argv[1], "rb").readlines()
blocks = [b"".join(lines[i : i + 2048]) for i in range(0, len(lines), 2048)]
start = time.process_time()
{parser}
parse(io.BytesIO(blocks[0]))
ready = time.process_time()
for block in blocks:
    parse(io.BytesIO(block))
print(ready - start, time.process_time() - ready)
"""
SNIFFERS = {
    "csv.Sniffer": lambda text: csv.Sniffer().sniff(text, "\t;|, ").delimiter,
    "CleverCSV": lambda text: clevercsv.Sniffer().sniff(text, list("\t;|, ")).delimiter,
    "twin_node": lambda text: find_delimiter([Line(0, x) for x in text.splitlines()[-8:]], False),
}


def spellings(values):
    """Each delimiter and decimal mark, under four beginnings and with and without a cut-off end."""
    for delimiter, mark, top, cut in itertools.product("\t;|, ", ".,", range(4), (0, 30)):
        if delimiter != mark:
            above = ["Cell 4, morning shift", "# 500 Hz", delimiter.join("tabcde")][top:]
            rows = [delimiter.join(f"{v:.4f}".replace(".", mark) for v in row) for row in values]
            yield delimiter, "\n".join(above + rows)[: -cut or None]


def main():
    values = np.random.default_rng(0).normal(size=(ROWS, COLUMNS))
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder) / "log.csv", values, "%.6f", ",")
        for name, parser in PARSERS.items():
            command = [sys.executable, "-c", TIMING.format(parser=parser), path]
            runs = [list(map(float, subprocess.check_output(command).split())) for _ in range(5)]
            print("{}: {:.2f} s to start, {:.2f} s to parse".format(name, *np.median(runs, axis=0)))
    files = list(spellings(values[:100, :6]))
    for name, sniff in SNIFFERS.items():
        right = 0
        for delimiter, text in files:
            with suppress(csv.Error, AttributeError):  # No verdict.
                right += sniff(text) == delimiter
        print(f"{name}: the right delimiter in {right} of {len(files)}")


if __name__ == "__main__":
    main()
