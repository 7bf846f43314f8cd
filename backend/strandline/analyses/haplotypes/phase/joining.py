"""Phase the stretches, and join them into chromosomes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from strandline.analyses.haplotypes.model.chromosome.stretch import Phased, Stretch, phase_stretch, turned_people
from strandline.analyses.haplotypes.phase.cutting import COMMON, FIXED, RARE_ALT, Layout
from strandline.contract.arrays import BoolArray
from strandline.contract.file_jobs import map_files


@dataclass(frozen=True)
class Joined:
    """A stretch whose haplotypes carry on from those of the one before."""

    stretch: Stretch
    layout: Layout
    phased: Phased

    @property
    def sites(self) -> slice:
        """Those that it answers for."""
        layout = self.layout
        return slice(layout.shared // 2, len(layout.kinds) - layout.passed_on + layout.passed_on // 2)

    @property
    def common_sites(self) -> slice:
        return slice(common_before(self.layout, self.sites.start), common_before(self.layout, self.sites.stop))

    def alt_on_first(self) -> Iterator[BoolArray]:
        """For each of its own sites, whether each heterozygote has ALT on the first haplotype."""
        stretch, nobody = self.stretch, np.zeros(self.stretch.dosages.shape[1], np.bool_)
        common, rare = self.common_sites.start, np.count_nonzero(self.layout.kinds[: self.sites.start] > COMMON)
        for kind in self.layout.kinds[self.sites].tolist():
            if kind == FIXED:
                yield nobody
            elif kind == COMMON:
                yield self.phased.haplotypes[common, :, 0] == 1
                common += 1
            else:
                span, on_first = slice(*stretch.rare_offsets[rare : rare + 2]), nobody.copy()
                on_first[stretch.carriers[span]] = self.phased.on_second[span] ^ (kind == RARE_ALT)
                yield on_first
                rare += 1


def common_before(layout: Layout, site: int) -> int:
    return int(np.count_nonzero(layout.kinds[:site] == COMMON))


def joined_stretches(stretches: Sequence[Stretch], layouts: Sequence[Layout], seed: int) -> Iterator[Joined]:
    earlier = None
    for at, phased in enumerate(map_files(phase_stretch, stretches, seed, stage="Phasing")):
        stretch, layout = stretches[at], layouts[at]
        if earlier is not None and (both := common_before(layout, layout.shared)):
            join = common_before(layout, layout.shared // 2)
            turned = turned_people(earlier[-both:], phased.haplotypes[:both], stretch.dosages[:both], join)
            haplotypes = np.where(turned[:, None], phased.haplotypes[:, :, ::-1], phased.haplotypes)
            phased = Phased(np.ascontiguousarray(haplotypes), phased.on_second ^ turned[stretch.carriers])
        earlier = phased.haplotypes
        yield Joined(stretch, layout, phased)
