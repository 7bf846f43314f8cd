"""The reader of typed and saved tables."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from strandline.formats import text
from strandline.formats.tables import table as tables
from strandline.formats.tables.table import read_table, stream_table
from tests.support import written

HEADER = ["cell", "group", "age"]
CLEAN = "cell\tgroup\tage\n007\tNA\t1.5\n1E5\tT cell\t20\nc3\tB\t\n"


def cells(table):
    return table.text(range(len(table.header))).tolist()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN.replace("\t", ","),
        CLEAN.replace("\t", ", "),
        CLEAN.replace("\t", ";").replace("1.5", "1,5"),
        CLEAN.replace("\t", ",").replace("1.5", '"1,5"'),
        CLEAN.replace("\n", "\t\n"),
        CLEAN.replace("\n", "\n\n\t\t\n"),
        "sep=;\n" + CLEAN.replace("\t", ";"),
        "Ageing study\n\n" + CLEAN,
        "Ageing study,,\n,,\n" + CLEAN.replace("\t", ","),
        "Exported,2024-03-01\n" + CLEAN.replace("\t", ","),
        '# made by "a script\n# twice\n' + CLEAN,
        "#" + CLEAN,
        CLEAN + "\nTotal\t\t21.5\n\t\t\n",
        CLEAN.replace("c3", "# a note\ncell\tgroup\tage\nc3"),
        "".join(f"\t{line}\n" for line in CLEAN.splitlines()),
        'cell   group    age\n007    NA       1,5\n1E5    "T cell" 20\nc3     B        ""\n',
        gzip.compress(CLEAN.encode()),
    ],
)
def test_every_dialect_gives_the_clean_table(tmp_path, content):
    table = read_table(written(tmp_path, content))
    assert table.header == HEADER
    assert table.text([0, 1]).tolist() == [["007", "NA"], ["1E5", "T cell"], ["c3", "B"]]
    np.testing.assert_array_equal(table.numbers(table.require("AGE ")), [1.5, 20, np.nan])


def test_workbook_and_data_frame(tmp_path):
    frame = pd.DataFrame({"cell": ["007", "1E5"], "group": ["NA", "B"], "age": [1.5, 20]})
    frame.to_excel(tmp_path / "t.xlsx", index=False, startrow=3, startcol=2)
    for source in (Source.of(tmp_path / "t.xlsx"), frame, frame.set_index("cell")):
        table = read_table(source)
        assert (table.header, cells(table)) == (HEADER, [["007", "NA", "1.5"], ["1E5", "B", "20"]])
    assert list(read_table(Source.of(tmp_path / "t.xlsx")).lines) == [5, 6]


@pytest.mark.parametrize(
    ("content", "header", "first"),
    [
        ('"a" "b"\n"1" 5 6\n"2" 7 8\n', ["", "a", "b"], ["1", "5", "6"]),
        ("group\nc1\tA\nc2\tB\n", ["", "group"], ["c1", "A"]),
        (",group\nc1,A\nc2,B\n", ["", "group"], ["c1", "A"]),
        ("id,n\nTotal,1\nc2,2\n", ["id", "n"], ["Total", "1"]),
        ("name\nc1\nc2\n", ["name"], ["c1"]),
        ('id,note\n#1,"two\nlines"\n#2,x\n', ["id", "note"], ["#1", "two\nlines"]),
        ("id,value\n'=1+1,'-x\n", ["id", "value"], ["=1+1", "-x"]),
    ],
)
def test_unusual_but_clear_layouts(tmp_path, content, header, first):
    table = read_table(written(tmp_path, content))
    assert (table.header, cells(table)[0]) == (header, first)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234", "1.234,5"], [1234, 1234.5]),
        (["1.234", "7"], [1.234, 7]),
        (["1 234", "−2", "+3", "1e-3", "1,5E2"], [1234, -2, 3, 0.001, 150]),
        (["N/A", "nan", ".", "4"], [np.nan, np.nan, np.nan, 4]),
    ],
)
def test_numbers_as_people_write_them(tmp_path, values, expected):
    table = read_table(written(tmp_path, "id\tx\n" + "".join(f"r\t{value}\n" for value in values)))
    np.testing.assert_array_equal(table.numbers(1), expected)


@pytest.mark.parametrize(
    ("content", "code", "line"),
    [
        ("id\tx\na\t7\nb\t1,234\n", "ambiguous-number", 3),
        ("id\tx\n\na\t7\nb\t5%\n", "not-a-number", 4),
        ("id\tx\na\tinf\n", "not-a-number", 2),
        ("id,x\na,1\nb,2,3\nc,4\n", "ragged-row", 3),
        ('id,x\na,1\n"b,2\nc,3\n', "bad-quote", 3),
        ("id,x,X\na,1,2\n", "repeated-column", 1),
        ("id,y\na,1\n", "missing-column", 1),
        ("\n# nothing\n", "empty-file", None),
        ("id,x\né,1\n".encode("latin-1"), "not-utf8", None),
        ("id,x\na,1\n".encode("utf-16"), "not-utf8", None),
        (gzip.compress(CLEAN.encode())[:-12], "damaged-file", None),
        (b"PK\x03\x04 and nothing else", "unreadable-workbook", None),
    ],
)
def test_faults_are_named_with_their_line(tmp_path, content, code, line):
    def read():
        table = read_table(written(tmp_path, content))
        table.numbers(table.require("x_"))

    with pytest.raises(InputError) as caught:
        read()
    assert (caught.value.code, caught.value.source, caught.value.line) == (code, "table.tsv", line)


def test_an_endless_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MAX_LINE_CHARACTERS", 100)
    with pytest.raises(InputError, match=r"line 2.*line-too-long"):
        read_table(written(tmp_path, "a\n" + "x" * 500))


def test_blocks_cover_the_table_once(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_CELLS", 70)
    source = written(tmp_path, "id,x\n" + "".join(f"r{n},{n}\n" for n in range(500)))
    blocks = list(stream_table(source))
    assert len(blocks) == 15
    assert np.concatenate([block.numbers(1) + 2 - block.lines for block in blocks]).tolist() == [0] * 500


WORDS = st.text("abc ,;\"'1", max_size=4).map(lambda middle: f"x{middle}y")


@given(st.lists(st.lists(WORDS, min_size=3, max_size=3), min_size=1, max_size=6), st.sampled_from("\t,;"))
def test_whatever_a_csv_writer_saves_is_read_back(tmp_path_factory, rows, delimiter):
    saved = io.StringIO()
    csv.writer(saved, delimiter=delimiter).writerows([HEADER, *rows])
    table = read_table(written(tmp_path_factory.getbasetemp(), saved.getvalue(), "saved.csv"))
    assert (table.header, cells(table)) == (HEADER, rows)
