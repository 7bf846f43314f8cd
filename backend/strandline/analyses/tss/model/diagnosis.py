"""Did the enrichment work, and was each library given in its right role?

No one sign is needed, since each fails on some good study: a genome may show no promoter, and a very clean or a very
noisy library has a narrow spread. A condition is at fault only where the signs agree.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import special

from strandline.analyses.tss.model.enrichment import Contrast
from strandline.analyses.tss.model.step_test import Evidence, gather_evidence
from strandline.analyses.tss.model.study import Condition, StartSiteStudy
from strandline.contract.arrays import IntArray

Fault = Literal["strands", "libraries", "libraries and strands", "alike", "no signs", "weak"]

LEAST_SPREAD, _REPLICATE_SPREAD = 4, 3.5
"""Most good pairs have a spread of 4.5 to 9, and two libraries of one kind one of 1.9 to 3.4."""
_ONE_SIDED, _CLEAR_SHARE = 10, 0.1
_FEWEST_STEPS = 50
_LEAST_SUPPORT, _LEAST_SHARE = 3, 0.02
"""For favoured or depleted steps to exist. Two simulated libraries of one kind have a support of 0.1 at most."""
_LEADER = 100
_PILE, _CHANCE = 2, 0.001
"""Sites pile up before genes if there are this many times as many as just inside, beyond this binomial chance."""
_BEST_SEEDS = 100
_SEEDS_FOR_BOX = 300
"""With fewer, the cost of learning from so few can hide a weak box altogether."""


@dataclass(frozen=True)
class Diagnosis:
    study: StartSiteStudy
    gene_starts: IntArray | None
    """The sorted places of the genes' first bases."""

    def fault(self, condition: Condition, found: Evidence) -> Fault | None:
        """``alike`` is enriched libraries that do not differ from the controls; ``weak``, ones that only just do."""
        signs = self._shows_starts(found)
        if not signs and (cure := self._cure(condition)):
            return cure
        if found.contrast:
            return self._contrast_fault(found.contrast, signs=signs)
        if signs:
            return None
        before, inside = self._around_genes(found.seeds)
        no_pile = special.betainc(inside, before + 1, 1 / (1 + _PILE)) < _CHANCE if inside else False
        no_box = found.promoters and len(found.seeds) >= _SEEDS_FOR_BOX and found.promoters.gain <= 0
        return "no signs" if no_pile or (no_box and before <= _PILE * inside) else None

    def _shows_starts(self, found: Evidence) -> bool:
        return found.has_promoter or self._piled(found.seeds) or self._piled(found.seeds[:_BEST_SEEDS])

    def _piled(self, sites: IntArray) -> bool:
        before, inside = self._around_genes(sites)
        return before > _PILE * inside and bool(special.betainc(before, inside + 1, 0.5) < _CHANCE)

    def _around_genes(self, sites: IntArray) -> tuple[int, int]:
        """The sites in the 100 nt before a gene, where start sites crowd, and in 100 nt just inside one."""
        if self.gene_starts is None:
            return 0, 0
        before, inside = (
            int(np.count_nonzero(np.diff(np.searchsorted(self.gene_starts, (first, first + _LEADER)), axis=0)))
            for first in (sites, sites - _LEADER - 20)
        )
        return before, inside

    def _cure(self, condition: Condition) -> Fault | None:
        """The exchange after which the strongest steps look like start sites."""
        if not self.study.sequences and self.gene_starts is None:
            return None
        axis = self.study.axis

        def cures(trial: Condition) -> bool:
            return bool(trial.enriched) and self._shows_starts(gather_evidence(self.study, trial))

        def exchanged(given: Condition) -> Condition:
            return replace(given, enriched=given.controls, controls=given.enriched)

        if cures(exchanged(condition)):
            return "libraries"
        enriched, controls = ([one.mirrored(axis) for one in kind] for kind in (condition.enriched, condition.controls))
        mirrored = replace(condition, enriched=enriched, controls=controls)
        return "strands" if cures(mirrored) else "libraries and strands" if cures(exchanged(mirrored)) else None

    def _contrast_fault(self, contrast: Contrast, *, signs: bool) -> Fault | None:
        narrow = contrast.spread < LEAST_SPREAD
        if contrast.steps < _FEWEST_STEPS:
            return "alike" if narrow and not signs else None
        favoured = contrast.favoured >= _LEAST_SHARE and contrast.favoured_support >= _LEAST_SUPPORT
        depleted = contrast.depleted >= _LEAST_SHARE and contrast.depleted_support >= _LEAST_SUPPORT
        if depleted and not (favoured and (signs or 2 * contrast.favoured > contrast.depleted)):
            return "libraries"
        if not favoured:
            return "alike"
        if not narrow or signs:
            return None
        # A library with more duplicates than its partner has favoured steps too, but also depleted ones.
        one_sided = contrast.favoured >= _ONE_SIDED * contrast.depleted
        unseen = not self.study.sequences and self.gene_starts is None
        beyond_replicates = contrast.spread > _REPLICATE_SPREAD or (unseen and contrast.favoured >= _CLEAR_SHARE)
        return "weak" if one_sided and beyond_replicates else "alike"
