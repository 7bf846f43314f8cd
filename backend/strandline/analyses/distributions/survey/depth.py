"""What each group's reads are worth: fitted once, on a sample of the events, before any is described."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from strandline.analyses.distributions.model import coverage
from strandline.analyses.distributions.model.capture import Capture, Mixing
from strandline.analyses.distributions.reading.psi_matrix import PsiMatrix
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.errors import listing
from strandline.contract.notices import notify
from strandline.contract.parallel import spans

_FIT_VALUES, _FIT_EVENTS = 5_000_000, 1_500
_RUN_VALUES = 1_000_000


def sampled_events(matrix: PsiMatrix, repeats: int = 1) -> list[slice]:
    """All events or, of a large matrix, evenly spread ones. Each cell is going to count `repeats` times."""
    events = len(matrix.events)
    stride = events // max(_FIT_VALUES // (repeats * len(matrix.cells)), _FIT_EVENTS)
    return matrix.blocks(max(1, _RUN_VALUES // repeats), _FIT_EVENTS) if stride <= 1 else spans(events, 15)[::stride]


@dataclass(frozen=True)
class Sampled:
    """The described distributions of some events."""

    tally: coverage.Tally
    mixing: Mixing
    group: IntArray


class GroupDepths:
    def __init__(self, reads_per_molecule: Sequence[float], captures: Sequence[Capture | None]) -> None:
        self.reads_per_molecule, self.captures = list(reads_per_molecule), captures
        self._models = {value: coverage.Model.of(value) for value in set(reads_per_molecule)}

    @classmethod
    def given(cls, reads_per_molecule: float, groups: int) -> "GroupDepths":
        return cls([reads_per_molecule] * groups, [None] * groups)

    @classmethod
    def fit(cls, parts: Sequence[Sampled], groups: Sequence[str], large: BoolArray, *, umis: bool) -> "GroupDepths":
        """`large` marks the groups that have enough cells to be described."""
        group, mixing = np.concatenate([part.group for part in parts]), Mixing.joined([part.mixing for part in parts])
        enough = np.bincount(group, minlength=len(groups)) >= coverage.FEWEST_EVENTS
        captures = [Capture.fit(mixing[group == at]) if enough[at] else None for at in range(len(groups))]
        if umis:
            return cls([0.0] * len(groups), captures)
        if names := [groups[at] for at in np.flatnonzero(large & ~enough).tolist()]:
            notify(
                "reads-per-molecule-assumed",
                f"Reads per molecule cannot be fitted to fewer than {coverage.FEWEST_EVENTS} events, so it was taken "
                f"to be {coverage.ASSUMED:g} in {listing(names)}. If you know it, set the reads-per-molecule option.",
                count=len(names),
                level="warning",
            )
        fitted = coverage.fit_reads_per_molecule([(part.tally, part.group) for part in parts], len(groups))
        return cls(np.where(enough, fitted, coverage.ASSUMED).tolist(), captures)

    def captures_of(self, groups: Sequence[int]) -> list[Capture]:
        """To be compared, all must be measured or all given."""
        measured = [capture for group in groups if (capture := self.captures[group])]
        given = [Capture.given(self.reads_per_molecule[group]) for group in groups]
        return measured if len(measured) == len(groups) else given

    def posteriors(self, tally: coverage.Tally, group: IntArray) -> FloatArray:
        """Shape (distributions, 5), under the coverage model."""
        posteriors, of_row = np.empty((len(group), 5)), np.array(self.reads_per_molecule)[group]
        for value, model in self._models.items():
            rows = np.flatnonzero(of_row == value)
            posteriors[rows] = model.weigh(tally, rows)[1]
        return posteriors

    def capture_explains(self, mixing: Mixing, group: IntArray) -> BoolArray:
        explained = np.zeros(len(group), bool)
        for at in np.unique(group):
            if capture := self.captures[at]:
                explained[group == at] = capture.could_explain(mixing[group == at])
        return explained
