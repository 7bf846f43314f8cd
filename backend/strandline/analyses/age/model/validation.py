"""How well a reference dates: cross-validation by animal, on held-out bulk samples and on cells drawn from them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from strandline.analyses.age.model.age_scale import AgeScale
from strandline.analyses.age.model.calibration import AS_SEQUENCED, calibrate
from strandline.analyses.age.model.calls import block_edges
from strandline.analyses.age.model.clock import BulkLevels, Clock, fit_clock
from strandline.analyses.age.model.estimators import estimate
from strandline.analyses.age.model.likelihood import Estimate, Evidence
from strandline.analyses.age.model.regression import Lines, fit_lines, samples_needed
from strandline.analyses.age.model.selection import select
from strandline.analyses.age.model.settings import FEWEST_SITES, SCALES, Range, Selection
from strandline.analyses.age.model.weighted import fit_cell
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.parallel import chunk_seeds, map_stream
from strandline.contract.progress import report_progress

FOLDS = 5
SPARSE_SHARE = 0.3
DEPTHS = (AS_SEQUENCED, "one read a site", f"one read at {SPARSE_SHARE:.0%} of sites")

_SCALE_CHOSEN_ON = 50_000
"""Sites. More change the choice of scale too little to be worth their time."""


@dataclass(frozen=True)
class Study:
    bulk: BulkLevels
    ages: FloatArray
    animals: IntArray
    """Each sample's animal, numbered from 0."""
    min_share: float
    search: Range

    @cached_property
    def folds(self) -> IntArray:
        """Animals are sorted by age and dealt in turn, so that every fold has young and old ones."""
        mean_ages = np.bincount(self.animals, self.ages) / np.bincount(self.animals)
        return (np.argsort(np.argsort(mean_ages, kind="stable")) % FOLDS)[self.animals]


@dataclass(frozen=True)
class _Fold:
    study: Study
    held_out: BoolArray
    lines: Lines
    sites: IntArray
    """The rows of the bulk levels that a reference without these samples would keep."""

    def clock(self, scale: AgeScale) -> Clock:
        times = np.where(self.held_out, np.nan, scale.time(self.study.ages) - scale.middle)
        return fit_clock(self.study.bulk, self.sites, times)

    def as_sequenced(self, sample: int) -> tuple[IntArray, FloatArray, FloatArray]:
        """The sample's places among `sites`, with its level and reads at each."""
        levels = self.study.bulk.levels[self.sites, sample]
        measured = np.flatnonzero(~np.isnan(levels))
        reads = self.study.bulk.reads_at(self.sites[measured], sample)
        return measured, levels[measured], reads * np.ones(len(measured))

    def weighted(self, clock: Clock, scale: AgeScale, at: IntArray, levels: FloatArray, reads: FloatArray) -> Estimate:
        if len(at) < FEWEST_SITES:
            return Estimate("too_few_sites")
        fit = fit_cell(clock.take(at), self.study.bulk.keys[self.sites[at]], levels, reads, scale)
        return fit.estimate(scale, self.study.search)

    def robust(self, at: IntArray, drawn: FloatArray) -> Estimate:
        """`drawn` is one read at each site, as 0 or 1."""
        rows, calls = self.sites[at], drawn > 0
        chosen = select(np.abs(self.lines.r[rows]), rows, Selection())
        rows = rows[chosen]
        evidence = Evidence(self.lines.slope[rows], self.lines.intercept[rows], calls[chosen])
        if np.count_nonzero(evidence.slope) < FEWEST_SITES:
            return Estimate("too_few_sites")
        return estimate(evidence, "robust", self.study.search, self.study.bulk.keys[rows])


def _folds(study: Study) -> Iterator[_Fold]:
    for fold in np.unique(study.folds):
        held_out = study.folds == fold
        lines = fit_lines(study.bulk.levels, np.where(held_out, np.nan, study.ages))
        sites = np.flatnonzero(lines.usable(samples_needed(int((~held_out).sum()), study.min_share)))
        if len(sites) >= FEWEST_SITES:
            yield _Fold(study, held_out, lines, sites)


def best_scale(study: Study, training_ages: Range) -> AgeScale:
    """Linear age, unless another scale dates the held-out animals better by more than a standard error."""
    edges = block_edges(study.bulk.keys)
    every = len(study.bulk.keys) // _SCALE_CHOSEN_ON + 1
    if every > 1:
        kept = np.repeat(np.arange(len(edges) - 1) % every == 0, np.diff(edges))
        study = replace(study, bulk=study.bulk.take(np.flatnonzero(kept)))
    scales = [AgeScale(name, training_ages) for name in SCALES]
    errors = np.full((len(study.ages), len(scales)), np.nan)

    def date_held_out(trial: tuple[_Fold, int]) -> None:
        fold, column = trial
        clock = fold.clock(scales[column])
        for sample in np.flatnonzero(fold.held_out).tolist():
            found = fold.weighted(clock, scales[column], *fold.as_sequenced(sample))
            errors[sample, column] = abs(found.age - study.ages[sample])

    list(map_stream(date_held_out, ((fold, column) for fold in _folds(study) for column in range(len(scales)))))
    gains = pd.DataFrame(errors[:, :1] - errors).groupby(study.animals).mean()
    return scales[int(gains.mean().where(gains.mean() > gains.sem(), 0).argmax())]


def cross_validate(study: Study, scale: AgeScale, seed: int) -> pd.DataFrame:
    """A row for each sample, numbered from 0, at each of the `DEPTHS` at which it got an age."""
    seeds = chunk_seeds(seed, len(study.ages))

    def date_sample(fold: _Fold, clock: Clock, sample: int) -> list[dict[str, Any]]:
        rng = np.random.default_rng(seeds[sample])
        at, levels, reads = fold.as_sequenced(sample)
        cells = [(at, levels, reads)]
        for covered in (slice(None), np.flatnonzero(rng.random(len(at)) < SPARSE_SHARE)):
            count = len(at[covered])
            cells.append((at[covered], (rng.random(count) < levels[covered]).astype(float), np.ones(count)))
        # `age` draws one read at each site of a bulk sample for this estimator.
        robust = [fold.robust(*cell[:2])[1:] for cell in cells[1:]]
        about = {"sample": sample, "animal": study.animals[sample], "known_age": study.ages[sample]}
        return [
            about
            | {"fold": study.folds[sample] + 1, "draw": draw, "depth": depth, "sites_used": len(cell[0])}
            | dict(zip(("age", "reads_lower", "reads_upper"), fold.weighted(clock, scale, *cell)[1:], strict=True))
            | dict(zip(("robust_age", "robust_lower", "robust_upper"), by_lines, strict=True))
            for draw, (depth, cell, by_lines) in enumerate(zip(DEPTHS, cells, [robust[0], *robust], strict=True), 1)
        ]

    def held_out() -> Iterator[tuple[_Fold, Clock, int]]:
        """Each fold is fitted while the last samples of the one before are being dated."""
        for done, fold in enumerate(_folds(study)):
            report_progress("Cross-validating", done, FOLDS)
            yield from product([fold], [fold.clock(scale)], np.flatnonzero(fold.held_out).tolist())

    dated = map_stream(lambda job: date_sample(*job), held_out())
    rows = [row for of_sample in dated for row in of_sample if not np.isnan(row["age"])]
    if not rows:
        return pd.DataFrame()
    draws = pd.DataFrame(rows).sort_values(["sample", "draw"], ignore_index=True).assign(lower=np.nan, upper=np.nan)
    # A fold's own errors have no part in its intervals, or these would hold by construction.
    for number, own in draws.groupby("fold"):
        if others := calibrate(draws[draws.fold != number], scale):
            ends = others.widened(own.age, own.reads_lower, own.reads_upper, study.search)
            draws.loc[own.index, ["lower", "upper"]] = np.column_stack(ends)
    return draws
