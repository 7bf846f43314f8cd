"""The `voyages` analysis, from a Psi matrix and a plan of comparisons to its result."""

import numpy as np
import pandas as pd

from strandline.analyses.distributions.inputs import LabelOptions, PairOptions, Psi, PsiOptions, Reads, VoyageLimits
from strandline.analyses.distributions.model.labels import MODALITIES
from strandline.analyses.distributions.model.significance import voyage_p_values
from strandline.analyses.distributions.model.thinning import thinned_ends
from strandline.analyses.distributions.model.waypoints import DIRECTIONS, directions, jensen_shannon_divergence
from strandline.analyses.distributions.reading.psi_matrix import PsiBlock, read_psi
from strandline.analyses.distributions.reading.psi_sources import CellColumns
from strandline.analyses.distributions.survey import columns, overview
from strandline.analyses.distributions.survey.describe import (
    Columns,
    Described,
    Survey,
    check_size,
    joined,
    named,
)
from strandline.analyses.distributions.survey.stored import CellStore
from strandline.analyses.distributions.voyages.pairs import Comparisons, plan_comparisons
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.errors import counted
from strandline.contract.notices import notify
from strandline.inputs.groups import Groups
from strandline.results.manifest import Headline
from strandline.results.result import Result
from strandline.results.tables import Table
from strandline.stats.adjust import q_values

_UNEQUAL_DEPTH, _DEEP_ENOUGH = 1.5, 30
"""A ratio of typical depths that is worth a notice, unless both groups have this many reads."""


def _large(magnitude: FloatArray, limits: VoyageLimits) -> BoolArray:
    """A voyage of exactly the limit must not pass by a rounding error."""
    return magnitude > limits.min_magnitude + 1e-12


def run(
    psi: Psi,
    groups: Groups | None,
    reads: Reads | None,
    group_by: str | None,
    reading: PsiOptions,
    labelling: LabelOptions,
    pairing: PairOptions,
    limits: VoyageLimits,
) -> Result:
    matrix = read_psi(psi, groups, reads, reading, CellColumns(group_by))
    plan = plan_comparisons(matrix.grouping, pairing, labelling.min_cells)
    check_size(len(matrix.events), len(plan.pairs), "comparison")
    survey = Survey(matrix, plan.members, labelling)

    def travel(block: PsiBlock) -> tuple[Columns, Columns]:
        described, first = survey.describe(block), block.events.start
        tested = [_test(survey, described, first, at, pair, limits) for at, pair in enumerate(plan.pairs)]
        return described.columns, joined(tested)

    with CellStore(matrix) as store:
        blocks, tested = zip(*store.map(travel, survey.blocks, "Testing voyages"), strict=True)
        found = _called(joined(tested), len(plan.pairs), limits)
        return _result(survey, plan, limits, survey.table(blocks), found, store)


def _result(
    survey: Survey, plan: Comparisons, limits: VoyageLimits, described: pd.DataFrame, found: Columns, store: CellStore
) -> Result:
    comparisons = _comparisons(survey, plan, found, limits)
    overview.report_labels(survey, described, store.too_shallow)
    _report_comparisons(survey, plan, overview.group_table(survey, described), comparisons)
    featured = found["event"][np.lexsort((found["p"], ~found["called"]))[0]] if len(found["p"]) else 0
    voyages, waypoints = _voyage_table(survey, plan, found), described[described["modality"] != "insufficient"]
    about = "One row for each event with a waypoint in both groups of a comparison, the most significant first."
    return Result.create(
        summary=[*overview.size_headlines(survey), *_headlines(comparisons)],
        tables=[
            Table("voyages", "Voyages", about, voyages, columns.VOYAGE),
            Table("waypoints", "Waypoints", "Each event in each group with enough cells.", waypoints, columns.MODALITY),
            Table("comparisons", "Comparisons", "The voyages of each pair of groups.", comparisons, columns.COMPARISON),
            *overview.shared_tables(survey, described, plan.pairs),
            *store.tables,
        ],
        methods=f"{_methods(survey, limits)} {overview.labelling_methods(survey)}",
        details=overview.details(survey, int(featured)) | {"pairs": plan.pairs},
    )


def _test(
    survey: Survey, block: Described, first_event: int, number: int, pair: overview.Pair, limits: VoyageLimits
) -> Columns:
    """One comparison in one block of events."""
    enough = block.enough.reshape(-1, len(survey.groups))
    events = np.flatnonzero(enough[:, pair[0]] & enough[:, pair[1]])
    start, end = (events * len(survey.groups) + group for group in pair)
    one, other = (np.cumsum(block.enough)[rows] - 1 for rows in (start, end))
    values = block.columns
    dx, dy = values["x"][end] - values["x"][start], values["y"][end] - values["y"][start]
    counts = [
        np.column_stack([block.histograms[kept][:, [0, -1]], values["n"][rows]])
        for kept, rows in ((one, start), (other, end))
    ]
    p, exact = voyage_p_values(*counts)
    tested: Columns = {"event": events + first_event, "pair": np.full(len(events), number)}
    tested |= {"magnitude": np.hypot(dx, dy), "dx": dx, "dy": dy, "p": p, "p_exact": exact}
    tested["js_distance"] = np.sqrt(jensen_shannon_divergence(block.histograms[one], block.histograms[other]))
    tested["mean_change"] = values["mean_psi"][end] - values["mean_psi"][start]
    for name in ("modality", "n", *["median_reads"] * survey.has_reads):
        tested |= {f"from_{name}": values[name][start], f"to_{name}": values[name][end]}
    if survey.has_reads:
        # A q-value is never below its p-value, so the others cannot be called and need no thinning.
        rows = np.flatnonzero(p < limits.max_q)
        # Real bimodality in one group also raises its fitted value, so the lower one is the safer.
        per_molecule = min(survey.reads_per_molecule[group] for group in pair)
        tested |= _thinned(thinned_ends(block.distributions, one[rows], other[rows], per_molecule), tested, rows)
    return tested


def _thinned(ends: tuple[FloatArray, FloatArray], tested: Columns, rows: IntArray) -> Columns:
    sizes = tested["from_n"][rows, None], tested["to_n"][rows, None]
    dx, dy = (ends[1] / sizes[1] - ends[0] / sizes[0]).T
    same_way = dx * tested["dx"][rows] + dy * tested["dy"][rows] > 0
    thinned_p, _ = voyage_p_values(*map(_whole_cells, ends, sizes))
    magnitude, p = np.full(len(tested["p"]), np.nan), tested["p"].copy()
    magnitude[rows] = np.hypot(dx, dy)
    p[rows] = np.where(same_way, np.maximum(p[rows], thinned_p), 1)
    return {"thinned_magnitude": magnitude, "thinned_p": p}


def _whole_cells(ends: FloatArray, sizes: IntArray) -> IntArray:
    low, high = ends.round(6).round().astype(np.int64).T
    return np.column_stack([low, np.minimum(high, sizes[:, 0] - low), sizes[:, 0]])


def _called(found: Columns, comparisons: int, limits: VoyageLimits) -> Columns:
    """Sort the voyages, and add q-values and calls."""
    order = np.lexsort((-found["magnitude"], found["p"], found["pair"]))
    for name, values in found.items():
        found[name] = values[order]
    cuts = np.searchsorted(found["pair"], np.arange(1, comparisons))

    def by_comparison(p: FloatArray) -> FloatArray:
        return np.concatenate([q_values(part) for part in np.split(p, cuts)])

    found["q"] = by_comparison(found["p"])
    found["called"] = (found["q"] < limits.max_q) & _large(found["magnitude"], limits)
    if "thinned_p" in found:
        thinned_q = by_comparison(found.pop("thinned_p"))
        survives = (thinned_q < limits.max_q) & _large(found["thinned_magnitude"], limits)
        found["thinned_q"] = np.where(np.isnan(found["thinned_magnitude"]), np.nan, thinned_q)
        found["depth_explains"] = found["called"] & ~survives
        found["called"] &= survives
    return found


def _voyage_table(survey: Survey, plan: Comparisons, found: Columns) -> pd.DataFrame:
    heading = directions(found["dx"], found["dy"])
    table = (
        found | survey.event_columns(found["event"]) | overview.pair_columns(survey.groups, plan.pairs, found["pair"])
    )
    table |= {name: named(found[name], MODALITIES) for name in ("from_modality", "to_modality")}
    table["direction"] = named(heading, DIRECTIONS)
    table["angle"] = np.where(heading == 0, np.nan, np.degrees(np.arctan2(found["dy"], found["dx"])))
    # The comparison only repeats the two groups; it is there for the figures to follow a chosen row.
    order = [name for name in columns.VOYAGE if name in table and name != "comparison"]
    return pd.DataFrame({name: table[name] for name in [*order, "comparison"]}, copy=False)


def _comparisons(survey: Survey, plan: Comparisons, found: Columns, limits: VoyageLimits) -> pd.DataFrame:
    chosen: Columns = {
        "tested": slice(None),
        "large": _large(found["magnitude"], limits),
        "significant": found["q"] < limits.max_q,
        **{name: found[name] for name in ("depth_explains", "called") if name in found},
    }
    counts = {name: np.bincount(found["pair"][rows], minlength=len(plan.pairs)) for name, rows in chosen.items()}
    return pd.DataFrame(overview.pair_columns(survey.groups, plan.pairs, np.arange(len(plan.pairs))) | counts)


def _headlines(comparisons: pd.DataFrame) -> list[Headline]:
    checked = "depth_explains" in comparisons
    totals = [
        ("tested", "Voyages tested"),
        ("called", "Voyages called" if checked else "Voyages called (depth not checked)"),
        *[("depth_explains", "Lost at equal depth")] * checked,
    ]
    return [Headline(name, label, comparisons[name].sum(), str(columns.COMPARISON[name])) for name, label in totals]


def _report_comparisons(survey: Survey, plan: Comparisons, groups: pd.DataFrame, comparisons: pd.DataFrame) -> None:
    for pair, tested in zip(plan.pairs, comparisons["tested"], strict=True):
        one, other = (survey.groups[at] for at in pair)
        depths = groups["median_reads"].to_numpy()[list(pair)] if survey.has_reads else np.ones(2)
        if not tested:
            message = f"No event was measured in {survey.settings.min_cells} cells of both {one} and {other}."
            notify("nothing-to-compare", message, level="warning")
        elif depths.max() >= _UNEQUAL_DEPTH * depths.min() and depths.min() < _DEEP_ENOUGH:
            notify(
                "unequal-depth",
                f"A measured cell typically has {depths[0]:g} reads in {one} and {depths[1]:g} in {other}. "
                "The calls allow for that; p, q and the waypoints do not, unless you raise min-reads (10 is usual).",
            )
    if not survey.has_reads and (called := int(comparisons["called"].sum())):
        message = f"Unequal read depth alone can make a voyage. Give read counts to check {counted(called, 'call')}."
        notify("voyage-depth-not-checked", message, count=called, level="warning")


def _methods(survey: Survey, limits: VoyageLimits) -> str:
    thinning = (
        ", both as measured and after thinning the reads of each event to the same effective depths in the two groups"
        if survey.has_reads
        else "; read depth was not checked"
    )
    return (
        "An event's waypoint in a group is its shares of measured cells with Psi < 0.1 and Psi ≥ 0.9, which is the "
        "seeded NMF projection of Song et al. (2017), and a voyage is the difference between two waypoints. "
        "P-values are those of the exact permutation test of its magnitude (with a saddlepoint approximation above "
        "4,000 cells), adjusted within each comparison by Benjamini and Hochberg's method. A voyage was called at "
        f"q < {limits.max_q:g} and magnitude > {limits.min_magnitude:g}{thinning}."
    )
