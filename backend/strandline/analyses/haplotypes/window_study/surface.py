"""Fit with every width and overlap, and measure each fit against the one without windows."""

import time
from dataclasses import dataclass

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.model.beam import count_pairs
from strandline.analyses.haplotypes.model.estimate import estimate, informative_rows
from strandline.analyses.haplotypes.model.fit import Mode
from strandline.analyses.haplotypes.model.join import join_windows
from strandline.analyses.haplotypes.model.maximum import maximise
from strandline.analyses.haplotypes.model.shortlist import shortlisted
from strandline.analyses.haplotypes.model.typings import Typings
from strandline.analyses.haplotypes.window_study.errors import Frequencies, distance, rank_error
from strandline.contract.parallel import map_chunks, use_threads
from strandline.contract.progress import listen_to_progress, report_progress

GOOD_DISTANCE = 0.05
"""A good setting gives at most this share of the chromosomes another haplotype than the reference does."""
_EXACT_PAIRS = 2_000_000
_ENOUGH_SECONDS = 0.05
"""A setting is not repeated once it has run this long: the clock's noise no longer matters."""


@dataclass(frozen=True)
class WindowStudy:
    surface: pd.DataFrame
    reference: Mode
    """Exact or beam. It is never one of the trials, which would then be scored against itself."""
    log_likelihood: float
    ranked: int
    people: float


@dataclass(frozen=True)
class _Trial:
    joined: Frequencies
    final: Frequencies
    log_likelihood: float
    join_seconds: float
    seconds: float


def measure_surface(typings: Typings, *, max_width: int, repeats: int, seed: int) -> WindowStudy:
    distinct, loci = informative_rows(typings)[0], len(typings.loci)
    copies, narrowed = 2 * float(distinct.weights.sum()), shortlisted(distinct)
    fit = estimate(distinct, mode="exact" if count_pairs(distinct) <= _EXACT_PAIRS else "beam", seed=seed)
    settings = [(width, overlap) for width in range(2, min(loci - 1, max_width) + 1) for overlap in range(width)]
    report_progress("Preparing the trials")
    _trial(distinct, narrowed, settings[0], 1, seed)  # Compiling must not be timed.

    def quietly(setting: tuple[int, int]) -> _Trial:
        with listen_to_progress(None), use_threads(1):  # A trial is timed on its own thread.
            return _trial(distinct, narrowed, setting, repeats, seed)

    trials = list(map_chunks(quietly, settings, stage="Trying each width and overlap"))
    reference = Frequencies.present(fit.haplotypes, fit.frequencies)
    rows = [
        {
            "width": width,
            "overlap": overlap,
            "rank_error": rank_error(reference, trial.final, copies),
            "distance": round(distance(reference, trial.final), 6),
            "log_likelihood": trial.log_likelihood,
            "seconds": trial.seconds,
            "join_rank_error": rank_error(reference, trial.joined, copies),
            "join_distance": round(distance(reference, trial.joined), 6),
            "join_seconds": trial.join_seconds,
            "windows": len(range(0, loci - overlap, width - overlap)),
        }
        for (width, overlap), trial in zip(settings, trials, strict=True)
    ]
    surface = pd.DataFrame(rows)
    surface["recommended"] = surface.index == recommended(surface, copies / 2, exact=fit.mode == "exact")
    return WindowStudy(surface, fit.mode, fit.log_likelihood, len(reference.ranked(copies)), copies / 2)


def recommended(surface: pd.DataFrame, people: float, *, exact: bool) -> int | None:
    """The row that phases the fewest loci, among those that end well and whose join alone is nearly the best.

    None if no setting ends near the reference.
    Work is counted, not timed, so that the same data always get the same advice.
    """
    if (near := surface[surface.distance <= GOOD_DISTANCE]).empty:
        return None
    good = near[near.log_likelihood >= near.log_likelihood.max() - 0.001 * people]
    if exact and (good.rank_error == 0).any():
        good = good[good.rank_error == 0]
    good = good[good.join_distance <= good.join_distance.min() + 0.01]
    return int(good.index[np.lexsort((good.join_distance, good.windows * good.width))[0]])


def _trial(distinct: Typings, narrowed: Typings, setting: tuple[int, int], repeats: int, seed: int) -> _Trial:
    joining, started, runs = 0.0, time.thread_time(), 0
    while not runs or (runs < repeats and time.thread_time() - started < _ENOUGH_SECONDS):
        before = time.thread_time()
        joined, posteriors = join_windows(narrowed, *setting)
        frequencies = joined.frequencies(posteriors)
        joining += time.thread_time() - before
        final, solution, _ = maximise(distinct, joined, frequencies, "windows", seed, search=True)
        runs += 1
    return _Trial(
        Frequencies.present(joined.haplotypes, frequencies),
        Frequencies.present(final.haplotypes, solution.frequencies),
        solution.log_likelihood,
        joining / runs,
        (time.thread_time() - started) / runs,
    )
