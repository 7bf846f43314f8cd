"""Controls of `strandseq` on subclones."""

import numpy as np

import strandline
from strandline.analyses.strandseq.simulate.cells import GRCH38, REAL_DRIFT, Experiment, Variant
from tests.analyses.strandseq.helpers import MB, genome
from tests.analyses.strandseq.real_cells import k562, k562_result, track, write_simulated, write_wide
from tests.controls.harness import CONFIDENCE, NUISANCE, PLANTED, at_least, at_most, control
from tests.controls.strandseq.cells import DRIFTING


def members(result):
    """The rows in `cells` of each subclone but the root, with those of its descendants."""
    names = result.cells.subclone.fillna("") + "."
    return [set(np.flatnonzero(names.str.startswith(f"{name}."))) for name in result.subclones.subclone[1:]]


def matched(some, others, least):
    """How many of `some` sets have one among the `others` that holds this share of the cells in either."""
    return sum(any(len(one & other) >= least * len(one | other) for other in others) for one in some)


def random_tree(random, cells, clones):
    """Each clone takes four or more of the cells that its parent has kept, and leaves it as many."""
    kept, parents = [list(range(cells))], [-1]
    for _ in range(clones):
        parent = random.choice([at for at, own in enumerate(kept) if len(own) >= 8])
        cut = random.integers(4, len(kept[parent]) - 3)
        kept, parents = (
            [*kept[:parent], kept[parent][:cut], *kept[parent + 1 :], kept[parent][cut:]],
            [*parents, parent],
        )
    for at in range(clones, 0, -1):
        kept[parents[at]] += kept[at]
    return [set(own) for own in kept[1:]]


@control(
    "strandseq",
    PLANTED,
    "A random tree of two to four clones in 48 cells, each with one to four variants of 1 to 10 Mb",
    data=DRIFTING,
    quick=4,
    full=60,
    expects={"clones found, with 90% of the same cells": at_least(0.9), "subclones that are no such": at_most(0.05)},
)
def nested_clones(folder, seed):
    random, lengths = np.random.default_rng(1100 + seed), genome(16, 60)
    clones, chromosomes = random_tree(random, 48, 2 + seed % 3), iter(lengths)
    variants = [
        Variant(next(chromosomes), 20 * MB, random.integers(21 * MB, 30 * MB), status, clone)
        for clone in clones
        for status in random.choice(["del_h1", "dup_h1", "inv_h1"], random.integers(1, 5))
    ]
    experiment = Experiment(lengths, 48, variants, bin_size=200_000, drift=REAL_DRIFT, seed=1100 + seed)
    found = members(strandline.strandseq(write_simulated(folder / "cells.tsv", experiment), threads=1))
    return {
        "clones found, with 90% of the same cells": (matched(clones, found, 0.9), len(clones)),
        "subclones that are no such": (len(found) - matched(found, clones, 0.9), len(found)),
    }


@control(
    "strandseq",
    NUISANCE,
    "80 cells that each gain or lose 0.5% to 6% of their chromosomes; every other sample has a trisomic clone of 16",
    data=DRIFTING,
    quick=4,
    full=48,
    expects={
        "samples with a subclone by chance": at_most(0.1),
        "clones found, with half of the same cells": at_least(0.9),
    },
)
def missegregation(folder, seed):
    random, clones = np.random.default_rng(1400 + seed), [set(range(16))] * (seed % 2)
    chance = (0.01, 0.0025, 0.03, 0.005)[seed // 2 % 4]
    variants = [Variant("chr8", 0, GRCH38["chr8"], "gain_h1", clone) for clone in clones] + [
        Variant(chrom, 0, length, status, np.flatnonzero(random.random(80) < chance))
        for chrom, length in GRCH38.items()
        for status in ("del_h1", "gain_h2")
    ]
    experiment = Experiment(GRCH38, 80, variants, bin_size=500_000, drift=REAL_DRIFT, seed=1400 + seed)
    found = members(strandline.strandseq(write_simulated(folder / "cells.tsv", experiment), threads=1))
    return {
        "samples with a subclone by chance": (int(len(found) > matched(found, clones, 0.5)), 1),
        "clones found, with half of the same cells": (matched(clones, found, 0.5), len(clones)),
    }


@control(
    "strandseq",
    CONFIDENCE,
    "50 of 81 cells, with or without a track; their subclones' support is 0.5 to 1",
    data="Real K562 cells",
    quick=3,
    full=16,
    expects={"subclones that all 81 show too, with half of the same cells": at_least(0.6)},
)
def subclones_of_some_cells(folder, seed):
    bins, everyone = k562()
    chosen = np.random.default_rng(seed).choice(everyone.shape[1], 50, replace=False)
    cells = write_wide(folder / "cells.tsv", bins, *everyone[:, chosen])
    found = [
        set(chosen[list(rows)])
        for rows in members(strandline.strandseq(cells, track() if seed % 2 else None, threads=1))
    ]
    again = matched(found, [clone & set(chosen) for clone in members(k562_result())], 0.5)
    return {"subclones that all 81 show too, with half of the same cells": (again, len(found))}
