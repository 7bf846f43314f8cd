"""The block reader of large, program-written files."""

import pyarrow as pa
import pytest

from strandline.contract.errors import InputError
from strandline.formats.tables import columns
from strandline.formats.tables.columns import text_blocks
from tests.support import written

COLUMNS = {"chromosome": pa.string(), "name": None, "start": pa.int64()}


def read(source):
    blocks = [block.parse(COLUMNS, expected="a site list") for block in text_blocks(source)]
    return [tuple(row.values()) for row in pa.concat_tables(blocks).to_pylist()]


@pytest.mark.parametrize(
    "content",
    ["01\ta\t5\nNA\tb\t6", "\ufefftrack name=x\r\n01\ta\t5\r\n\r\nNA\tb\t6\r\n", "01  a 5\n#2\tc\t7\nNA\tb\t6\t\n"],
)
def test_untidy_files_read_like_tidy_ones(tmp_path, content):
    assert read(written(tmp_path, content)) == [("01", 5), ("NA", 6)]


@pytest.mark.parametrize(("fault", "message"), [("1\ta\t5.5", "'5.5' cannot be the start"), ("1\t5", "has 2 fields")])
def test_a_fault_in_a_later_block_has_its_line_in_the_file(tmp_path, monkeypatch, fault, message):
    monkeypatch.setattr(columns, "BLOCK_BYTES", 100)
    with pytest.raises(InputError, match=f"line 203: .*{message}"):
        read(written(tmp_path, "# title\n\n" + "1\ta\t5\n" * 200 + fault + "\n" + "1\ta\t5\n" * 9))
