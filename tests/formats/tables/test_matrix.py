"""The compiled reader of number tables gives what the general one does, or hands over to it."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strandline import InputError
from strandline.formats.tables import columns, matrix, tidy
from strandline.formats.tables.matrix_scan import LABEL, SKIPPED, scan
from strandline.formats.tables.table import read_head
from tests.support import written

ROWS = [f"event {at}\t{at / 7!r}\tgene{at}\t\t{at}\tNA" for at in range(300)]
TABLE = "\n".join(["event\ta\tgene\tb\tc\td", *ROWS]) + "\n"


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setattr(tidy, "LARGE_BYTES", 0)
    monkeypatch.setattr(columns, "BLOCK_BYTES", 1000)


def read(folder, text):
    source = written(folder, text)
    blocks = list(matrix.number_blocks(source, read_head(source), [2, 0], [1, 3, 4, 5]))
    labels = [pa.concat_arrays([block.labels[at] for block in blocks]).to_pylist() for at in range(2)]
    return labels, np.vstack([block.numbers for block in blocks]), np.concatenate([block.lines for block in blocks])


@given(st.lists(st.from_regex(r"-?[0-9]{0,12}\.?[0-9]{1,12}(e-?[0-9]{1,2})?", fullmatch=True), min_size=1))
def test_every_number_is_rounded_as_python_rounds_it(numbers):
    _, values = scan("\t".join(["name", *numbers]).encode(), "\t", np.arange(-1, len(numbers)))
    assert values[0].tolist() == [float(number) for number in numbers]


def test_quotes_missing_values_and_skipped_columns():
    labels, values = scan(b'"a,b",x,.,"0.5"\r\n c ,y,nan,5.\r\n', ",", np.array([LABEL, SKIPPED, 0, 1]))
    assert labels.to_pylist() == ["a,b", "c"]
    np.testing.assert_array_equal(values, [[np.nan, 0.5], [np.nan, 5]])


@pytest.mark.parametrize(
    "text", [b"a\t1", b"a\t1\t2\t3", b'"a\t1\t2', b"a\t1.2.3\t2", b"\xff\t1\t2", b"a\t1\r2\t2", b""]
)
def test_the_scan_gives_up_on_a_row_that_is_not_plain(text):
    assert scan(text, "\t", np.array([LABEL, 0, 1])) is None


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\t", ",").rstrip(),
        lambda text: text.replace("\t", ";").replace(".", ","),
        lambda text: text + "Total\t6407\t\t\t44850\t\n",
        lambda text: "Exported today\n\n" + text,
        lambda text: text.replace("event 200\t", "\n# a note\nevent 200\t"),
        lambda text: text.replace("event 250\t", "event\ta\tgene\tb\tc\td\nevent 250\t"),
    ],
)
def test_untidy_files_give_the_same_rows(tmp_path, change):
    text = change(TABLE)
    (genes, events), numbers, lines = read(tmp_path, text)
    assert (genes, events) == ([f"gene{at}" for at in range(300)], [f"event {at}" for at in range(300)])
    np.testing.assert_array_equal(numbers, [[at / 7, np.nan, at, np.nan] for at in range(300)])
    assert all(text.splitlines()[line - 1].startswith(event) for line, event in zip(lines, events, strict=True))


@pytest.mark.parametrize(("fault", "code"), [("\tn.d.\tNA", "not-a-number"), ("\tNA", "ragged-row")])
def test_a_fault_deep_in_the_file_names_its_line(tmp_path, fault, code):
    with pytest.raises(InputError, match=f"line 272.*{code}"):
        read(tmp_path, TABLE.replace("\t270\tNA", fault))
