"""Controls of `strandseq` on libraries whose faults recur at the same places."""

import numpy as np

import strandline
from strandline.analyses.strandseq.simulate.cells import GRCH38, REAL_DRIFT, Experiment, Variant
from tests.analyses.strandseq.helpers import MB, passing
from tests.analyses.strandseq.real_cells import write_wide
from tests.controls.harness import NUISANCE, at_least, at_most, control
from tests.controls.strandseq.cells import DRIFTING

FALSE, FOUND = "those places with a passing event", "true inversions of 1 Mb in eight cells found"


@control(
    "strandseq",
    NUISANCE,
    "Three to eight of 40 libraries have 10% to 40% background at half of 150 places",
    data=DRIFTING,
    quick=1,
    full=16,
    expects={FALSE: at_most(0.01), FOUND: at_least(0.9)},
)
def patchy_background(folder, seed):
    random, inverted = np.random.default_rng(1800 + seed), list(GRCH38)[:5]
    variants = [Variant(chrom, 30 * MB, 31 * MB, "inv_h1", random.choice(40, 8, replace=False)) for chrom in inverted]
    experiment = Experiment(GRCH38, 40, variants, bin_size=100_000, drift=REAL_DRIFT, seed=1800 + seed)
    bins, reads = experiment.bins.frame(), np.array([cell.reads.sum(axis=0) for cell in experiment]).swapaxes(0, 1)
    starts = random.choice(np.flatnonzero(~bins.chrom.isin(inverted))[:-12], 150)
    places = [slice(start, start + random.integers(3, 13)) for start in starts]
    for cell in range(random.integers(3, 9)):
        for place in random.choice(places, 75, replace=False):
            stray = random.binomial(reads[:, cell, place], random.uniform(0.1, 0.4))
            reads[:, cell, place] += stray[::-1] - stray
    events = passing(strandline.strandseq(write_wide(folder / "cells.tsv", bins, *reads), threads=1))
    found = events.query("chrom in @inverted and start < 31e6 and end > 30e6 and status == 'inv_het'").chrom.nunique()
    return {FALSE: ((~events.chrom.isin(inverted)).sum(), len(places)), FOUND: (found, len(inverted))}
