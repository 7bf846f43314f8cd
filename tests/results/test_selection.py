from types import SimpleNamespace
from typing import Annotated

import pandas as pd
import pytest

from strandline.contract.parameters import option, pick
from strandline.results.result import Result
from strandline.results.selection import Choices
from strandline.results.tables import Table
from strandline.results.views import figure

FRAMES = {
    "events": pd.DataFrame({"event": ["SV1", "SV2"], "chrom": ["chr2", "chr9"], "least": [3, -1]}),
    "calls": pd.DataFrame({"event": ["SV1", "SV1", "SV2"], "cell": ["a", "b", "b"], "chrom": ["chr2", "chr2", "chr9"]}),
}


@figure("Karyogram")
def karyogram(
    result,
    *,
    event: Annotated[str | None, pick("", table="events", column="event")] = None,
    cell: Annotated[str | None, pick("", table="calls", column="cell")] = None,
    chrom: Annotated[str | None, pick("", table="calls", column="chrom")] = None,
    least: Annotated[int, option("", ge=0)] = 0,
):
    pass


@pytest.fixture(scope="module")
def choices():
    tables = [Table(name, name, "", frame, dict.fromkeys(frame, "")) for name, frame in FRAMES.items()]
    result = Result.create(summary=[], tables=tables, methods="")
    result.declaration = SimpleNamespace(figures={"karyogram": karyogram}, exports={})
    return Choices(result)


def test_a_row_sets_only_what_the_controls_can_take(choices):
    assert choices.of_row("events", 0) == {"event": "SV1", "chrom": "chr2", "least": "3"}
    assert choices.of_row("events", 1) == {"event": "SV2", "chrom": "chr9", "least": None}


@pytest.mark.parametrize(("cell", "kept"), [("a", {}), ("b", {"cell": "b"})])
def test_an_event_drops_a_cell_that_lacks_it_and_another_chromosome(choices, cell, kept):
    earlier = {"event": "SV1", "cell": cell, "chrom": "chr2", "least": "4"}
    assert choices.resolved(earlier, {"event": "SV2"}) == {"event": "SV2", "least": "4", **kept}


def test_what_another_result_chose_is_kept_if_this_one_has_it(choices):
    assert choices.resolved({"event": "SV2", "cell": "z", "group": "g"}, {}) == {"event": "SV2"}


@pytest.mark.parametrize(
    ("changes", "row"),
    [
        ({"least": "1"}, ("calls", 0)),
        ({"event": "SV2"}, ("events", 1)),
        ({"cell": "b"}, ("calls", 1)),
        ({"cell": None}, None),
    ],
)
def test_the_chosen_row_follows_the_controls(choices, changes, row):
    controls = choices.resolved(choices.of_row("calls", 0), changes)
    assert choices.row_after(("calls", 0), controls, changes) == row
