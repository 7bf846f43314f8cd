"""The `voyages` analysis, from a Psi matrix and a plan of comparisons to its result."""

import numpy as np
import pandas as pd

from strandline.analyses.distributions.inputs import LabelOptions, PairOptions, Psi, PsiOptions, Reads, VoyageLimits
from strandline.analyses.distributions.model.labels import MODALITIES
from strandline.analyses.distributions.model.read_counts import DEEPEST
from strandline.analyses.distributions.model.retention import are_retained_introns
from strandline.analyses.distributions.model.waypoints import DIRECTIONS, directions
from strandline.analyses.distributions.reading.psi_matrix import PsiBlock, PsiMatrix, read_psi
from strandline.analyses.distributions.reading.psi_sources import CellColumns
from strandline.analyses.distributions.survey import columns, overview
from strandline.analyses.distributions.survey.describe import (
    Columns,
    Survey,
    check_size,
    event_columns,
    joined,
    named,
)
from strandline.analyses.distributions.survey.design import ask_about_others
from strandline.analyses.distributions.survey.stored import CellStore
from strandline.analyses.distributions.voyages.pairs import Comparisons, plan_comparisons, planned_design
from strandline.analyses.distributions.voyages.testing import Comparison, Replicates, replicate_p_values, sides_of
from strandline.contract.arrays import BoolArray, FloatArray
from strandline.contract.errors import counted, listing
from strandline.contract.notices import notify
from strandline.contract.parallel import map_chunks
from strandline.inputs.groups import Groups
from strandline.inputs.study_design import StudyDesign
from strandline.results.manifest import Headline
from strandline.results.result import Result
from strandline.results.tables import Table
from strandline.stats.adjust import q_values
from strandline.stats.proportions import Evidence

_UNEQUAL_DEPTH, _DEEP_ENOUGH = 1.5, 30
"""A ratio of typical depths that is worth a notice, unless both groups have this many reads."""
_UNEQUAL_CAPTURE = 0.05
"""A difference that is worth a notice, in the chance that two reads of a cell are copies of one molecule."""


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
    adjust_for: list[str] | None,
) -> Result:
    matrix = read_psi(psi, groups, reads, reading, CellColumns(group_by, adjust_for or ()))
    plan = plan_comparisons(matrix.grouping, pairing, labelling.min_cells)
    check_size(len(matrix.events), len(plan.pairs), "comparison")
    design = _design(matrix, plan, adjust_for)
    survey = Survey(matrix, plan.members, labelling)
    testable = matrix.testable()
    comparisons = [
        Comparison(number, pair, Replicates.of(design, survey, pair) if design else None, testable)
        for number, pair in enumerate(plan.pairs)
    ]

    def travel(block: PsiBlock) -> tuple[Columns, Columns, tuple[Evidence | None, ...]]:
        described = survey.describe(block)
        tested, evidence = zip(*(one.test(survey, described, limits.max_q) for one in comparisons), strict=True)
        return described.columns, joined(tested), evidence

    with CellStore(matrix) as store:
        blocks, tested, evidence = zip(*store.map(travel, survey.blocks, "Testing voyages"), strict=True)
        found = joined(tested)
        if design:
            for number, p in enumerate(map_chunks(replicate_p_values, list(zip(*evidence, strict=True)))):
                rows = found["pair"] == number
                found["p"][rows] = np.maximum(found["p"][rows], p)
        checks = {name for name, made in (("depth", survey.has_reads), ("design", design)) if made}
        found = _called(found, len(plan.pairs), limits, checks=checks)
        return _result(survey, plan, limits, design, survey.table(blocks), found, store)


def _result(
    survey: Survey,
    plan: Comparisons,
    limits: VoyageLimits,
    design: StudyDesign | None,
    described: pd.DataFrame,
    found: Columns,
    store: CellStore,
) -> Result:
    comparisons = _comparisons(survey, plan, found, limits)
    overview.report_labels(survey, described, store.too_shallow)
    _report_comparisons(survey, plan, overview.group_table(survey, described), comparisons)
    _report_untested(survey, plan, found)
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
        methods=f"{_methods(survey, plan, limits, design)} {overview.labelling_methods(survey)}",
        details=overview.details(survey, int(featured)) | {"pairs": plan.pairs},
    )


def _design(matrix: PsiMatrix, plan: Comparisons, adjust_for: list[str] | None) -> StudyDesign | None:
    """None if there is nothing to allow for."""
    design = planned_design(matrix, plan, adjust_for)
    # `splicing` has asked already, if it compared these groups.
    if not matrix.compared_earlier:
        ask_about_others(design, matrix)
    return design if design.units or len(design.covariates.columns) else None


def _called(found: Columns, comparisons: int, limits: VoyageLimits, *, checks: set[str]) -> Columns:
    """Sort the voyages, and add q-values and calls. `checks` holds depth, design, both or neither."""
    order = np.lexsort((-found["magnitude"], found["p"], found["pair"]))
    for name, values in found.items():
        found[name] = values[order]
    cuts = np.searchsorted(found["pair"], np.arange(1, comparisons))
    for prefix in ("plain_", ""):
        found[f"{prefix}q"] = np.concatenate([q_values(part) for part in np.split(found[f"{prefix}p"], cuts)])
    long, (dx, dy) = _large(found["magnitude"], limits), found.pop("shown").T
    found["called"] = (found["q"] < limits.max_q) & long
    if not checks:
        del found["plain_p"], found["plain_q"]
        return found
    found["called"] &= _large(np.hypot(dx, dy), limits) & (dx * found["dx"] + dy * found["dy"] > 0)
    lost = (found["plain_q"] < limits.max_q) & long & ~found["called"]
    if "depth" in checks:
        found["thinned_magnitude"], found["thinned_q"] = np.hypot(dx, dy), np.where(np.isnan(dx), np.nan, found["q"])
        found["depth_explains"] = lost & ~_large(np.hypot(dx, dy), limits) if "design" in checks else lost
    if "design" in checks:
        found["design_explains"] = lost & ~found.get("depth_explains", np.False_)
    return found


def _voyage_table(survey: Survey, plan: Comparisons, found: Columns) -> pd.DataFrame:
    heading = directions(found["dx"], found["dy"])
    table = (
        found
        | event_columns(survey.matrix, found["event"])
        | overview.pair_columns(survey.groups, plan.pairs, found["pair"])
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
        **{name: found[name] for name in ("depth_explains", "design_explains", "called") if name in found},
    }
    counts = {name: np.bincount(found["pair"][rows], minlength=len(plan.pairs)) for name, rows in chosen.items()}
    return pd.DataFrame(overview.pair_columns(survey.groups, plan.pairs, np.arange(len(plan.pairs))) | counts)


def _headlines(comparisons: pd.DataFrame) -> list[Headline]:
    checked = "depth_explains" in comparisons
    totals = [
        ("tested", "Voyages tested"),
        ("called", "Voyages called" if checked else "Voyages called (depth not checked)"),
        *[("depth_explains", "Lost at equal depth")] * checked,
        *[("design_explains", "Lost between replicates")] * ("design_explains" in comparisons),
    ]
    return [Headline(name, label, comparisons[name].sum(), str(columns.COMPARISON[name])) for name, label in totals]


def _report_comparisons(survey: Survey, plan: Comparisons, groups: pd.DataFrame, comparisons: pd.DataFrame) -> None:
    for pair, tested in zip(plan.pairs, comparisons["tested"], strict=True):
        if not tested:
            one, other = (survey.groups[at] for at in pair)
            event = "event but retained introns" if are_retained_introns(survey.matrix.events).any() else "event"
            message = f"No {event} was measured in {survey.settings.min_cells} cells of both {one} and {other}."
            notify("nothing-to-compare", message, level="warning")
        elif survey.has_reads:
            _report_depths(survey, pair, groups["median_reads"].to_numpy()[list(pair)])
    if not survey.has_reads and (called := int(comparisons["called"].sum())):
        message = f"Unequal read depth alone can make a voyage. Give read counts to check {counted(called, 'call')}."
        notify("voyage-depth-not-checked", message, count=called, level="warning")


def _report_depths(survey: Survey, pair: overview.Pair, depths: FloatArray) -> None:
    one, other = (survey.groups[at] for at in pair)
    if depths.max() >= _UNEQUAL_DEPTH * depths.min() and depths.min() < _DEEP_ENOUGH:
        notify(
            "unequal-depth",
            f"A measured cell typically has {depths[0]:g} reads in {one} and {depths[1]:g} in {other}. "
            "The calls, p and q allow for that; the waypoints do not, unless you raise min-reads (10 is usual).",
        )
    reads = int(np.clip(depths.min(), 2, DEEPEST))
    copies = [1 - capture.by_depth[reads] for capture in survey.depth.captures_of(pair)]
    fitted = [survey.depth.reads_per_molecule[at] for at in pair]
    if max(fitted) >= 2 * min(fitted) and abs(copies[0] - copies[1]) >= _UNEQUAL_CAPTURE:
        notify(
            "unequal-capture",
            f"The reads per molecule are about {fitted[0]:g} in {one} and {fitted[1]:g} in {other}, so equal reads "
            "stand for unequal numbers of molecules. The calls, p and q allow for that; the waypoints do not.",
            level="warning",
        )


def _report_untested(survey: Survey, plan: Comparisons, found: Columns) -> None:
    every, untested = (np.bincount(found["pair"], rows, len(plan.pairs)) for rows in (None, np.isnan(found["p"])))
    if names := [
        overview.comparison_name(survey.groups, plan.pairs[at])
        for at in np.flatnonzero((untested == every) & (every > 0))
    ]:
        message = f"The voyages of {listing(names)} have no p-value."
        notify(
            "no-replicates",
            f"{message} Each group needs two donors, or both a batch in common.",
            count=len(names),
            level="warning",
        )


def _methods(survey: Survey, plan: Comparisons, limits: VoyageLimits, design: StudyDesign | None) -> str:
    parts = [
        "An event's waypoint in a group is its shares of measured cells with Psi < 0.1 and Psi ≥ 0.9, which is the "
        "seeded NMF projection of Song et al. (2017), and a voyage is the difference between two waypoints.",
        "For the test, each event's reads were thinned to the same depth and capture of molecules in the two groups."
        if survey.has_reads
        else "Read depth was not checked.",
    ]
    if design is None:
        parts.append(
            "P-values are those of the exact permutation test of the voyage's magnitude (with a saddlepoint "
            "approximation above 4,000 cells), with cells as the replicates."
        )
    else:
        unit = design.pairs or (design.units.column if design.units else "cell")
        allowed = design.allowed_for(
            (overview.comparison_name(survey.groups, pair), sides_of(survey, pair)) for pair in plan.pairs
        )
        adjusted = f", allowing for {listing(allowed, 12)}" * bool(allowed)
        parts.append(
            "The shares of low and of high cells were compared by beta-binomial regression with empirical Bayes "
            f"moderation, with each {unit} as a replicate{adjusted}, and the smaller p-value was doubled."
        )
    parts.append(
        "Q-values are Benjamini and Hochberg's within each comparison, and a voyage was called at "
        f"q < {limits.max_q:g} and magnitude > {limits.min_magnitude:g}."
    )
    return " ".join(parts)
