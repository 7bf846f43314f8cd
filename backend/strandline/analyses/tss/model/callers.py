"""The four callers behind one door. Each gives every candidate a score; a call is a score at the threshold or over."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from strandline.analyses.tss.model import predator, step_test, three_step, trained
from strandline.analyses.tss.model.comparison import ReferenceSites, match
from strandline.analyses.tss.model.merging import Pooled, pool
from strandline.analyses.tss.model.signals import Coverage
from strandline.analyses.tss.model.study import NEAR, StartSiteStudy
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.errors import InputError
from strandline.contract.parallel import map_chunks

THRESHOLDS = {"very-specific": 3.0, "specific": 2.0, "balanced": 0.0, "sensitive": -2.0, "very-sensitive": -3.0}
"""Of the step test and the trained scorer."""


@dataclass(frozen=True)
class Callers:
    study: StartSiteStudy

    @cached_property
    def evidence(self) -> list[step_test.Evidence]:
        """Every caller's sites are described by the step test's measures."""
        work = partial(step_test.gather_evidence, self.study)
        return list(map_chunks(work, self.study.conditions, stage="Weighing the candidates"))

    @cached_property
    def eligible(self) -> list[pd.DataFrame]:
        return [found.eligible for found in self.evidence]

    @cached_property
    def normalised(self) -> list[list[predator.Replicate]]:
        return predator.normalise(self.study)

    def step(self) -> Pooled:
        score = partial(step_test.score, conditions=len(self.study.conditions))
        scored = [
            sites.assign(score=score(sites, found, replicates=len(condition.enriched)))
            for condition, found, sites in zip(self.study.conditions, self.evidence, self.eligible, strict=True)
        ]
        return pool(self.study.axis, scored)

    def three_step(
        self, detector: three_step.Detector, placements: list[three_step.Placement], seed: int
    ) -> list[Pooled]:
        """One answer for each placement, which share the costly first step."""

        def call(number: int) -> list[pd.DataFrame]:
            coverage = Coverage.total([library.coverage for library in self.study.conditions[number].enriched])
            regions = three_step.anomalous_regions(coverage, self.study.axis, detector, seed)
            return [self._described(number, *three_step.place_sites(coverage, regions, one)) for one in placements]

        called = map_chunks(call, range(len(self.study.conditions)), stage="Finding anomalous regions")
        return [pool(self.study.axis, conditions) for conditions in zip(*called, strict=True)]

    def train(self, reference: ReferenceSites, seed: int) -> tuple[Pooled, trained.Scorer]:
        places = [sites["at"].to_numpy(np.int64) for sites in self.eligible]
        known = np.concatenate([match(at, reference.at, NEAR) >= 0 for at in places])
        at = np.concatenate(places)
        usable, folds = reference.covers(at), self.study.axis.folds(at)
        if not trained.can_learn(known[usable], folds[usable]):
            raise InputError(
                f"{known.sum():,} of the {usable.sum():,} candidates are in the reference list. Training needs at "
                f"least {trained.FEWEST_EXAMPLES} that are and as many that are not, outside any one 10 kb region.",
                code="too-few-examples",
                field="reference",
                hint="Check that the list is of this genome, or use the step test, which needs no training.",
            )
        log_odds, scorer = trained.cross_fit(self._features(), known, usable, folds, seed)
        return self._pool_scores(log_odds), scorer

    def apply(self, scorer: trained.Scorer) -> Pooled:
        return self._pool_scores(scorer.log_odds(self._features()))

    def predator(self, preset: str, least_replicates: int = 1) -> Pooled:
        axis, limits = self.study.axis, predator.PRESETS[preset]
        steps = [predator.call_condition(axis, replicates, limits, least_replicates) for replicates in self.normalised]
        rows, site = predator.join(axis, steps)
        joined = rows.groupby(site)
        at, score = joined["at"].first().to_numpy(np.int64), predator.margin(joined[predator.MEASURES].max(), limits)
        # A site that passes counts as detected wherever it cleared the reduced limits.
        scores, places = np.full((len(at), len(steps)), np.nan), np.repeat(at[:, None], len(steps), axis=1)
        scores[site, rows["list"]], places[site, rows["list"]] = score[site], rows["at"]
        best = rows["list"].to_numpy()[joined["height"].idxmax()]
        described = [
            self._described(number, at[best == number], score[best == number]).assign(condition=number)
            for number in range(len(steps))
        ]
        order = np.argsort(at)
        return Pooled(pd.concat(described).sort_values("at", ignore_index=True), scores[order], places[order])

    def _described(self, condition: int, at: IntArray, score: FloatArray) -> pd.DataFrame:
        sites = step_test.measure(self.study.axis, self.study.conditions[condition], at)
        return step_test.with_promoter(self.study, self.evidence[condition].promoters, sites).assign(score=score)

    def _features(self) -> FloatArray:
        return np.concatenate(
            list(map(partial(trained.features_of, self.study.axis), self.study.conditions, self.eligible))
        )

    def _pool_scores(self, log_odds: FloatArray) -> Pooled:
        parts = np.split(log_odds, np.cumsum([len(sites) for sites in self.eligible])[:-1])
        scored = [sites.assign(score=part) for sites, part in zip(self.eligible, parts, strict=True)]
        return pool(self.study.axis, scored)
