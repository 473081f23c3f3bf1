"""Users' text in a CSV file."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twin_node.common.words import as_text


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        ("new grease, 2 = twice; ok", "new grease, 2 = twice; ok"),
        ("=1+1", "'=1+1"),
        ("\n=1+1", "'\n'=1+1"),
        ("\r\n \n@SUM(A1)", "'\n \n'@SUM(A1)"),
        ("\u00a0\u200b\x00\f-1", "'\u00a0\u200b\x00\f-1"),
        ("＝1+1", "'＝1+1"),
        ("ok\r=1+1", "ok\n'=1+1"),
        ("ok;=1+1", "ok;'=1+1"),
    ],
)
def test_a_formula_is_marked_as_text(cell, written):
    assert as_text(cell) == written


@given(st.text(' \t\r\n;,"=+-@a\u00a0', max_size=8))
def test_no_cell_is_a_formula_when_read_back(note):
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerow(["1", as_text(note), "2"])
    for delimiter in ",;\t":
        rows = csv.reader(io.StringIO(out.getvalue(), newline=""), delimiter=delimiter)
        assert not any(cell.strip().startswith(tuple("=+-@")) for row in rows for cell in row)
