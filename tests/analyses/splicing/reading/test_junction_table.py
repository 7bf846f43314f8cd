import pytest

from strandline.analyses.splicing.reading.junction_table import ColumnNames, read_junction_table
from strandline.formats.tables import columns
from strandline.formats.tables import table as tables
from tests.support import written


@pytest.mark.parametrize("untidy_row", [None, 0, 17, 39])
def test_every_row_is_read_once_wherever_the_table_turns_untidy(tmp_path, monkeypatch, untidy_row):
    monkeypatch.setattr(columns, "BLOCK_BYTES", 100)
    monkeypatch.setattr(tables, "BLOCK_CELLS", 21)
    rows = [f'"00{n}",c:1-9:+,{n}.0\n' if n == untidy_row else f"00{n},c:1-9:+,{n}\n" for n in range(40)]
    blocks = read_junction_table(written(tmp_path, "well,j,n\n" + "".join(rows)), ColumnNames("well", "j", "n"))
    read = [
        (block.samples[sample], count)
        for block in blocks
        for sample, count in zip(block.sample, block.unique, strict=True)
    ]
    assert read == [(f"00{n}", n) for n in range(40)]
