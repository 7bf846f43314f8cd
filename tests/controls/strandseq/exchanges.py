"""Controls of the sister-chromatid exchanges of `strandseq`."""

import tempfile
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import strandline
from strandline.analyses.strandseq.simulate.cells import GRCH38, REAL_DRIFT, Experiment, Variant
from tests.analyses.strandseq.helpers import MB, WithHotspots, counts_of, genome, passing
from tests.analyses.strandseq.real_cells import (
    EVEN_CHROMOSOMES,
    first_reads,
    k562,
    plain_templates,
    track,
    write_bed_reads,
    write_simulated,
    write_wide,
)
from tests.controls.harness import CONFIDENCE, NOTHING, NUISANCE, PLANTED, at_least, at_most, control
from tests.controls.strandseq.cells import DRIFTING
from tests.oracles.strandseq_scoring import near
from tests.support import real_data

COUNTED = {
    "too many or too few": at_most(0.05),
    "the same, on chromosomes without a long inversion of their own": at_most(0.05),
    "found within a megabase": at_least(0.9),
}
PLACED = {"95% intervals from bins that hold": at_least(0.95), "sets of random features with P ≤ 0.05": at_most(0.08)}


def holding(found, truth):
    """Of the exchanges that have a true one within a megabase, those whose interval holds one."""
    pairs = found.reset_index().merge(truth, on=["cell", "chrom"], suffixes=("", "_true"))
    pairs = pairs[(pairs.position - pairs.position_true).abs() <= MB]
    holds = pairs.position_true.between(pairs.start, pairs.end).groupby(pairs["index"]).any()
    return holds.sum(), len(holds)


def on_even_chromosomes(folder, reads, **inputs):
    bins = k562()[0]
    even = bins.chrom.isin(list(EVEN_CHROMOSOMES)).to_numpy()
    return strandline.strandseq(
        write_wide(folder / "cells.tsv", bins[even], *reads[..., even]), track(), threads=1, **inputs
    )


@cache
def own_findings():
    """The cells' own exchanges, and their chromosomes with a stretch that may be an inversion or two exchanges."""
    with tempfile.TemporaryDirectory() as folder:
        result = on_even_chromosomes(Path(folder), k562()[1])
    unclear = result.sv_calls.query("sv_call_name.str.startswith('inv') and end - start >= 2e6")
    return result.sce, set(zip(unclear.cell, unclear.chrom, strict=True))


def planted_in_k562(folder, seed, per_genome, expects):
    """Swapping the strands of WWC gives WCC, and turning the Crick reads of WC gives WW: one exchange either way."""
    random, (bins, reads), truth, used = np.random.default_rng([seed, per_genome]), k562(), [], set()
    reads, usable = reads.copy(), ~(bins.masked | bins.masked.shift(fill_value=True)) & (bins.start > 0)
    for cell, (chrom, copies) in product(range(reads.shape[1]), EVEN_CHROMOSOMES.items()):
        if (plain_templates(cell, chrom) or 0) % copies:
            on, places = np.flatnonzero(bins.chrom == chrom), np.flatnonzero((bins.chrom == chrom) & usable)
            at = random.choice(places, random.poisson(per_genome * len(places) / usable.sum()), replace=False)
            turned = on[(on[:, None] >= at).sum(axis=1) % 2 == 1]
            w, c = reads[:, cell, turned]
            stray = random.binomial(w + c, 0.02)
            reads[:, cell, turned] = (c, w) if copies == 3 else (w + c - stray, stray)
            truth.append(pd.DataFrame({"cell": f"cell{cell}", "chrom": chrom, "position": bins.start[at]}))
            used.add((f"cell{cell}", chrom))
    features = bins[bins.chrom.isin(list(EVEN_CHROMOSOMES))].sample(1200, random_state=seed)[["chrom", "start"]]
    features = features.assign(end=features.start + 500_000, name=np.arange(len(features)) % 20)
    result, truth = (
        on_even_chromosomes(folder, reads, features=features if expects is not COUNTED else None),
        pd.concat(truth),
    )
    own, unclear = own_findings()

    def miscounted(chromosomes):
        found, before, planted = (
            sum(pair in chromosomes for pair in zip(rows.cell, rows.chrom, strict=True))
            for rows in (result.sce, own, truth)
        )
        return abs(found - before - planted), planted

    counts = [miscounted(used), miscounted(used - unclear), (near(truth, result.sce, MB).sum(), len(truth))]
    if expects is not COUNTED:
        counts += [holding(result.sce, truth), ((result.sce_features.p[1:] <= 0.05).sum(), 20)]
    return dict(zip(expects, counts, strict=True))


@control(
    "strandseq",
    PLANTED,
    "Exchanges as dense as 5 in a genome",
    data="Real K562 cells",
    quick=1,
    full=20,
    expects=COUNTED,
)
def five_exchanges(folder, seed):
    return planted_in_k562(folder, seed, 5, COUNTED)


@control("strandseq", PLANTED, "As dense as 25 in a genome", data="Real K562 cells", quick=1, full=6, expects=COUNTED)
def twenty_five_exchanges(folder, seed):
    return planted_in_k562(folder, seed, 25, COUNTED)


@control(
    "strandseq",
    PLANTED,
    "As dense as 100 in a genome",
    data="Real K562 cells",
    quick=1,
    full=4,
    expects=COUNTED | PLACED,
)
def hundred_exchanges(folder, seed):
    return planted_in_k562(folder, seed, 100, COUNTED | PLACED)


@control(
    "strandseq",
    CONFIDENCE,
    "Exchanges made by turning one homologue's reads, as 5 to 100 in a genome",
    data="Real reads of breakpointR's cell without breaks",
    quick=1,
    full=10,
    expects={"exchanges counted": at_least(0.95), "95% intervals from reads that hold": at_least(0.95)},
)
def between_reads(folder, seed):
    random, truth = np.random.default_rng(seed), []
    position, watson = first_reads(real_data("strandseq", "more", "breakpointr", "nobreaks.chr8.bam"))
    # Chromosome 8 is a twentieth of the genome. Its tips, 8p23.1 and its centromere have too few reads or too many.
    places = np.r_[14 * MB : 42 * MB : 997, 48 * MB : 143 * MB : 997]
    for cell in range(12):
        at, kept = np.sort(random.choice(places, (5, 1, 3)[seed % 3])), random.random(len(position)) < 0.4
        # The cell is WC, so its two strands are its two homologues. A fiftieth of the turned reads stray.
        homologue = random.random(len(at)) < 0.5
        turned = ((position[:, None] > at) & (watson[:, None] == homologue)).sum(axis=1) + (watson & bool(cell % 2))
        strands = watson ^ ((turned % 2 == 1) & (random.random(len(position)) > 0.02))
        write_bed_reads(folder / f"cell{cell}.bed", "chr8", position[kept], strands[kept])
        truth.append(pd.DataFrame({"cell": f"cell{cell}", "chrom": "chr8", "position": at}))
    found, truth = strandline.strandseq(folder, threads=1).sce, pd.concat(truth)
    return {
        "exchanges counted": (min(len(truth), near(found, truth, MB).sum()), len(truth)),
        "95% intervals from reads that hold": holding(found, truth),
    }


def compared(folder, seed, ratios, cultures):
    """Groups of 18 cells from cultures whose rates differ by 20%; within one, cells differ by 30%."""
    random, per_group = np.random.default_rng(seed), 18
    group = np.repeat(np.arange(len(ratios)), per_group)
    culture = np.arange(len(group)) // (per_group // cultures)
    luck = random.lognormal(-0.02, 0.2, culture.max() + 1)[culture] if cultures > 1 else 1
    rates = 0.005 * np.array(ratios)[group] * luck * random.gamma(11, 1 / 11, len(group))
    experiment = Experiment(
        genome(10, 120), len(group), bin_size=MB, exchanges_per_mb=rates, drift=REAL_DRIFT, seed=seed
    )
    sheet = pd.DataFrame({"cell": [f"cell{at}" for at in range(len(group))], "condition": [f"g{at}" for at in group]})
    sheet.assign(**({"donor": culture} if cultures > 1 else {})).to_csv(folder / "groups.csv", index=False)
    cells = write_simulated(folder / "cells.tsv", experiment)
    result = strandline.strandseq(cells, groups=folder / "groups.csv", threads=1)
    return result.sce_rates[1:], "sce_hotspots" in result.tables


@control(
    "strandseq",
    NOTHING,
    "Conditions with one rate of exchange, compared by cells",
    data="Simulated",
    quick=2,
    full=30,
    expects={"comparisons with P ≤ 0.05": at_most(0.08), "runs with a hotspot": at_most(0.05)},
)
def same_rates(folder, seed):
    rates, hotspot = compared(folder, seed, [1, 1, 1, 1], 1)
    return {"comparisons with P ≤ 0.05": ((rates.p <= 0.05).sum(), 3), "runs with a hotspot": (hotspot, 1)}


@control(
    "strandseq",
    NOTHING,
    "Cells dealt at random into four conditions",
    data="Real K562 cells",
    quick=1,
    full=40,
    expects={"comparisons of exchanges with P ≤ 0.05": at_most(0.08)},
)
def dealt_at_random(folder, seed):
    dealt = np.random.default_rng(seed).permutation(k562()[1].shape[1])
    sheet = pd.DataFrame({"cell": [f"cell{at}" for at in dealt], "condition": np.resize(list("abcd"), len(dealt))})
    rates = on_even_chromosomes(folder, k562()[1], groups=sheet).sce_rates[1:]
    return {"comparisons of exchanges with P ≤ 0.05": ((rates.p <= 0.05).sum(), len(rates))}


@control(
    "strandseq",
    NUISANCE,
    "Three cultures for each condition, whose rates differ by 20%",
    data="Simulated",
    quick=1,
    full=30,
    expects={"95% intervals of ratios of 1 to 2 that hold": at_least(0.92)},
)
def cultures_differ(folder, seed):
    ratios = [1, 1, 1.5, 2]
    rates, _ = compared(folder, seed + 100, ratios, 3)
    holds = (rates.ratio_low <= ratios[1:]) & (rates.ratio_high >= ratios[1:])
    return {"95% intervals of ratios of 1 to 2 that hold": (holds.sum(), 3)}


@control(
    "strandseq",
    NUISANCE,
    "Inversions of 4 to 12 Mb in most cells, with exchanges in and beside them",
    data=DRIFTING,
    quick=2,
    full=30,
    expects={"their chromosomes' exchanges found within 500 kb": at_least(0.9), "false passing events": at_most(0.02)},
)
def exchanges_at_inversions(folder, seed):
    ends = dict(zip(genome(3, 60), (24 * MB, 28 * MB, 32 * MB), strict=True))
    variants = [Variant(chrom, 20 * MB, end, "inv_h1", range(36)) for chrom, end in ends.items()]
    noise = {"drift": REAL_DRIFT, "exchanges_per_mb": 0.003, "ploidy": 2 + (seed % 3 == 0), "seed": 1200 + seed}
    experiment = Experiment(genome(8, 60), 40, variants, bin_size=200_000, **noise)
    result = strandline.strandseq(write_simulated(folder / "cells.tsv", experiment), threads=1)
    truth = pd.concat(experiment.exchanges(cell).assign(cell=f"cell{at}") for at, cell in enumerate(experiment))
    truth, events = truth[truth.chrom.isin(ends)].rename(columns={"position": "true"}), passing(result)
    found = truth.merge(result.sce).query("start - 5e5 < true < end + 5e5").drop_duplicates(["cell", "chrom", "true"])
    planted = ((events.start - 20 * MB).abs() < MB / 2) & ((events.end - events.chrom.map(ends)).abs() < MB / 2)
    return {
        "their chromosomes' exchanges found within 500 kb": (len(found), len(truth)),
        "false passing events": ((~planted).sum(), len(events)),
    }


@control(
    "strandseq",
    NUISANCE,
    "Two hotspots 6 Mb apart, each with an exchange in 8% to 30% of 80 cells",
    data=DRIFTING,
    quick=2,
    full=30,
    expects={"such pairs with a passing event": at_most(0.05)},
)
def neighbouring_hotspots(folder, seed):
    noise = {"drift": REAL_DRIFT, "exchanges_per_mb": (0.0013, 0.005)[seed % 2], "seed": 1300 + seed}
    experiment = WithHotspots(genome(12, 60), 80, bin_size=200_000, chance=(0.3, 0.2, 0.08)[seed % 3], **noise)
    events = passing(strandline.strandseq(write_simulated(folder / "cells.tsv", experiment), threads=1))
    return {"such pairs with a passing event": (len(set(events.chrom) & set(genome(4, 60))), 4)}


@control(
    "strandseq",
    NUISANCE,
    "A germline inversion of 1 to 10 Mb with a hotspot at one or both ends, where 5% to 25% of cells have an exchange",
    data=DRIFTING,
    quick=2,
    full=30,
    expects={"inversions found": at_least(0.95), "with a second passing event": at_most(0.05)},
)
def hotspots_at_an_inversion(folder, seed):
    random = np.random.default_rng(1500 + seed)
    start, end, cells = 20 + random.random(), random.uniform(22, 30), random.integers(30, 121)
    status, size = random.choice(["inv_h1", "inv_hom"], p=[0.7, 0.3]), int(random.choice([100_000, 200_000]))
    inverted = [Variant(chrom, int(start * MB), int(end * MB), status, range(cells)) for chrom in genome(4, 60)]
    hot = {"chance": random.uniform(0.05, 0.25), "places_mb": [(start, end), (start,), (start, end), (end,)][seed % 4]}
    experiment = WithHotspots(genome(8, 60), cells, inverted, bin_size=size, drift=REAL_DRIFT, seed=1500 + seed, **hot)
    events = passing(strandline.strandseq(write_simulated(folder / "cells.tsv", experiment), threads=1))
    events = events[events.chrom.isin(genome(4, 60))]
    same_ends = (events[["start", "end"]] / MB - [start, end]).abs().max(axis=1) < 0.5
    found = events[same_ends & (events.status == status.replace("h1", "het"))].drop_duplicates("chrom")
    return {
        "inversions found": (len(found), 4),
        "with a second passing event": (events.drop(found.index).chrom.nunique(), 4),
    }


def passing_among_hotspots(folder, cells, hot, variants=()):
    experiment = WithHotspots(genome(12, 60), cells, variants, bin_size=200_000, drift=REAL_DRIFT, **hot)
    return passing(strandline.strandseq(write_simulated(folder / "cells.tsv", experiment), threads=1))


def rows_with_an_event(folder, cells, hot):
    events = passing_among_hotspots(folder, cells, hot)
    return {"such rows with a passing event": (len(set(events.chrom) & set(genome(4, 60))), 4)}


@control(
    "strandseq",
    NUISANCE,
    "Three or four hotspots within 10 Mb, each with an exchange in 10% to 30% of 30 to 150 cells",
    data=DRIFTING,
    quick=2,
    full=30,
    expects={"such rows with a passing event": at_most(0.05)},
)
def rows_of_hotspots(folder, seed):
    random = np.random.default_rng(1400 + seed)
    places = 20 + np.cumsum(random.uniform(2, 3.3, random.integers(3, 5)))
    hot = {"chance": random.uniform(0.1, 0.3), "places_mb": tuple(places), "seed": 1400 + seed}
    return rows_with_an_event(folder, random.integers(30, 151), hot)


@control(
    "strandseq",
    NUISANCE,
    "A germline inversion of 2 to 10 Mb between two hotspots, each with an exchange in 25% to 40% of 30 to 120 cells",
    data=DRIFTING,
    quick=1,
    full=30,
    expects={"inversions found": at_least(0.95)},
)
def inversion_between_busy_hotspots(folder, seed):
    random = np.random.default_rng(1900 + seed)
    end, cells = random.uniform(22, 30), random.integers(30, 121)
    inverted = [Variant(chrom, 20 * MB, int(end * MB), "inv_h1", range(cells)) for chrom in genome(4, 60)]
    hot = {"chance": random.uniform(0.25, 0.4), "places_mb": (20, end), "seed": 1900 + seed}
    events = passing_among_hotspots(folder, cells, hot, inverted)
    same_ends = (events[["start", "end"]] / MB - [20, end]).abs().max(axis=1) < 0.5
    return {"inversions found": (events.chrom[same_ends & (events.status == "inv_het")].nunique(), 4)}


@control(
    "strandseq",
    NUISANCE,
    "Two or three hotspots 2 to 6 Mb apart, each with an exchange in 35% to 55% of 30 to 120 cells",
    data=DRIFTING,
    quick=2,
    full=30,
    expects={"such rows with a passing event": at_most(0.05)},
)
def busy_hotspots(folder, seed):
    random = np.random.default_rng(1800 + seed)
    places = 20 + np.cumsum(random.uniform(2, 6, random.integers(2, 4)))
    hot = {"chance": random.uniform(0.35, 0.55), "places_mb": tuple(places), "seed": 1800 + seed}
    return rows_with_an_event(folder, random.integers(30, 121), hot)


@control(
    "strandseq",
    NUISANCE,
    "16 cells with 100 to 400 exchanges each, in bins of 200 kb to 1 Mb",
    data=DRIFTING,
    quick=1,
    full=24,
    expects={"cells with a passing inversion": at_most(0.01), "exchanges found within a megabase": at_least(0.95)},
)
def hundreds_of_exchanges(folder, seed):
    rate, size = np.random.default_rng(1600 + seed).uniform(0.033, 0.133), (200_000, 500_000, MB)[seed % 3]
    experiment = Experiment(GRCH38, 16, bin_size=size, drift=REAL_DRIFT, exchanges_per_mb=rate, seed=1600 + seed)
    result = strandline.strandseq(counts_of(experiment), threads=1)
    inverted = result.sv_calls.query("filter == 'PASS' and sv_call_name.str.startswith('inv')")
    truth = pd.concat(map(experiment.exchanges, experiment))
    return {
        "cells with a passing inversion": (inverted.cell.nunique(), 16),
        "exchanges found within a megabase": (near(truth, result.sce, MB).sum(), len(truth)),
    }


@control(
    "strandseq",
    NUISANCE,
    "60 cells that all switch strand at both ends of an inversion of 17 to 40 Mb",
    data=DRIFTING,
    quick=1,
    full=30,
    expects={
        "such chromosomes with a passing event": at_most(0.05),
        "ends listed as recurrent switches": at_least(0.95),
    },
)
def exchanges_at_rearrangements(folder, seed):
    end = int(np.random.default_rng(1700 + seed).uniform(37.2, 60) * MB)
    inverted = [Variant(chrom, 20 * MB, end, "inv_h1", range(60)) for chrom in genome(4, 80)]
    noise = {"bin_size": (200_000, 500_000)[seed % 2], "drift": REAL_DRIFT, "seed": 1700 + seed}
    result = strandline.strandseq(counts_of(Experiment(genome(8, 80), 60, inverted, **noise)), threads=1)
    sites = result.recurrent_switches
    at_an_end = np.minimum((sites.position - 20 * MB).abs(), (sites.position - end).abs()) < MB
    return {
        "such chromosomes with a passing event": (len(set(passing(result).chrom) & set(genome(4, 80))), 4),
        "ends listed as recurrent switches": (min(8, at_an_end.sum()), 8),
    }
