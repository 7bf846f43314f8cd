import numpy as np
import pandas as pd
import pytest

from strandline.contract.errors import InputError
from strandline.results.paging import page
from strandline.results.result import Result
from strandline.results.tables import Table

SITES = pd.DataFrame(
    {
        "replicon": ["chr", "chr", "plasmid", "plasmid", "007"],
        "position": [8_895, 88_950, 8_895, 7, 1_200_000],
        "classes": ["primary", "primary, internal", "secondary", "internal, primary", "not primary"],
        "score": [1.73486, 1.7356, -0.5, 1234.5678, np.nan],
        "q": [0.050004, 0.05, 3.21449e-7, 0.0, np.inf],
    }
)


@pytest.fixture(scope="module")
def result():
    return Result.create(summary=[], tables=[Table("sites", "Sites", "", SITES, dict.fromkeys(SITES, ""))], methods="")


@pytest.mark.parametrize(
    ("column", "rule", "rows"),
    [
        ("classes", "primary", [0, 1, 3]),
        ("classes", "primary, internal", [1]),
        ("position", "8,895", [0, 2]),
        ("position", " >= 88,950 ", [1, 4]),
        ("position", "7-8,895", [0, 2, 3]),
        ("position", "1,200,000 to 9000", [1, 4]),
        ("position", "7..8895", [0, 2, 3]),
        ("score", "1.735", [0]),
        ("score", "1.73486", [0]),
        ("score", "1.7", []),
        ("score", "1,234.57", [3]),
        ("score", "1.735–1.736", [0, 1]),
        ("score", ">1.735", [1, 3]),
        ("score", "−1 to −0.5", [2]),
        ("score", "-1--0.5", [2]),
        ("q", "3.21e-7", [2]),
        ("q", "≤0.05", [1, 2, 3]),
        ("q", "0", [3]),
        ("q", "inf", [4]),
    ],
)
def test_filters_take_items_ranges_and_numbers_as_printed(result, column, rule, rows):
    assert page(result, "sites", filters={column: rule}).row_numbers == rows


@pytest.mark.parametrize("rule", ["0,05", "0,050", "1,5", "high", "1 to", "", "nan", "1e99999"])
def test_what_is_no_number_is_refused(result, rule):
    with pytest.raises(InputError, match="bad-filter"):
        page(result, "sites", filters={"q": rule})


@pytest.mark.parametrize(
    ("phrase", "rows"),
    [("8895", [0, 2]), ("8,895", [0, 2]), ("PLASMID:8,895", [2]), ("1.736", [1]), ("007", [4]), ("chr:x", [])],
)
def test_a_search_finds_numbers_and_places(result, phrase, rows):
    assert page(result, "sites", search=phrase).row_numbers == rows
