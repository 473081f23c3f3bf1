"""However a table is spelt it gives the same samples, and however it is damaged, no crash."""

import gzip
from contextlib import suppress
from datetime import datetime, timedelta, timezone

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from table_files import EPOCH, read, robot, write

from twin_node.common.errors import RecordingError

INDIA = timezone(timedelta(hours=5.5))
TIMES = {
    "s": lambda t: f"{t:.6f}",
    "ms": lambda t: f"{t * 1e3:.0f}",
    "us": lambda t: f"{t * 1e6:.0f}",
    "ns": lambda t: f"{round(t * 1e6)}000",
    "Z": lambda t: f"{datetime.fromtimestamp(t, timezone.utc):%Y-%m-%dT%H:%M:%S.%f}000Z",
    "offset": lambda t: datetime.fromtimestamp(t, INDIA).isoformat(),
}
NAMES = ["time", "a.position", "b.position", "a.effort", "b.effort", "note"]

value = st.floats(-1e6, 1e6) | st.just(np.nan)
tables = st.lists(st.tuples(value, value, value, value), min_size=1, max_size=30).map(np.array)


@st.composite
def spellings(draw, values):
    """A plain table of these values as some program might save it."""

    def pick(*options):
        return draw(st.sampled_from(options))

    separator = pick(",", ", ", ";", "\t", "|", " ", "   ")
    quote = pick("", '"')
    mark = pick(".", ",") if quote or "," not in separator else "."
    missing = pick("nan", "NaN", "n/a", "" if quote or separator.strip(" ") else "-")
    time, case = TIMES[pick(*TIMES)], pick(str.lower, str.upper)
    order = draw(st.permutations(range(len(NAMES))))
    rows = [[case(name) for name in NAMES]]
    for i, row in enumerate(values):
        cells = [time(EPOCH + i / 125), *(missing if np.isnan(v) else f"{v:.17e}" for v in row)]
        rows.append([*(cell.replace(".", mark) for cell in cells), "ok"])
    end = pick("", separator)
    lines = [separator.join(f"{quote}{row[i]}{quote}" for i in order) + end for row in rows]
    lines.insert(draw(st.integers(0, len(lines))), pick("", "  ", separator * 5, "# paused"))
    title = pick([], ["Cell 4, morning shift", ""], ["sep=;"], [f"rate{separator}125"])
    newline = pick("\n", "\r\n", "\r")
    text = newline.join(title + lines) + pick("", newline, newline * 3)
    return pick(bytes, gzip.compress)(text.encode(pick("utf-8", "utf-8-sig", "utf-16")))


@settings(max_examples=300)
@given(tables, st.data())
def test_spelling_changes_nothing(tmp_path_factory, values, data):
    block, findings = read(write(tmp_path_factory.getbasetemp(), data.draw(spellings(values))))
    assert not findings
    assert_array_equal(np.hstack([block.position, block.effort]), values)
    assert_allclose(block.t - EPOCH, np.arange(len(values)) / 125, atol=1e-6)


@settings(max_examples=200)
@given(tables, st.data(), st.sampled_from([None, {"rate_hz": 10, "position": "2-3"}]))
def test_damage_gives_samples_or_a_plain_error(tmp_path_factory, values, data, table):
    content = bytearray(data.draw(spellings(values)))
    for _ in range(data.draw(st.integers(1, 4))):
        at = data.draw(st.integers(0, len(content)))
        junk = st.binary(max_size=4) | st.text('\n,;"#e-. 0', max_size=6).map(str.encode)
        content[at : at + data.draw(st.integers(0, 40))] = data.draw(junk)
    path = write(tmp_path_factory.getbasetemp(), bytes(content))
    with suppress(RecordingError):
        block, _ = read(path, robot(table=table), EPOCH)
        assert np.isfinite(block.t).all()
        assert block.position.shape == (len(block), 2)


@given(tables, st.integers(1, 30), st.text("xyz,;\"' #", min_size=1))
def test_a_broken_row_costs_only_itself(tmp_path_factory, values, at, junk):
    lines = [",".join(map(str, [EPOCH + i / 125, *row])) for i, row in enumerate(values)]
    lines.insert(at, f"x{junk}")
    text = "\n".join([",".join(NAMES[:5]), *lines, ""])
    block, (finding,) = read(write(tmp_path_factory.getbasetemp(), text))
    assert_array_equal(np.hstack([block.position, block.effort]), values)
    assert "dropped 1 row" in finding.message
