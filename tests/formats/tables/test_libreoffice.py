"""One small sheet as LibreOffice 7.4 saves it. The CSV has semicolons and German numbers."""

import numpy as np
import pytest

from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from strandline.formats.tables.table import read_table
from tests.support import CASES


def read(name):
    return read_table(Source(name, CASES / "libreoffice" / name))


@pytest.mark.parametrize("name", ["plain.ods", "plain.csv", "merged.xlsx", "merged.xls"])
def test_every_format_gives_the_same_table(name):
    table = read(name)
    assert table.text(table.require("sample")).tolist() == ["007", "s2", "s3"]
    assert table.text(table.require("group")).tolist() == ["Müller; wild type", "Müller; wild type", 'say "old"']
    np.testing.assert_array_equal(table.numbers(table.require("age")), [2.5, 1200, np.nan])


def test_merged_cells_that_would_read_as_empty_are_refused():
    with pytest.raises(InputError, match="merged downwards"):
        read("merged.ods")
