"""Controls of `strandseq` on the copies of samples, and of cells that have gained or lost much of their genome."""

from dataclasses import replace

import numpy as np
import pandas as pd

import strandline
from strandline.analyses.strandseq.model.quality import TWO_CELLS
from strandline.analyses.strandseq.simulate.cells import GRCH38, REAL_DRIFT, Experiment, Variant
from tests.analyses.strandseq.helpers import MB, copies_at, genome, passing
from tests.analyses.strandseq.real_cells import (
    k562,
    k562_result,
    strayed,
    track,
    write_simulated,
    write_uneven,
    write_wide,
)
from tests.controls.harness import NOTHING, NUISANCE, PLANTED, at_least, at_most, control
from tests.controls.strandseq.cells import CAUGHT, DRIFTING, caught

FOUND, WRONG = "their changed arms found", "their arms given a wrong call, not left undecided"
WRONG_PLOIDY = "runs that give another ploidy, and neither ask nor refuse"


def ploidy_of(*files, **options):
    """None if the run asks for it, or refuses the cells."""
    try:
        return strandline.strandseq(*files, threads=1, **options).summary["ploidy"]
    except strandline.InputError:
        return None


def scored(result, changed, call):
    """`changed` has the chromosomes of each changed cell. The arms of a dropped cell are not found."""
    arms = result.arm_copies[["chrom", "arm"]].drop_duplicates().merge(pd.Series(list(changed), name="cell"), "cross")
    arms = arms.merge(result.arm_copies, how="left").fillna({"call": "undecided"})
    planted = np.array([chrom in changed[cell] for cell, chrom in zip(arms.cell, arms.chrom, strict=True)])
    right = arms.call == np.where(planted, call, "normal")
    wrong = ~right & (arms.call != "undecided")
    return {FOUND: (right[planted].sum(), planted.sum()), WRONG: (wrong.sum(), len(arms))}


@control(
    "strandseq",
    NUISANCE,
    "Five to 13 of 32 libraries are sums of two cells, in a haploid, diploid or triploid sample",
    data=DRIFTING,
    quick=3,
    full=36,
    expects=CAUGHT | {"single cells with a passing call": at_most(0.01)},
)
def many_doublets(folder, seed):
    sums = np.random.default_rng(1700 + seed).integers(5, 14)
    experiment = Experiment(GRCH38, 32, bin_size=500_000, drift=REAL_DRIFT, ploidy=1 + seed % 3, seed=1700 + seed)
    reads, second = (
        np.array([cell.reads.sum(axis=0) for cell in cells]).swapaxes(0, 1)
        for cells in (experiment, replace(experiment, cells=sums, seed=2700 + seed))
    )
    # The two cells of a well share one library, and so its depth.
    totals = np.array([reads[:, :sums], second]).sum(axis=(1, 3))
    both = np.random.default_rng(seed).binomial([reads[:, :sums], second], (totals.min(0) / totals)[:, None, :, None])
    reads[:, :sums] = both.sum(axis=0)
    result = strandline.strandseq(write_wide(folder / "cells.tsv", experiment.bins.frame(), *reads), threads=1)
    called = set(result.sv_calls.query("filter == 'PASS'").cell) - {f"cell{at}" for at in range(sums)}
    return caught(result, sums) | {"single cells with a passing call": (len(called), 32 - sums)}


@control(
    "strandseq",
    NUISANCE,
    "24 normal cells with one to four copies, and a mean background of 6% to 14%",
    data=DRIFTING,
    quick=4,
    full=48,
    expects={
        "samples given another ploidy": at_most(0),
        "cells dropped as two": at_most(0.01),
        "cells that are kept and have a passing call": at_most(0.01),
    },
)
def much_background(folder, seed):
    ploidy, background = 1 + seed % 4, np.random.default_rng(1800 + seed).uniform(0.06, 0.14)
    noise = {"bin_size": 500_000, "drift": REAL_DRIFT, "background": background, "seed": 1800 + seed}
    cells = write_simulated(folder / "cells.tsv", Experiment(GRCH38, 24, ploidy=ploidy, **noise))
    result = strandline.strandseq(cells, threads=1)
    called = result.sv_calls.query("filter == 'PASS'").cell.nunique()
    return {
        "samples given another ploidy": (result.summary["ploidy"] != ploidy, 1),
        "cells dropped as two": (result.cells.reason.eq(TWO_CELLS).sum(), 24),
        "cells that are kept and have a passing call": (called, result.cells["pass"].sum()),
    }


@control(
    "strandseq",
    NUISANCE,
    "24 cells with 3% to 21% of their reads moved to the other strand",
    data="Real K562 cells",
    quick=1,
    full=12,
    expects={
        "megabases with the copies that the 81 clean cells show": at_least(0.95),
        "cells with under 8% moved that are dropped": at_most(0.02),
        "cells with over 14% that are": at_least(0.95),
    },
)
def added_background(folder, seed):
    random, (bins, everyone) = np.random.default_rng(1900 + seed), k562()
    moved = random.uniform(0.03, 0.21, 24)
    reads = strayed(everyone[:, random.choice(everyone.shape[1], 24, replace=False)], moved, random)
    result = strandline.strandseq(write_wide(folder / "cells.tsv", bins, *reads), track(), threads=1)
    both = result.copy_number.merge(k562_result().copy_number, on=["chrom", "start"])
    same = both.copy_number_x == both.copy_number_y
    dropped = ~result.cells.set_index("cell")["pass"][[f"cell{at}" for at in range(24)]].to_numpy()
    return {
        "megabases with the copies that the 81 clean cells show": (same.sum(), len(same)),
        "cells with under 8% moved that are dropped": (dropped[moved < 0.08].sum(), (moved < 0.08).sum()),
        "cells with over 14% that are": (dropped[moved > 0.14].sum(), (moved > 0.14).sum()),
    }


@control(
    "strandseq",
    NOTHING,
    "12 normal cells with four or five copies, at 20 to 40 reads per Mb",
    data=DRIFTING,
    quick=3,
    full=60,
    expects={
        "samples with a passing event that cells share": at_most(0.05),
        "runs that ask for the ploidy": at_most(0.1),
    },
)
def shallow_polyploids(folder, seed):
    noise = {"bin_size": 500_000, "drift": REAL_DRIFT, "reads_per_mb": (20, 40), "seed": 2000 + seed}
    cells = write_simulated(folder / "cells.tsv", Experiment(GRCH38, 12, ploidy=4 + seed % 2, **noise))
    asks = ploidy_of(cells) is None
    events = passing(strandline.strandseq(cells, threads=1, ploidy=4 + seed % 2 if asks else None))
    return {
        "samples with a passing event that cells share": ((events.carriers > 1).any(), 1),
        "runs that ask for the ploidy": (asks, 1),
    }


@control(
    "strandseq",
    NUISANCE,
    "One cell alone, part of whose genome is on a single strand by chance",
    data="Real K562 cells",
    quick=4,
    full=81,
    expects={WRONG_PLOIDY: at_most(0.05), "runs that fail when told that it is triploid": at_most(0.05)},
)
def one_cell(folder, seed):
    bins, reads = k562()
    cell = write_wide(folder / "cell.tsv", bins, *reads[:, [seed - 1]])
    return {
        WRONG_PLOIDY: (ploidy_of(cell, track()) not in (3, None), 1),
        "runs that fail when told that it is triploid": (ploidy_of(cell, track(), ploidy=3) != 3, 1),
    }


@control(
    "strandseq",
    NUISANCE,
    "Two to 16 diploid libraries: all very uneven, all with 20% to 30% background, or half to three quarters doublets",
    data=DRIFTING,
    quick=6,
    full=90,
    expects={WRONG_PLOIDY: at_most(0.05)},
)
def seeming_polyploids(folder, seed):
    random, path = np.random.default_rng(2100 + seed), folder / "cells.tsv"
    cells = random.integers(2, 17)
    experiment = Experiment(GRCH38, cells, bin_size=500_000, drift=REAL_DRIFT, seed=2100 + seed)
    if seed % 3 == 0:
        write_uneven(path, experiment, random.uniform(0.25, 1, (cells, 2, len(GRCH38))), random)
    elif seed % 3 == 1:
        reads = np.array([cell.reads.sum(axis=0) for cell in experiment]).swapaxes(0, 1)
        write_wide(path, experiment.bins.frame(), *strayed(reads, np.full(cells, random.uniform(0.19, 0.29)), random))
    else:
        two = range(min(cells - 1, round(cells * random.uniform(0.5, 0.75))))
        write_simulated(path, replace(experiment, failed=dict.fromkeys(two, "doublet"), reads_per_mb=(250, 250)))
    return {WRONG_PLOIDY: (ploidy_of(path) not in (2, None), 1)}


@control(
    "strandseq",
    PLANTED,
    "One or eight of 24 diploid cells have gained, or lost, 8 to 20 chromosomes",
    data=DRIFTING,
    quick=4,
    full=48,
    expects={FOUND: at_least(0.9), WRONG: at_most(0.01)},
)
def far_from_diploid(folder, seed):
    random, cells = np.random.default_rng(1500 + seed), range((8, 1)[seed // 4 % 2])
    status, call = (("del_h1", "loss"), ("gain_h1", "gain"))[seed % 2]
    chosen = random.choice(list(GRCH38), random.integers(8, 21), replace=False)
    variants = [Variant(chrom, 0, GRCH38[chrom], status, cells) for chrom in chosen]
    experiment = Experiment(GRCH38, 24, variants, bin_size=500_000, drift=REAL_DRIFT, seed=1500 + seed)
    result = strandline.strandseq(write_simulated(folder / "cells.tsv", experiment), threads=1)
    return scored(result, {f"cell{cell}": chosen for cell in cells}, call)


@control(
    "strandseq",
    PLANTED,
    "Four of 40 cells have each lost a copy of 10 to 18 chromosomes",
    data="Real K562 cells",
    # A cell's arms are mostly found or missed together, so a few cells say little however many arms they have.
    quick=16,
    full=16,
    expects={FOUND: at_least(0.7), WRONG: at_most(0.05)},
)
def many_losses(folder, seed):
    random, (bins, everyone) = np.random.default_rng(1600 + seed), k562()
    reads = everyone[:, random.choice(everyone.shape[1], 40, replace=False)]
    regions = k562_result().copy_number[["chrom", "start", "copy_number"]].astype({"chrom": str})
    copies = pd.merge_asof(bins.reset_index().sort_values("start"), regions.sort_values("start"), "start", by="chrom")
    copies = copies.sort_values("index").copy_number.fillna(3).to_numpy()
    block = bins.groupby(["chrom", bins.start // (3 * MB), copies]).ngroup().to_numpy()
    lost = {f"cell{at}": random.choice(bins.chrom.unique(), random.integers(10, 19), replace=False) for at in range(4)}
    for cell, chromosomes in enumerate(lost.values()):
        sums = np.array([np.bincount(block, strand * ~bins.masked) for strand in reads[:, cell]])[:, block]
        templates = np.rint(copies * sums / np.maximum(sums.sum(axis=0), 1))
        for chrom in chromosomes:
            on, first = np.flatnonzero(bins.chrom == chrom), random.integers(2)
            strand = np.where(templates[first, on] > 0, first, 1 - first)
            kept = (1 - 1 / np.maximum(templates[strand, on], 1)).clip(min=0.03)
            reads[strand, cell, on] = random.binomial(reads[strand, cell, on], kept)
    result = strandline.strandseq(write_wide(folder / "cells.tsv", bins, *reads), track(), threads=1)
    return scored(result, lost, "loss")


@control(
    "strandseq",
    PLANTED,
    "One or two extra copies of a chromosome in 10 of 40 cells, with an exchange in every 70 Mb",
    data=DRIFTING,
    quick=1,
    full=20,
    expects={"carriers with the right copies": at_least(0.9), "with a wrong number": at_most(0.02)},
)
def extra_copies_among_exchanges(folder, seed):
    gains = [(chrom, 1 + at % 2, range(5 * at, 5 * at + 10)) for at, chrom in enumerate(genome(6, 70))]
    variants = [Variant(chrom, 0, 70 * MB, ("gain_h1", "gain_hom")[dose - 1], cells) for chrom, dose, cells in gains]
    noise = {"drift": REAL_DRIFT, "exchanges_per_mb": 1 / 70, "reads_per_mb": [(20, 60), (120, 400)][seed % 2]}
    experiment = Experiment(genome(20, 70), 40, variants, bin_size=500_000, seed=2400 + seed, **noise)
    result = strandline.strandseq(write_simulated(folder / "cells.tsv", experiment), threads=1)
    stated = np.concatenate([copies_at(result, chrom, 35 * MB).iloc[list(cells)] for chrom, _, cells in gains])
    true = np.repeat([2 + dose for _, dose, _ in gains], 10)
    wrong = ~np.isnan(stated) & (stated != 2) & (stated != true)
    return {"carriers with the right copies": ((stated == true).sum(), 60), "with a wrong number": (wrong.sum(), 60)}
