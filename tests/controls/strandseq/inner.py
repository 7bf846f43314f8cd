"""Controls of `strandseq` on variants inside other variants."""

import numpy as np

import strandline
from strandline.analyses.strandseq.simulate.cells import REAL_DRIFT, Experiment, Variant
from tests.analyses.strandseq.helpers import MB, UNEVEN, copies_at, ends_held, genome, passing
from tests.analyses.strandseq.real_cells import (
    EVEN_CHROMOSOMES,
    change_one_copy,
    k562,
    plain_templates,
    write_simulated,
)
from tests.controls.harness import NOTHING, PLANTED, at_least, at_most, control
from tests.controls.strandseq.cells import DRIFTING
from tests.controls.strandseq.ends import HOLD, OF_EVENTS
from tests.controls.strandseq.exchanges import on_even_chromosomes

RIGHT, DIVIDED = "carriers with the right copies in that part", "such variants with a passing event inside, or cut"


def analysed(folder, experiment):
    return strandline.strandseq(write_simulated(folder / "cells.tsv", experiment), experiment.track(), threads=1)


@control(
    "strandseq",
    PLANTED,
    "Inside a clone's long gain or loss, 1 to 5 Mb with no copy, an amplicon, or the normal copies",
    data=DRIFTING,
    quick=1,
    full=25,
    expects={RIGHT: at_least(0.9), OF_EVENTS: HOLD},
)
def second_hits(folder, seed):
    random, variants, parts = np.random.default_rng(1900 + seed), [], []
    cells = int(random.integers(20, 61))
    kinds = [("del_h1", ["del_h2"], (0, 0)), ("gain_h1", ["dup_h2"] * 6, (6, 12)), ("del_h1", [], (2, 2))]
    for chrom, (outer, inner, copies) in zip(genome(4, 80), [*kinds, ("dup_h1", [], (2, 2))], strict=True):
        clone = random.permutation(cells)[: random.integers(4, cells + 1)].tolist()
        first = int(random.uniform(20, 35) * MB)
        last, some = first + int(random.uniform(1, 5) * MB), clone[: random.integers(1, len(clone) + 1)]
        spans = [((0, 80 * MB), (10 * MB, 55 * MB))[seed % 2]] if inner else [(10 * MB, first), (last, 55 * MB)]
        variants += [Variant(chrom, *span, outer, clone) for span in spans]
        variants += [Variant(chrom, first, last, status, some) for status in inner]
        parts.append((chrom, first, last, some if inner else clone, copies))
    result = analysed(folder, Experiment(genome(14, 80), cells, variants, drift=REAL_DRIFT, seed=1900 + seed))
    right, held = [], []
    for chrom, first, last, some, copies in parts:
        right += copies_at(result, chrom, (first + last) / 2)[[f"cell{at}" for at in some]].between(*copies).tolist()
        events = passing(result).assign(first=first, last=last)
        events = events[(events.chrom == chrom) & (events.start > first - 5 * MB) & (events.end < last + 5 * MB)]
        held += ends_held(events).ravel().tolist()
    return {RIGHT: (sum(right), len(right)), OF_EVENTS: (sum(held), len(held))}


def is_divided(result, chrom, first, last, cells):
    """Whether half of the `cells`, and more of them than of others, have a passing call that ends well inside."""
    calls = result.sv_calls[(result.sv_calls.chrom == chrom) & (result.sv_calls["filter"] == "PASS")]
    inside = calls.start.between(first + 10 * MB, last - 10 * MB) | calls.end.between(first + 10 * MB, last - 10 * MB)
    own = calls.cell.isin([f"cell{at}" for at in cells])[inside].groupby(calls.event)
    return ((own.sum() >= len(cells) / 2) & (own.mean() > 0.5)).any()


@control(
    "strandseq",
    NOTHING,
    "Even gains and losses of 50 Mb in three to all of 30 cells",
    data="Simulated, as uneven between megabases as K562's worst library with a track",
    quick=2,
    full=30,
    expects={DIVIDED: at_most(0.05)},
)
def even_changes(folder, seed):
    random = np.random.default_rng(2000 + seed)
    statuses = zip(genome(4, 80), ("del_h1", "dup_h1", "gain_h1", "dup_hom"), strict=True)
    variants = [Variant(chrom, 10 * MB, 60 * MB, status, range(random.integers(3, 31))) for chrom, status in statuses]
    result = analysed(folder, Experiment(genome(14, 80), 30, variants, bias=0.2, seed=2000 + seed, **UNEVEN))
    return {DIVIDED: (sum(is_divided(result, v.chrom, v.start, v.end, v.carriers) for v in variants), 4)}


def in_real_cells(folder, seed, gap_bins):
    """On each even chromosome but the two short ones, 4 to 16 cells gain or lose one copy of 50 Mb, less a gap."""
    random, (bins, reads), planted = np.random.default_rng([seed, gap_bins]), k562(), []
    reads, pooled = reads.copy(), reads.sum(axis=(0, 1))
    for chrom in ("chr4", "chr8", "chr11", "chr14", "chrX"):
        usable = np.flatnonzero((bins.chrom == chrom) & ~bins.masked)
        on = usable[random.integers(10, len(usable) - 510) :][:500]
        gap, gained = on[250 : 250 + gap_bins], random.random() < 0.5
        cells = [cell for cell in random.permutation(reads.shape[1]) if plain_templates(cell, chrom) is not None]
        cells = cells[: random.integers(4, 17)]
        for cell in cells:
            copies, watson = EVEN_CHROMOSOMES[chrom], plain_templates(cell, chrom)
            change_one_copy(reads, pooled, cell, np.setdiff1d(on, gap), copies, watson, gained, random)
        planted.append((chrom, bins.start[on[0]], bins.end[on[-1]], cells, bins.start[on[250 + gap_bins // 2]]))
    return on_even_chromosomes(folder, reads), planted


@control(
    "strandseq",
    NOTHING,
    "One copy of 50 Mb gained or lost evenly in 4 to 16 cells",
    data="Real K562 cells",
    quick=1,
    full=24,
    expects={DIVIDED: at_most(0.05)},
)
def even_in_real_cells(folder, seed):
    result, planted = in_real_cells(folder, seed, 0)
    return {DIVIDED: (sum(is_divided(result, *each[:4]) for each in planted), len(planted))}


@control(
    "strandseq",
    PLANTED,
    "One copy of 50 Mb gained or lost in 4 to 16 cells, but for a gap of 3 Mb",
    data="Real K562 cells",
    quick=1,
    full=24,
    expects={RIGHT: at_least(0.9)},
)
def gaps_in_real_cells(folder, seed):
    (result, planted), right = in_real_cells(folder, seed, 30), []
    for chrom, _, _, cells, middle in planted:
        stated = copies_at(result, chrom, middle, EVEN_CHROMOSOMES[chrom])[[f"cell{at}" for at in cells]]
        right += (stated == EVEN_CHROMOSOMES[chrom]).tolist()
    return {RIGHT: (sum(right), len(right))}


@control(
    "strandseq",
    PLANTED,
    "Inversions of 1 to 14 Mb in two to all of 40 cells, and two copies on one homologue in 30 or more",
    data=DRIFTING,
    quick=2,
    full=40,
    expects={"inversions taken for a loss and a gain": at_most(0.01), "losses and gains named so": at_least(0.9)},
)
def inverted_or_balanced(folder, seed):
    random, variants = np.random.default_rng(2100 + seed), []
    for at, chrom in enumerate(genome(8, 60)):
        end, cells = int(random.uniform(21, 34) * MB), range(random.integers(30 if at < 2 else 2, 41))
        statuses = ("del_h1", "dup_h2") if at < 2 else ("inv_h1",)
        variants += [Variant(chrom, 20 * MB, end, status, cells) for status in statuses]
    experiment = Experiment(genome(12, 60), 40, variants, bin_size=200_000, drift=REAL_DRIFT, seed=2100 + seed)
    balanced = set(passing(analysed(folder, experiment)).query("status == 'deldup'").chrom)
    return {
        "inversions taken for a loss and a gain": (len(balanced - {"chr1", "chr2"}), 6),
        "losses and gains named so": (len(balanced & {"chr1", "chr2"}), 2),
    }
