"""A structural variant that one or more cells carry, and the reasons to doubt it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from strandline.analyses.strandseq.model.statuses import INVERSION, STATUSES
from strandline.contract.arrays import BoolArray, FloatArray, IntArray

PASS, DEPTH_ONLY, SINGLE_CELL_INVERSION, NO_CARRIER = "PASS", "DepthOnly", "SingleCellInv", "NoCarrier"
DAMAGED_LIBRARY = "DamagedLibrary"
CHROMOSOME, ARM = "chromosome", "arm"
CLEAR = math.log(100)
"""The log odds at which a haplotype is named, or an event is taken to be in only some of the cells."""
NEAR_CLONAL = 0.7

_LIKELIER = 0.5
_CELLS_PER_COINCIDENCE = 100


@dataclass(frozen=True)
class CallRules:
    min_llr: float = 15.0
    min_posterior: float = 0.9
    normalised: bool = False
    """The counts themselves have had the bins' depth evened out."""


class Candidate(NamedTuple):
    """A status on an interval, before it is accepted as an `Event`. Its bins are counted from its stretch's start."""

    first: int
    after: int
    status: int
    ratios: dict[int, FloatArray]
    """Each cell's log-likelihood ratio to no variant, for `status` and its rivals."""
    extent: str
    fraction: float
    llr: float
    posterior: FloatArray

    @property
    def carries(self) -> BoolArray:
        return self.posterior > _LIKELIER


class OwnCalls(NamedTuple):
    """What each cell has, if it is a carrier of an event."""

    status: IntArray
    """The event's, with the haplotype or the other dose that the cell's reads show."""
    dose: IntArray
    """The copies that it has gained, lost or inverted; 0 if that is unclear."""
    log_ratio: FloatArray
    """The log-likelihood ratio of that status to no variant."""
    runner_up: IntArray
    runner_up_log_ratio: FloatArray


@dataclass(frozen=True)
class Event:
    """Bins are numbered as in the `Coverage`; the arrays have one value per cell."""

    first: int
    after: int
    status: int
    fraction: float
    llr: float
    extent: str
    """`CHROMOSOME`, `ARM`, or empty."""
    posterior: FloatArray
    log_ratio: FloatArray
    own: OwnCalls
    cell_copies: FloatArray
    extra_strand: FloatArray
    """For a gain of one copy, the log odds that the extra copy is Watson."""
    beyond_depth: FloatArray
    """What is left of `log_ratio` if depth counts for nothing, and the carriers may share an inversion instead."""
    has_a_say: BoolArray
    """False if a cell has given these bins to another event, or if a switch of its own may hide this one."""
    filter: str = PASS
    aneuploid: bool = False
    """It was tested as a whole: a chromosome, an arm, or a region of one with its own normal copies."""
    subclonal: float = 0.0
    """The log-likelihood ratio of `fraction` to the best explanation in which all cells are alike."""
    around: IntArray | None = None
    """If it lies in a longer variant, the copies that each cell has around it. Its evidence is against those."""

    @property
    def gained(self) -> int:
        return STATUSES[self.status].gained

    @property
    def by_strands_alone(self) -> bool:
        """Its carriers have the same copies in it as beside it, so exchanges could look like it."""
        return not self.gained and self.around is None

    @property
    def is_inversion(self) -> bool:
        return STATUSES[self.status].kind == INVERSION

    @property
    def carries(self) -> BoolArray:
        """Whether each cell more likely has it than not."""
        return self.posterior > _LIKELIER

    def called(self, rules: CallRules) -> BoolArray:
        """Whether each cell is called a carrier."""
        return self.posterior >= rules.min_posterior


class Calls(NamedTuple):
    """One row for each carrier of each event, in the order of the events."""

    event: IntArray
    cell: IntArray
    spans: IntArray
    """Shape (calls, 2): the first bin, and the one after the last."""


def spans_of(events: Sequence[Event]) -> IntArray:
    return np.array([(event.first, event.after) for event in events], dtype=np.int64).reshape(-1, 2)


def calls_of(events: Sequence[Event], rules: CallRules) -> Calls:
    """Each with its event's ends."""
    carriers = [np.flatnonzero(event.called(rules)) for event in events]
    number = np.repeat(np.arange(len(events)), [len(cells) for cells in carriers]).astype(np.int64)
    return Calls(number, np.concatenate([np.zeros(0, dtype=np.int64), *carriers]), spans_of(events)[number])


def is_repeat(status: int, first: int, after: int, earlier: Event) -> bool:
    """Whether this is the earlier event again, as seen in cells that did not give that one their bins."""
    shared = min(after, earlier.after) - max(first, earlier.first)
    longer = max(after - first, earlier.after - earlier.first)
    return status == earlier.status and shared > (0.9 if earlier.extent else 0.5) * longer


def mostly_in(cells: BoolArray, others: BoolArray) -> bool:
    return bool(2 * (cells & others).sum() > cells.sum())


def fewest_inverted(cells: int) -> int:
    """The carriers that an inversion needs if two exchanges look the same. Among many cells, such pairs coincide."""
    return max(2, cells // _CELLS_PER_COINCIDENCE)


def interval_p(llr: float) -> float:
    """Half of a chi-square's tail, since the fraction sits on its boundary under the null, times seven statuses."""
    return min(1.0, 7 * 0.5 * math.erfc(math.sqrt(llr))) if llr > 0 else 1.0
