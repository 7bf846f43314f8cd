"""Large tables take a quicker path, which must read exactly what the row-by-row reader does."""

import random

import pytest

from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from strandline.contract.notices import collect_notices
from strandline.contract.parallel import use_threads
from strandline.formats.tables import columns
from strandline.formats.tables import table as tables

ODD_LINES = [
    "", " ", "||", "# a note", "#12|a|b", "id|x|y", "Total|1|2", "short|1", "long|1|2|3", "spare|1|2|", "|a|b",
    '"q|r"|a|b', 'half"|a|b', " padded | é\u00a0|'=1 ", "a|b|c\rd|e|f", "nul|\0|b", "wide|" + "x" * 140_000 + "|b",
]  # fmt: skip


def outcome(source):
    with collect_notices() as notices:
        try:
            table = tables.read_table(source)
        except InputError as error:
            return error.code, error.line
    return table.header, table.lines.tolist(), table.cells.to_pylist(), notices


def both_ways(source, monkeypatch):
    monkeypatch.setattr(columns, "BLOCK_BYTES", 500)
    monkeypatch.setattr(tables, "_LARGE_BYTES", 1 << 40)
    slow = outcome(source)
    monkeypatch.setattr(tables, "_LARGE_BYTES", 0)
    with use_threads(2):
        return slow, outcome(source)


@pytest.mark.parametrize("odd", ODD_LINES, ids=range(len(ODD_LINES)))
@pytest.mark.parametrize("place", [0, 250, 300])
def test_an_odd_line_anywhere_is_read_the_same(tmp_path, monkeypatch, odd, place):
    rng = random.Random(f"{odd}{place}")
    rows = [f"p{at}|{rng.randrange(99)}|{rng.choice(['', 'A', ' 01:02'])}" for at in range(300)]
    rows.insert(place, odd)
    lines = [*rng.choice([[], ["My table", ""]]), "id|x|y", *rows, *rng.choice([[], [""], ["", ""]])]
    text = rng.choice(["", "\ufeff"]) + rng.choice(["\n", "\r\n"]).join(lines).replace("|", rng.choice("\t,;"))
    (tmp_path / "table.txt").write_bytes(text.encode())
    slow, quick = both_ways(Source.of(tmp_path / "table.txt"), monkeypatch)
    assert quick == slow


def test_a_plain_table_is_not_read_row_by_row(tmp_path, monkeypatch):
    (tmp_path / "table.csv").write_text("id,x\n" + "".join(f"p{at},{at}\n" for at in range(40_000)))
    monkeypatch.setattr(tables, "data_rows", None)
    table = tables.read_table(Source.of(tmp_path / "table.csv"))
    assert table.numbers(1).tolist() == list(range(40_000))
    assert table.lines[-1] == 40_001
