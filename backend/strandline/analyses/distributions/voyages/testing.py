"""The test of each voyage: at equal depth and capture, between the study's replicates and within its batches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from strandline.analyses.distributions.model.ragged import Distributions, group_numbers
from strandline.analyses.distributions.model.read_counts import ReadCounts
from strandline.analyses.distributions.model.significance import voyage_p_values
from strandline.analyses.distributions.model.thinning import Ends, equalised
from strandline.analyses.distributions.model.waypoints import jensen_shannon_divergence
from strandline.analyses.distributions.survey.describe import Columns, Described, Survey
from strandline.analyses.distributions.survey.overview import Pair
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.inputs.study_design import StudyDesign
from strandline.stats.proportions import Evidence, Model, Proportions, p_values, weigh

_USUAL_LEVEL = 0.05


def sides_of(survey: Survey, pair: Pair) -> IntArray:
    """For each sample: 0 in the pair's first group, 1 in its second, and otherwise -1."""
    sides = group_numbers([survey.members[group] for group in pair], len(survey.matrix.cells))
    return sides[survey.matrix.grouping.samples.sources]


@dataclass(frozen=True)
class Replicates:
    """How one comparison follows a study's design. The arrays have an entry for each column of the matrix."""

    replicate: IntArray
    part: IntArray
    """Twice the cell's stratum, plus 1 in the second group. Cells are thinned to partners of their own stratum."""
    strata: int
    model: Model

    @classmethod
    def of(cls, design: StudyDesign, survey: Survey, pair: Pair) -> "Replicates":
        width, columns = len(survey.matrix.cells), survey.matrix.grouping.samples.sources
        side = sides_of(survey, pair)
        replicate, full, null = design.replicates(side == 0, side == 1)
        stratum, compared = np.zeros(len(side), np.int64), side >= 0
        if design.units is None and len((names := design.covariates.select_dtypes(exclude=float)).columns):
            stratum[compared] = names[compared].groupby(list(names.columns)).ngroup()
        shared = np.intersect1d(stratum[side == 0], stratum[side == 1])
        # Strata that hold one group alone have no partners, unless they are taken together.
        stratum = pd.factorize(np.where(np.isin(stratum, shared), stratum, -1))[0]
        by_column = np.full((2, width), -1, np.int32)
        by_column[:, columns] = replicate, np.where(compared, 2 * stratum + side, -1)
        return cls(by_column[0], by_column[1], int(stratum.max()) + 1, Model.of(full, null))


@dataclass(frozen=True)
class Comparison:
    number: int
    pair: Pair
    replicates: Replicates | None
    """None where the cells are the replicates, and nothing else is allowed for."""
    testable: BoolArray
    """For each event of the matrix."""

    def test(self, survey: Survey, block: Described, max_q: float) -> tuple[Columns, Evidence | None]:
        """One block of events. With replicates, `p` is only a floor until the evidence of all blocks is in."""
        enough = block.enough.reshape(-1, len(survey.groups))
        events = np.flatnonzero(enough[:, self.pair[0]] & enough[:, self.pair[1]] & self.testable[block.events])
        rows = events[:, None] * len(survey.groups) + np.array(self.pair)
        tested = _as_measured(survey, block, rows)
        tested |= {"event": events + block.events.start, "pair": np.full(len(events), self.number)}
        tested["shown"] = np.full((len(events), 2), np.nan)
        if self.replicates is not None:
            sides = block.counted.rows(rows.ravel()).joined(2).split(self.replicates.part, 2 * self.replicates.strata)
            ends, tested["p"] = self._ends(survey, block, events, sides, self.replicates.strata)
            tested["shown"] = ends.voyages()
            return tested, weigh(_proportions(ends).pooled(self.replicates.replicate), self.replicates.model)
        tested["p"] = tested["plain_p"].copy()
        if survey.has_reads:
            # Thinning only raises p, so the others cannot be called and need none.
            chosen = np.flatnonzero(tested["p"] < max(max_q, _USUAL_LEVEL))
            ends, doubt = self._ends(survey, block, events[chosen], block.counted.rows(rows[chosen].ravel()), 1)
            thinned_p, _ = voyage_p_values(*_whole_cells(ends.totals()[:, 0]))
            tested["shown"][chosen] = ends.voyages()
            tested["p"][chosen] = np.max([tested["p"][chosen], thinned_p, doubt], axis=0)
        return tested, None

    def _ends(
        self, survey: Survey, block: Described, events: IntArray, sides: Distributions, strata: int
    ) -> tuple[Ends, FloatArray]:
        measured = Ends.as_measured(sides, strata)
        if block.formulas is None:
            return measured, np.zeros(len(events))
        counts = ReadCounts.of(sides, block.formulas[np.repeat(events, 2 * strata)])
        return equalised(measured, counts, survey.depth.captures_of(self.pair))


def replicate_p_values(blocks: Sequence[Evidence]) -> FloatArray:
    """Each event's smaller p of its low and its high cells, doubled; NaN if neither could be tested."""
    both = [part.reshape(2, -1) for part in np.split(p_values(blocks), np.cumsum([b.features for b in blocks])[:-1])]
    return np.asarray(np.minimum(1, 2 * np.fmin(*np.hstack(both))))


def _as_measured(survey: Survey, block: Described, rows: IntArray) -> Columns:
    """`rows` has shape (events, 2): each event's rows for the two groups."""
    (start, end), values = rows.T, block.columns
    histograms = block.histograms[(np.cumsum(block.enough) - 1)[rows.T]]
    counts = [np.column_stack([own[:, [0, -1]], own.sum(axis=1)]) for own in histograms]
    p, exact = voyage_p_values(*counts)
    dx, dy = values["x"][end] - values["x"][start], values["y"][end] - values["y"][start]
    tested: Columns = {"magnitude": np.hypot(dx, dy), "dx": dx, "dy": dy, "plain_p": p, "p_exact": exact}
    tested["js_distance"] = np.sqrt(jensen_shannon_divergence(*histograms))
    tested["mean_change"] = values["mean_psi"][end] - values["mean_psi"][start]
    for name in ("modality", "n", *["median_reads"] * survey.has_reads):
        tested |= {f"from_{name}": values[name][start], f"to_{name}": values[name][end]}
    return tested


def _proportions(ends: Ends) -> Proportions:
    """Two features for each event: first every event's share of low cells, then its share of high ones."""
    events = ends.sides.joined(2 * ends.strata)
    feature = np.concatenate([events.owners, events.owners + len(events)])
    return Proportions(
        2 * len(events), feature, np.tile(events.cells, 2), ends.counts[:2].ravel(), np.tile(ends.counts[2], 2)
    )


def _whole_cells(totals: FloatArray) -> tuple[IntArray, IntArray]:
    """Each group's low, high and all cells, from shape (events, 2 groups, 3)."""
    whole = totals.round(6).round().astype(np.int64)
    whole[..., 1] = np.minimum(whole[..., 1], whole[..., 2] - whole[..., 0])
    return whole[:, 0], whole[:, 1]
