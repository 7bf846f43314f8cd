"""Controls of `strandseq` on whole cells: aneuploidy, doublets, GC and subclones."""

import numpy as np
import pandas as pd

import strandline
from strandline.analyses.strandseq.simulate.cells import GRCH38, REAL_DRIFT, Experiment, Variant
from tests.analyses.strandseq.helpers import MB, UNEVEN, genome, passing, second_hits
from tests.analyses.strandseq.real_cells import (
    EVEN_CHROMOSOMES,
    change_one_copy,
    first_reads,
    k562,
    plain_templates,
    track,
    write_simulated,
    write_uneven,
    write_wide,
)
from tests.controls.harness import CONFIDENCE, NOTHING, NUISANCE, PLANTED, at_least, at_most, control
from tests.support import real_data

DRIFTING = "Simulated, with the drift of real libraries"
CHANGES = [
    f"{change} found in {state} cells" for change in ("gains", "losses") for state in ("single-stranded", "other")
]
IN_EVEN_CELLS = "either found in cells that are not wavy"
MISSTATED = ["their arms given a wrong number, not left undecided", "the same, in wavy cells"]


@control(
    "strandseq",
    PLANTED,
    "A two- or three-copy chromosome gained or lost in one cell",
    data="Real K562 cells",
    quick=1,
    full=30,
    expects=dict.fromkeys([*CHANGES, IN_EVEN_CELLS], at_least(0.9)) | dict.fromkeys(MISSTATED, at_most(0.05)),
)
def chromosome_changes(folder, seed):
    random, (bins, everyone) = np.random.default_rng(seed), k562()
    chosen = random.choice(everyone.shape[1], 28, replace=False)
    reads, planted, times = everyone[:, chosen], [], dict.fromkeys(EVEN_CHROMOSOMES, 0)
    pooled = reads.sum(axis=(0, 1))
    for cell in range(len(chosen)):
        options = [(chrom, copies, plain_templates(chosen[cell], chrom)) for chrom, copies in EVEN_CHROMOSOMES.items()]
        options = [option for option in options if option[2] is not None and times[option[0]] < 5]
        # Half of the cells get it where they are single-stranded, if they are anywhere.
        options.sort(key=lambda option: ((option[2] % option[1] == 0) == (cell % 4 < 2)) + random.random())
        if not options:
            continue
        chrom, copies, watson = options[-1]
        on, gained, times[chrom] = np.flatnonzero(bins.chrom == chrom), cell % 2 == 0, times[chrom] + 1
        change_one_copy(reads, pooled, cell, on, copies, watson, gained, random)
        planted.append((f"cell{cell}", chrom, copies + (1 if gained else -1), 2 * (not gained) + bool(watson % copies)))
    result = strandline.strandseq(write_wide(folder / "cells.tsv", bins, *reads), track(), threads=1)
    rows = pd.DataFrame(planted, columns=["cell", "chrom", "true", "kind"]).merge(result.arm_copies, how="left")
    found = (rows.copies == rows.true).groupby([rows.kind, rows.cell]).all()
    even = found[found.index.isin(result.cells.cell[result.cells.wavy.eq(False)], level="cell")]
    by_kind = {name: (found[kind].sum(), len(found[kind])) for kind, name in enumerate(CHANGES)}
    wrong, wavy = (rows.copies - rows.true).abs() > 0, rows.cell.isin(result.cells.query("wavy == True").cell)
    misstated = dict(zip(MISSTATED, [(wrong.sum(), len(rows)), (wrong[wavy].sum(), wavy.sum())], strict=True))
    return by_kind | {IN_EVEN_CELLS: (even.sum(), len(even))} | misstated


@control(
    "strandseq",
    PLANTED,
    "One cell gains six chromosomes, each of regions with different copies",
    data="Real K562 cells",
    quick=4,
    full=20,
    expects={
        "their arms found gained": at_least(0.7),
        "their arms called normal or lost": at_most(0.05),
        "such cells called wavy or damaged": at_most(0.25),
    },
)
def faulty_mitosis(folder, seed):
    random, (bins, everyone) = np.random.default_rng(seed), k562()
    reads = everyone[:, random.choice(everyone.shape[1], 40, replace=False)]
    gained = ["chr1", "chr3", "chr5", "chr6", "chr10", "chr12"]
    # The median bin has three copies.
    pooled = reads.sum(axis=(0, 1))
    one_copy = np.median(pooled[~bins.masked]) / 3 * reads[:, 0].sum() / pooled.sum()
    for chrom in gained:
        on = np.flatnonzero((bins.chrom == chrom) & ~bins.masked)
        extra = random.poisson(one_copy, len(on))
        on_watson = random.binomial(extra, random.choice([0.02, 0.98]))
        reads[:, 0, on] += [on_watson, extra - on_watson]
    result = strandline.strandseq(write_wide(folder / "cells.tsv", bins, *reads), track(), threads=1)
    arms = result.arm_copies[(result.arm_copies.cell == "cell0") & result.arm_copies.chrom.isin(gained)]
    return {
        "their arms found gained": ((arms.call == "gain").sum(), len(arms)),
        "their arms called normal or lost": (arms.call.isin(["normal", "loss"]).sum(), len(arms)),
        # A fifth of the cells are so without any gain.
        "such cells called wavy or damaged": (result.cells.loc[0, ["wavy", "damaged"]].any(), 1),
    }


DOSES = {
    "stated doses that are wrong": at_most(0.05),
    "of the three, those given a single dose": at_most(0.1),
    "carriers whose dose is left unclear": at_most(0.2),
}


@control(
    "strandseq",
    CONFIDENCE,
    "A deletion, duplication or inversion of 1 to 10 Mb that three of 12 carriers have twice",
    data=DRIFTING,
    quick=3,
    full=90,
    expects=DOSES,
)
def doses(folder, seed):
    megabases = (1, 3, 10)[seed // 3 % 3]
    experiment = second_hits(("del", "dup", "inv")[seed % 3], megabases, 12, 100 + seed)
    calls = strandline.strandseq(write_simulated(folder / "cells.tsv", experiment), threads=1).sv_calls
    calls = calls[(calls.chrom == "chr1") & (calls.start < 20.5 * MB) & (calls.end > 20.5 * MB)]
    twice, stated = calls.cell.isin(["cell0", "cell1", "cell2"]), calls.dose.notna()
    wrong = stated & (calls.dose != 1 + twice)
    counts = (wrong.sum(), stated.sum()), (wrong[twice].sum(), twice.sum()), ((~stated).sum(), len(calls))
    return dict(zip(DOSES, counts, strict=True))


@control(
    "strandseq",
    PLANTED,
    "One homologue's last 1 to 10 Mb lost in one cell",
    data=DRIFTING,
    quick=2,
    full=30,
    expects={"found in WC cells": at_least(0.85)},
)
def losses_at_an_end(folder, seed):
    starts = 60 * MB - np.resize([1, 2, 5, 10], 16) * MB
    losses = [Variant(f"chr{cell + 1}", start, 60 * MB, "del_h1", [cell]) for cell, start in enumerate(starts)]
    experiment = Experiment(genome(16, 60), 24, losses, drift=REAL_DRIFT, seed=1000 + seed)
    calls = strandline.strandseq(write_simulated(folder / "cells.tsv", experiment), threads=1).sv_calls
    called = set(
        calls.query("filter == 'PASS' and sv_call_name == 'del_het'")[["cell", "chrom"]].itertuples(index=False)
    )
    last = experiment.bins.offsets[1:] - 1
    mixed = [cell for cell in range(16) if experiment.cell(cell).templates[:, last[cell]].sum() == 1]
    return {"found in WC cells": (sum((f"cell{cell}", f"chr{cell + 1}") in called for cell in mixed), len(mixed))}


@control(
    "strandseq",
    PLANTED,
    "One clone, of 4 to 16 cells in 32, with 10 to 40 gains and losses of 2 to 22 Mb",
    data=DRIFTING,
    quick=3,
    full=24,
    expects={"variants found": at_least(0.9), "samples with just that subclone": at_least(0.9)},
)
def one_clone(folder, seed):
    random, cells = np.random.default_rng(300 + seed), (4, 8, 16)[seed % 3]
    chrom = np.resize(list(GRCH38)[:20], 10 * (1 + seed % 4))
    first = np.where(np.arange(len(chrom)) < 20, 5 * MB, 33 * MB)
    truth = pd.DataFrame({"chrom": chrom, "first": first, "last": first + random.integers(2 * MB, 22 * MB, len(chrom))})
    kinds = ["del_h1", "dup_h1", "dup_hom"]
    variants = [Variant(*place, random.choice(kinds), range(cells)) for place in truth.itertuples(index=False)]
    experiment = Experiment(GRCH38, 32, variants, bin_size=200_000, drift=REAL_DRIFT, seed=300 + seed)
    result = strandline.strandseq(write_simulated(folder / "cells.tsv", experiment), threads=1)
    found = truth.merge(passing(result)).query("start < last and end > first").drop_duplicates(["chrom", "first"])
    right = list(result.subclones.cells) == [32 - cells, cells]
    return {"variants found": (len(found), len(truth)), "samples with just that subclone": (right, 1)}


CAUGHT = {"sums dropped": at_least(0.95), "single cells dropped": at_most(0)}


def caught(result, sums):
    dropped = ~result.cells.set_index("cell")["pass"][[f"cell{at}" for at in range(len(result.cells))]]
    return dict(zip(CAUGHT, [(dropped[:sums].sum(), sums), (dropped[sums:].sum(), len(dropped) - sums)], strict=True))


@control(
    "strandseq",
    NUISANCE,
    "Sums of two cells among single ones",
    data="Real K562 cells",
    quick=1,
    full=16,
    expects=CAUGHT,
)
def doublets(folder, seed):
    bins, reads = k562()
    reads = reads[:, np.roll(np.random.default_rng(0).permutation(reads.shape[1]), 10 * seed)]
    reads = np.hstack([reads[:, :4] + reads[:, 4:8], reads[:, 8:32]])
    return caught(strandline.strandseq(write_wide(folder / "cells.tsv", bins, *reads), track(), threads=1), 4)


@control(
    "strandseq",
    NUISANCE,
    "Sums of a WC and a WW or CC cell, on one chromosome",
    data="Real RPE-BM510 cells",
    quick=1,
    full=16,
    expects=CAUGHT,
)
def doublets_on_one_chromosome(folder, seed):
    random, starts = np.random.default_rng(seed), np.arange(0, 83_200_000, 100_000)
    cells = map(first_reads, sorted(real_data("strandseq", "bm510_chr17", "bam").glob("*.bam")))
    reads = np.array([[np.bincount(at[on] // 100_000, minlength=833)[:832] for on in (w, ~w)] for at, w in cells])
    mixed = reads[:, :, 300:].sum(axis=2).min(axis=1) > 0.3 * reads[:, :, 300:].sum(axis=(1, 2))
    pairs = [random.choice(np.flatnonzero(kind), 2, replace=False) for kind in (mixed, ~mixed)]
    reads = np.vstack([reads[pairs[0]] + reads[pairs[1]], np.delete(reads, pairs, axis=0)])
    bins = pd.DataFrame({"chrom": "chr17", "start": starts, "end": starts + 100_000})
    return caught(
        strandline.strandseq(write_wide(folder / "cells.tsv", bins, *reads.swapaxes(0, 1)), track(), threads=1), 2
    )


def normal_sample(seed, cells, **changes):
    """With 60 germline inversions of 20 to 400 kb, which fall on the bins as they may."""
    random = np.random.default_rng(seed)
    inversions = [
        Variant(
            chrom,
            start,
            start + int(np.exp(random.uniform(10, 13))),
            random.choice(["inv_hom", "inv_h1"]),
            range(cells),
        )
        for chrom in list(GRCH38)[:20]
        for start in (np.array([10, 30, 50]) * MB + random.integers(MB, size=3)).tolist()
    ]
    noise = {"bin_size": 200_000, "reads_per_mb": (100, 600), "p": 0.4, "drift": REAL_DRIFT, "exchanges_per_mb": 0.002}
    return Experiment(GRCH38, cells, inversions, seed=seed, **noise | changes)


@control(
    "strandseq",
    NOTHING,
    "12 or 40 normal cells with small germline inversions",
    data=DRIFTING,
    quick=2,
    full=20,
    expects={
        "chromosomes with an arm gained or lost": at_most(1 / 250),
        "arms left undecided": at_most(0.01),
        "samples with a subclone": at_most(0.05),
        "cells with a false passing call": at_most(0.1),
        "cells dropped or called damaged": at_most(0.002),
    },
)
def normal_cells(folder, seed):
    experiment = normal_sample(seed, 12 if seed % 2 else 40)
    result = strandline.strandseq(write_simulated(folder / "cells.tsv", experiment), threads=1)
    arms, calls = result.arm_copies, result.sv_calls.query("filter == 'PASS'")
    changed = arms.call.isin(["gain", "loss"]).groupby([arms.cell, arms.chrom]).any()
    pairs = passing(result).merge(experiment.truth().drop_duplicates(["chrom", "start"]), on="chrom")
    true = pairs.event[(pairs.start_x < pairs.end_y) & (pairs.end_x > pairs.start_y) & (pairs.num_bins <= 5)]
    return {
        "chromosomes with an arm gained or lost": (changed.sum(), len(changed)),
        "arms left undecided": (arms.copies.isna().sum(), len(arms)),
        "samples with a subclone": (len(result.subclones) > 1, 1),
        "cells with a false passing call": (calls.cell[~calls.event.isin(true)].nunique(), experiment.cells),
        "cells dropped or called damaged": (result.cells.damaged.ne(False).sum(), experiment.cells),
    }


@control(
    "strandseq",
    NOTHING,
    "40 normal triploid cells",
    data=DRIFTING,
    quick=1,
    full=20,
    expects={"cells with a passing call": at_most(0.01)},
)
def triploid_cells(folder, seed):
    experiment = Experiment(genome(20, 70), 40, ploidy=3, drift=REAL_DRIFT, exchanges_per_mb=0.003, seed=700 + seed)
    result = strandline.strandseq(write_simulated(folder / "cells.tsv", experiment), threads=1)
    return {"cells with a passing call": (result.sv_calls.query("filter == 'PASS'").cell.nunique(), experiment.cells)}


@control(
    "strandseq",
    NOTHING,
    "1,000 normal cells, on four chromosomes",
    data=DRIFTING,
    quick=1,
    full=10,
    expects={"cells with a passing call": at_most(0.01)},
)
def many_cells(folder, seed):
    lengths = {name: GRCH38[name] for name in ("chr13", "chr14", "chr15", "chr16")}
    experiment = Experiment(lengths, 1000, p=0.6, background=0.05, drift=REAL_DRIFT, seed=seed)
    result = strandline.strandseq(write_simulated(folder / "cells.tsv", experiment), threads=1)
    return {"cells with a passing call": (result.sv_calls.query("filter == 'PASS'").cell.nunique(), experiment.cells)}


@control(
    "strandseq",
    NUISANCE,
    "All libraries are uneven, over lengths from 30 kb to 2 Mb; bins of 20 or 100 kb",
    data="Simulated, with a fine drift of 0.06 to 0.13; K562's cells have 0.03 to 0.11",
    quick=3,
    full=24,
    expects={"cells with a passing call": at_most(0.01)},
)
def fine_drift(folder, seed):
    ripples = ({0.03: 0.25, 0.1: 0.15}, UNEVEN["ripples"], {0.5: 0.2})[seed % 3]
    noise = UNEVEN | {"ripples": ripples, "bin_size": (20_000, 100_000)[seed // 3 % 2 == 0]}
    experiment = Experiment(genome(12, 70), 24, seed=900 + seed, **noise)
    result = strandline.strandseq(write_simulated(folder / "cells.tsv", experiment), threads=1)
    return {"cells with a passing call": (result.sv_calls.query("filter == 'PASS'").cell.nunique(), experiment.cells)}


@control(
    "strandseq",
    NOTHING,
    "Chromosome 17 without a track, in bins of 20 to 200 kb",
    data="Real RPE-BM510 cells",
    quick=1,
    full=4,
    expects={"cells with a passing gain, or a passing loss of their own": at_most(0.05)},
)
def real_cells_in_any_bins(folder, seed):
    """There is no truth for these cells, so every such call counts as false. All share a loss at 63 Mb."""
    bams = real_data("strandseq", "bm510_chr17", "bam")
    result = strandline.strandseq(bams, bin_size=(20_000, 50_000, 100_000, 200_000)[seed - 1], threads=1)
    events = passing(result).query("copy_number > normal_copies or copy_number < normal_copies and carriers == 1")
    cells = result.sv_calls.cell[result.sv_calls.event.isin(events.event)].nunique()
    return {"cells with a passing gain, or a passing loss of their own": (cells, result.cells["pass"].sum())}


@control(
    "strandseq",
    NUISANCE,
    "40 cells, without the track that masks collapsed repeats and gaps",
    data="Real K562 cells",
    quick=1,
    full=6,
    expects={"passing gains and losses in most cells that lie in what it masks": at_most(0.15)},
)
def real_cells_without_a_track(folder, seed):
    bins, everyone = k562()
    reads = everyone[:, np.random.default_rng(seed).choice(everyone.shape[1], 40, replace=False)]
    events = passing(strandline.strandseq(write_wide(folder / "cells.tsv", bins, *reads), threads=1))
    inside = events.query("cell_fraction > 0.6 and copy_number != normal_copies").merge(bins, on="chrom")
    masked = inside.query("start_x <= start_y < end_x").groupby("event").masked.mean() >= 0.5
    return {"passing gains and losses in most cells that lie in what it masks": (masked.sum(), len(masked))}


@control(
    "strandseq",
    NUISANCE,
    "10 to 60 cells, with or without a track; the centromeres are those that MosaiCatcher excludes",
    data="Real K562 cells",
    quick=2,
    full=12,
    expects={"centromeres with a shared, passing event mostly inside": at_most(0.02)},
)
def repeats_at_centromeres(folder, seed):
    bins, everyone = k562()
    reads = everyone[
        :, np.random.default_rng(50 + seed).choice(everyone.shape[1], (20, 10, 60)[seed % 3], replace=False)
    ]
    result = strandline.strandseq(
        write_wide(folder / "cells.tsv", bins, *reads), track() if seed % 2 else None, threads=1
    )
    excluded = real_data("strandseq", "more", "exclude", "GRCh38_full_analysis_set_plus_decoy_hla.exclude")
    centromeres = pd.read_csv(excluded, sep="\t", names=["chrom", "first", "last", "name"]).query(
        "name == 'centromere'"
    )
    pairs = passing(result).query("carriers > 1").merge(centromeres)
    inside = np.minimum(pairs.end, pairs["last"]) - np.maximum(pairs.start, pairs["first"])
    found = pairs.chrom[2 * inside >= pairs.end - pairs.start].nunique()
    return {"centromeres with a shared, passing event mostly inside": (found, bins.chrom.nunique())}


@control(
    "strandseq",
    NUISANCE,
    "Small germline inversions, without a track for a bias of 25% in each bin",
    data=DRIFTING,
    quick=2,
    full=16,
    expects={"passing events that are gains or losses": at_most(0.01)},
)
def inversions_on_biased_bins(folder, seed):
    experiment = normal_sample(200 + seed, 12 if seed % 2 else 40, bias=0.25)
    events = passing(strandline.strandseq(write_simulated(folder / "cells.tsv", experiment), threads=1))
    return {"passing events that are gains or losses": ((events.kind != "inversion").sum(), len(events))}


@control(
    "strandseq",
    NUISANCE,
    "Six cells in which each homologue's depth varies by 10% to 35%",
    data="Simulated, over the range that K562's wavy cells show",
    quick=1,
    full=30,
    expects={
        "their chromosomes with an arm gained or lost": at_most(1 / 250),
        "of them with a passing call over 2 Mb": at_most(0.1),
    },
)
def uneven_homologues(folder, seed):
    experiment, random = normal_sample(100 + seed, 24), np.random.default_rng(100 + seed)
    spread, shape = np.linspace(0.1, 0.35, 6)[:, None, None], (6, 2, len(GRCH38))
    depth = random.lognormal(0, spread, shape) if seed % 2 else random.gamma(spread**-2, size=shape)
    kept = depth / depth.max(axis=(1, 2), keepdims=True)
    result = strandline.strandseq(write_uneven(folder / "cells.tsv", experiment, kept, random), threads=1)
    uneven = [f"cell{at}" for at in range(6)]
    arms = result.arm_copies[result.arm_copies.cell.isin(uneven)]
    changed = arms.call.isin(["gain", "loss"]).groupby([arms.cell, arms.chrom]).any()
    long = result.sv_calls.query("filter == 'PASS' and end - start > 2e6")
    return {
        "their chromosomes with an arm gained or lost": (changed.sum(), len(changed)),
        "of them with a passing call over 2 Mb": (len(set(uneven) & set(long.cell)), len(uneven)),
    }


def with_gc_slopes(folder, seed, slopes, *, with_genome=False):
    experiment = normal_sample(seed, len(slopes))
    table = real_data("strandseq", "more", "gc", "hg38.GC_matrix.txt.gz")
    bins = experiment.bins.frame()
    gc = bins.merge(pd.read_csv(table, sep="\t"), how="left")["%GC"].fillna(41).to_numpy()
    crick, watson = np.array([cell.reads.sum(axis=0) for cell in experiment]).swapaxes(0, 1)
    kept = np.exp(slopes[:, None] * (gc.clip(33, 55) - np.where(slopes > 0, 55, 33)[:, None]))
    thinned = np.random.default_rng(seed).binomial([watson, crick], kept)
    cells = write_wide(folder / "cells.tsv", bins, *thinned)
    return strandline.strandseq(cells, genome=table if with_genome else None, threads=1)


def steep_in_gc(folder, seed, *, with_genome):
    slopes = np.array([0.06, -0.06, 0.06, -0.06, *np.random.default_rng(seed).normal(0, 0.01, 8)])
    result = with_gc_slopes(folder, seed, slopes, with_genome=with_genome)
    long = result.sv_calls.query("filter == 'PASS' and end - start > 2e6")
    return {"of them with a passing call over 2 Mb": (len({f"cell{at}" for at in range(4)} & set(long.cell)), 4)}


GC_DATA, GC_EXPECTS = "Simulated on the real GC of GRCh38", {"of them with a passing call over 2 Mb": at_most(0.1)}


@control(
    "strandseq",
    NUISANCE,
    "Four cells whose depth changes by 6% for each point of GC",
    data=GC_DATA,
    quick=1,
    full=10,
    expects=GC_EXPECTS,
)
def gc_without_a_genome(folder, seed):
    return steep_in_gc(folder, seed, with_genome=False)


@control("strandseq", NUISANCE, "The same cells, with a GC table", data=GC_DATA, quick=1, full=10, expects=GC_EXPECTS)
def gc_with_a_genome(folder, seed):
    return steep_in_gc(folder, seed, with_genome=True)


@control(
    "strandseq",
    NUISANCE,
    "Two batches of 15 normal cells, one of which gains or loses 3% to 6% of depth for each point of GC",
    data=GC_DATA,
    quick=2,
    full=24,
    expects={"cells with a passing gain or loss over 1 Mb": at_most(0.05), "samples with a subclone": at_most(0.05)},
)
def gc_of_a_batch(folder, seed):
    slope = (0.03 + 0.01 * (seed // 2 % 4)) * (-1) ** seed
    result = with_gc_slopes(folder, seed, np.repeat([slope, 0], 15) + np.random.default_rng(seed).normal(0, 0.005, 30))
    long = result.sv_calls.query("filter == 'PASS' and end - start > 1e6 and not sv_call_name.str.startswith('inv')")
    return {
        "cells with a passing gain or loss over 1 Mb": (long.cell.nunique(), 30),
        "samples with a subclone": (len(result.subclones) > 1, 1),
    }


@control(
    "strandseq",
    NUISANCE,
    "Every cell has a GC slope of its own, of up to 4% a point; no GC table",
    data=f"{GC_DATA}; K562's steepest cell has 3.7%",
    quick=1,
    full=16,
    expects={"chromosomes with an arm gained or lost": at_most(1 / 250)},
)
def gc_of_every_cell(folder, seed):
    arms = with_gc_slopes(folder, seed, np.random.default_rng(seed).uniform(-0.04, 0.04, 24)).arm_copies
    changed = arms.call.isin(["gain", "loss"]).groupby([arms.cell, arms.chrom]).any()
    return {"chromosomes with an arm gained or lost": (changed.sum(), len(changed))}
