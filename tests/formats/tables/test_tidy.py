"""Large tables take a quicker path, which must read exactly what the row-by-row reader does."""

import random
from functools import partial

import pytest

from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from strandline.contract.notices import collect_notices
from strandline.contract.parallel import use_threads
from strandline.formats.tables import columns, tidy
from strandline.formats.tables import table as tables
from strandline.formats.tables import typed as typed_module
from strandline.formats.tables.matrix import column_contents, number_blocks
from strandline.formats.tables.typed import NAME, NUMBER, TEXT, read_columns

ODD_LINES = [
    "", " ", "||", "# a note", "#12|a|b", "id|x|y", "Total|1|2", "short|1", "long|1|2|3", "spare|1|2|", "|a|b",
    '"q|r"|a|b', 'half"|a|b', " padded | é\u00a0|'=1 ", "a|b|c\rd|e|f", "nul|\0|b", "wide|" + "x" * 140_000 + "|b",
    "gap||b", "gap|NA|NA", "gap|#VALUE!|b", "endless|inf|b", "r|1e+05|'=1", " p1 | 7 | A", "TOTAL:|1|", "a|1|b\rc|2|d",
]  # fmt: skip


def as_text(source):
    table = tables.read_table(source)
    return table.header, table.lines.tolist(), table.cells.to_pylist()


def typed(source, types, counts=()):
    blocks = list(read_columns(source, tables.read_head(source), types, counts=counts))
    assert all(len(block) and block.columns[at].type == kind for block in blocks for at, kind in types.items())
    values = {at: [str(cell) for block in blocks for cell in block.columns[at].to_pylist()] for at in types}
    return values, [line for block in blocks for line in block.lines]


def as_matrix(source):
    blocks = number_blocks(source, tables.read_head(source), [0], [1], counts=True)
    return [value for block in blocks for value in block.numbers[:, 0]]


def as_counts(source):
    return list(map(float, typed(source, {1: NUMBER}, counts=[1])[0][1]))


READERS = [
    as_text,
    partial(typed, types={0: TEXT, 1: NUMBER, 2: NAME}),
    partial(typed, types={0: NAME, 2: TEXT}),
    partial(typed, types={1: NUMBER}),
]


def outcome(read, source):
    with collect_notices() as notices:
        try:
            return read(source), set(map(str, notices))
        except InputError as error:
            return error.code, error.line


def both_ways(read, source, monkeypatch):
    monkeypatch.setattr(columns, "BLOCK_BYTES", 500)
    monkeypatch.setattr(tidy, "LARGE_BYTES", 1 << 40)
    slow = outcome(read, source)
    monkeypatch.setattr(tidy, "LARGE_BYTES", 0)
    with use_threads(2):
        return slow, outcome(read, source)


def written(tmp_path, text):
    (tmp_path / "table.txt").write_bytes(text.encode())
    return Source.of(tmp_path / "table.txt")


@pytest.mark.parametrize("odd", ODD_LINES, ids=range(len(ODD_LINES)))
@pytest.mark.parametrize("place", [0, 250, 300])
@pytest.mark.slow
def test_an_odd_line_anywhere_is_read_the_same(tmp_path, monkeypatch, odd, place):
    rng = random.Random(f"{odd}{place}")
    rows = [f"p{at}|{rng.randrange(99)}|{rng.choice(['', 'A', ' 01:02'])}" for at in range(300)]
    rows.insert(place, odd)
    lines = [*rng.choice([[], ["My table", ""]]), "id|x|y", *rows, *rng.choice([[], [""], ["", ""]])]
    text = rng.choice(["", "\ufeff"]) + rng.choice(["\n", "\r\n"]).join(lines).replace("|", rng.choice("\t,;"))
    for read in READERS[: 1 if len(odd) > 1000 else None]:
        slow, quick = both_ways(read, written(tmp_path, text), monkeypatch)
        assert quick == slow


@pytest.mark.parametrize("read", READERS, ids=range(len(READERS)))
@pytest.mark.parametrize("text", ["id,x,y\ra,1,b\r", "title\rid,x,y\na,1,b\nc,2,d\n", "id,x,y\n", "id,x,y\na,1,b"])
def test_line_endings_and_a_lone_header(tmp_path, monkeypatch, read, text):
    slow, quick = both_ways(read, written(tmp_path, text), monkeypatch)
    assert quick == slow


@pytest.mark.parametrize("read", [as_matrix, as_counts])
@pytest.mark.parametrize("count", ["1.250", "12.000"])
def test_a_point_between_thousands_is_asked_about_wherever_it_stands(tmp_path, monkeypatch, read, count):
    rows = ["id\treads", *(f"e{at}\t{at}" for at in range(400)), f"late\t{count}", *["z\t3"] * 300]
    assert both_ways(read, written(tmp_path, "\n".join(rows)), monkeypatch) == (("ambiguous-number", 402),) * 2
    for proof in ("0.5", "2400"):
        for values, _ in both_ways(read, written(tmp_path, "\n".join([*rows, f"last\t{proof}"])), monkeypatch):
            assert values[400] == float(count)


@pytest.mark.parametrize("space", [" ", "\u00a0", "\u202f", "\u2009"])
def test_spaces_between_thousands(tmp_path, space):
    source = written(tmp_path, f"id;x\na;1{space}020,97\nb;12{space}345{space}678\n")
    assert as_counts(source) == as_matrix(source) == [1020.97, 12_345_678]
    assert column_contents(tables.read_head(source))[1].tolist() == [True, False]


def test_a_block_refuses_at_the_line_and_quotes_the_cell(tmp_path):
    source = written(tmp_path, "# made today\nid,x\na,1\n\nb,\nc,2.5\n")
    (block,) = read_columns(source, tables.read_head(source), {1: NUMBER})
    for missing, line, said in ((None, 5, "'' in column 'x'"), (0, 6, "'2.5' in column 'x'")):
        with pytest.raises(InputError, match=said) as refused:
            block.whole_numbers(1, code="bad", hint="", missing=missing)
        assert refused.value.line == line


def test_a_plain_table_is_not_read_row_by_row(tmp_path, monkeypatch):
    (tmp_path / "table.csv").write_text("id,x\n" + "".join(f"p{at},{at}\n" for at in range(40_000)))
    source = Source.of(tmp_path / "table.csv")
    head = tables.read_head(source)
    monkeypatch.setattr(tables, "data_rows", None)
    monkeypatch.setattr(typed_module, "stream_table", None)
    assert sum(block.numbers(1).sum() for block in read_columns(source, head, {1: NUMBER})) == sum(range(40_000))
    table = tables.read_table(source)
    assert table.numbers(1).tolist() == list(range(40_000))
    assert table.lines[-1] == 40_001
