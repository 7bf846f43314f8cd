"""From cells' reads to each sample's composites, the inversions in them, and every interval's evidence."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.inversions.tracks import Tracks
from strandline.analyses.strandseq.model import composites
from strandline.analyses.strandseq.model.breakpoints import StrandedReads
from strandline.analyses.strandseq.model.inversion_genotypes import (
    USUAL_BACKGROUND,
    Disagreement,
    either_way,
    genotypes,
    looks_inverted,
    share_likelihoods,
)
from strandline.analyses.strandseq.model.sample import Sample
from strandline.analyses.strandseq.reading.composite_counts import COUNTS
from strandline.analyses.strandseq.reading.reads import Counting
from strandline.analyses.strandseq.study.fitting import Fitted
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, listing
from strandline.contract.parallel import map_chunks, side_by_side
from strandline.genome.positions import pack

Part = TypeVar("Part")

_MOST_BACKGROUND = 0.2


@dataclass(frozen=True)
class SampleReads:
    sample: Sample
    fitted: Fitted
    counting: Counting

    @property
    def background(self) -> float:
        """The cells' own, by their depth. Repeats, where inversions lie, have more than the clean bins show."""
        fit = self.sample.genome.fit
        return float(np.clip(np.average(fit.background, weights=fit.depth), USUAL_BACKGROUND, _MOST_BACKGROUND))

    def _cells(self, roles: IntArray, stage: str, use: Callable[[list[StrandedReads]], Part]) -> Iterator[Part]:
        """What `use` makes of each cell's parts of the composites."""

        def turned(row: int) -> Part:
            reads, bins = self.fitted.reads_of(self.sample, row, wanted := roles[row] >= 0), self.counting.bins
            first = np.searchsorted(reads.places, pack(bins.chromosome, bins.start)[wanted])
            return use(
                composites.turned(reads, np.repeat(roles[row, wanted], np.diff(first, append=len(reads.places))))
            )

        return map_chunks(turned, range(len(roles)), stage=stage)

    def pool(self, tracks: Tracks, *, discover: bool) -> pd.DataFrame:
        """Add the composites to `tracks`, and give `chromosome start end` of the runs that look inverted."""
        parts = list(self._cells(composites.roles_of(self.sample), "Pooling the reads", lambda cell: cell[:2]))
        first, second = map_chunks(composites.pooled, list(map(list, zip(*parts, strict=True))))
        del parts
        jobs: list[Callable[[], Any]] = [
            lambda: list(composites.inverted_runs(first, self.background) if discover else ()),
            lambda: tracks.add(self.sample.name, first, second),
        ]
        return pd.DataFrame(side_by_side(jobs)[0], columns=["chromosome", "start", "end"], dtype=np.int64)

    def genotyped(self, intervals: pd.DataFrame, *, is_one_person: bool) -> pd.DataFrame:
        """A row for each of `intervals`, which have `chromosome start end`.

        Unless the user says that it `is_one_person`, or its files do, the cells must not contradict it.
        """
        chromosome, start, end = intervals[["chromosome", "start", "end"]].to_numpy(np.int64).T
        starts, ends, roles = pack(chromosome, start), pack(chromosome, end), composites.roles_of(self.sample)
        totals, cells = np.zeros((3, len(start), 2), np.int64), np.zeros((2, len(start)), np.int64)
        unphased = share_likelihoods(totals[0], self.background)
        in_doubt = not (is_one_person or all(header.samples for header in self.fitted.headers[self.sample.name]))
        disagreement = Disagreement(len(start))

        def counted(cell: list[StrandedReads]) -> IntArray:
            return np.array([composites.count_between(part, starts, ends) for part in cell])

        for counts in self._cells(roles, "Counting in the intervals", counted):
            totals += counts
            own = share_likelihoods(counts[0], self.background)
            cells += counts[0].any(axis=1), looks_inverted(own)
            if in_doubt:
                disagreement.add(own)
            # Most intervals of a cell have no such read.
            some = np.flatnonzero(counts[composites.UNPHASED].any(axis=1))
            unphased[some] += either_way(share_likelihoods(counts[composites.UNPHASED, some], self.background))
        if len(mixed := disagreement.clearest()):
            raise _several_people(intervals.iloc[mixed])

        bins = self.counting.bins
        middle = (
            bins.offsets[chromosome]
            + np.minimum((start + end) // 2, bins.lengths[chromosome] - 1) // self.counting.bin_size
        )
        copies = np.append(self.sample.genome.coverage.copies, 2)[composites.nearest_modelled(self.sample)[middle]]
        phased = np.logical_or.reduceat((roles >> 1 == composites.SECOND).any(axis=0), bins.offsets[:-1])[chromosome]
        first, second = (share_likelihoods(counts, self.background) for counts in totals[:2])
        table = pd.DataFrame(vars(genotypes(first, second + unphased, copies, phased)))
        table = table.join(pd.DataFrame(np.hstack([totals[0], totals[1]]), columns=COUNTS))
        return table.assign(
            unphased_reads=totals[2].sum(axis=1), cells=cells[0], cells_inverted=cells[1], copies=copies
        )


def _several_people(intervals: pd.DataFrame) -> InputError:
    places = (f"{chrom}:{start + 1}-{end}" for chrom, start, end in intervals[["chrom", "start", "end"]].to_numpy())
    return InputError(
        f"These files name no sample, and their cells have different genotypes at {listing(places, 3)}. "
        "Are they one person or several?",
        code="one-person-or-several",
        field="samples",
        choices=["one"],
        hint="If one person, set samples to one. If several, give each one's files an SM tag, or a folder of their "
        "own and set samples to separate.",
    )
