"""Controls of `strandseq` on the ends of gains and losses."""

import numpy as np
import pandas as pd

import strandline
from strandline.analyses.strandseq.simulate.cells import REAL_DRIFT, Experiment, Variant
from tests.analyses.strandseq.helpers import MB, UNEVEN, ends_held, genome, passing
from tests.analyses.strandseq.real_cells import (
    EVEN_CHROMOSOMES,
    change_one_copy,
    k562,
    plain_templates,
    track,
    write_simulated,
    write_wide,
)
from tests.controls.harness import CONFIDENCE, at_least, at_most, control
from tests.controls.strandseq.cells import DRIFTING

HOLD = at_least(0.92)
OF_EVENTS, OF_CALLS = "95% intervals of the events' ends that hold", "95% intervals of the calls' ends that hold"


def held(rows):
    holds = ends_held(rows)
    return holds.sum(), holds.size


def on_truth(rows, truth):
    return rows.query("filter == 'PASS'").merge(truth).query("start < last and end > first")


def simulated(folder, seed, variants, **changes):
    """The result, and the true `cell chrom first last`."""
    experiment = Experiment(genome(12, 70), 24, variants, seed=seed, **{"drift": REAL_DRIFT} | changes)
    rows = [(f"cell{cell}", each.chrom, each.start, each.end) for each in variants for cell in each.carriers]
    result = strandline.strandseq(write_simulated(folder / "cells.tsv", experiment), threads=1)
    return result, pd.DataFrame(rows, columns=["cell", "chrom", "first", "last"])


def scattered(folder, seed, status, carriers, **changes):
    random = np.random.default_rng(seed)
    starts, lengths = random.integers(10 * MB, 30 * MB, 6), random.integers(3 * MB, 25 * MB, 6)
    places = zip(genome(6, 70), starts, starts + lengths, strict=True)
    variants = [Variant(*place, status, random.choice(24, carriers, replace=False).tolist()) for place in places]
    result, truth = simulated(folder, seed, variants, **changes)
    return on_truth(result.events, truth.drop(columns="cell").drop_duplicates()), on_truth(result.sv_calls, truth)


@control(
    "strandseq",
    CONFIDENCE,
    "Duplications of one homologue, of 3 to 25 Mb, each in one cell",
    data=DRIFTING,
    quick=3,
    full=60,
    expects={OF_EVENTS: HOLD},
)
def ends_in_one_cell(folder, seed):
    return {OF_EVENTS: held(scattered(folder, 400 + seed, "dup_h1", 1)[0])}


WRONG_DOSES = "stated doses that are wrong"
OTHER_DOSE = {
    1: "in WW and CC cells, those of one homologue given two copies",
    2: "in WW and CC cells, those of both given another dose",
}


@control(
    "strandseq",
    CONFIDENCE,
    "Duplications of one or both homologues in one cell, where all libraries are uneven",
    data="Simulated, as uneven between megabases as K562's worst library with a track",
    quick=14,
    full=120,
    expects={OF_CALLS: HOLD} | dict.fromkeys(OTHER_DOSE.values(), at_most(0.1)),
)
def doses_in_one_cell(folder, seed):
    dose = 1 + (seed % 3 == 0)
    calls = scattered(folder, 800 + seed, ("dup_h1", "dup_hom")[dose - 1], 1, **UNEVEN)[1]
    by_depth = calls.dose[calls["class"].isin(["WW", "CC"])]
    wrong = dict.fromkeys(OTHER_DOSE.values(), (0, 0))
    wrong[OTHER_DOSE[dose]] = (by_depth.dropna() != dose).sum(), len(by_depth)
    return {OF_CALLS: held(calls)} | wrong


@control(
    "strandseq",
    CONFIDENCE,
    "Deletions and duplications of 3 to 25 Mb that two, five or twelve cells share",
    data=DRIFTING,
    quick=3,
    full=54,
    expects={OF_EVENTS: HOLD, OF_CALLS: HOLD, "carriers given an end of their own": at_most(0.01)},
)
def shared_ends(folder, seed):
    events, calls = scattered(folder, 200 + seed, ("del_h1", "dup_h1", "dup_hom")[seed % 3], (2, 5, 12)[seed // 3 % 3])
    kept = calls.merge(events[["event", "start", "end"]])
    moved = len(calls) - len(kept), len(calls)
    return {OF_EVENTS: held(events), OF_CALLS: held(calls), "carriers given an end of their own": moved}


@control(
    "strandseq",
    CONFIDENCE,
    "Duplications in 8 or 20 of 24 cells, without a track for a bias of 25% in each bin",
    data=DRIFTING,
    quick=2,
    full=30,
    expects={OF_EVENTS: HOLD},
)
def ends_without_a_track(folder, seed):
    return {OF_EVENTS: held(scattered(folder, 600 + seed, "dup_h1", (8, 20)[seed % 2], bias=0.25)[0])}


@control(
    "strandseq",
    CONFIDENCE,
    "Six cells whose duplications start at one place, and end within 6 or 35 Mb of each other",
    data=DRIFTING,
    quick=3,
    full=40,
    expects={
        "95% intervals of the calls' far ends that hold": HOLD,
        "of the events', those that hold a carrier's": HOLD,
    },
)
def ends_of_their_own(folder, seed):
    random, variants = np.random.default_rng(500 + seed), []
    for chrom, first in zip(genome(3, 70), (0, 5 * MB, 10 * MB), strict=True):
        lasts = random.integers(20 * MB, (26, 55)[seed % 2] * MB, 6)
        cells = random.choice(24, 6, replace=False).tolist()
        variants += [Variant(chrom, first, last, "dup_h1", [cell]) for cell, last in zip(cells, lasts, strict=True)]
    result, truth = simulated(folder, 500 + seed, variants)
    calls = on_truth(result.sv_calls, truth)
    events = passing(result).merge(calls[["event", "first", "last"]])
    of_calls, of_events = ends_held(calls)[1], pd.Series(ends_held(events)[1]).groupby(events.event).any()
    return {
        "95% intervals of the calls' far ends that hold": (of_calls.sum(), len(of_calls)),
        "of the events', those that hold a carrier's": (of_events.sum(), len(of_events)),
    }


IN_ONE_STRAND = "the same, in single-stranded cells"


@control(
    "strandseq",
    CONFIDENCE,
    "One copy of 3 to 25 Mb gained or lost in one, two or four cells",
    data="Real K562 cells",
    quick=1,
    full=30,
    expects={OF_EVENTS: HOLD, OF_CALLS: HOLD, IN_ONE_STRAND: HOLD, WRONG_DOSES: at_most(0.05)},
)
def ends_in_real_cells(folder, seed):
    random, (bins, everyone) = np.random.default_rng(seed), k562()
    chosen = random.choice(everyone.shape[1], 36, replace=False)
    reads, planted, carriers = everyone[:, chosen], [], (1, 4, 2)[seed % 3]
    pooled = reads.sum(axis=(0, 1))
    for chrom, copies in EVEN_CHROMOSOMES.items():
        usable = np.flatnonzero((bins.chrom == chrom) & ~bins.masked)
        cells = [cell for cell in random.permutation(len(chosen)) if plain_templates(chosen[cell], chrom) is not None]
        for at, part in enumerate(np.array_split(usable, len(usable) // 400)):
            length, gained = random.integers(30, 250), random.random() < 0.5
            on = np.arange(*part[random.integers(10, len(part) - length - 10) + np.array([0, length])])
            for cell in cells[at * carriers : (at + 1) * carriers]:
                watson = plain_templates(chosen[cell], chrom)
                change_one_copy(reads, pooled, cell, on, copies, watson, gained, random)
                planted.append(
                    (f"cell{cell}", chrom, bins.start[on[0]], bins.end[on[-1]], gained, watson % copies == 0)
                )
    result = strandline.strandseq(write_wide(folder / "cells.tsv", bins, *reads), track(), threads=1)
    truth = pd.DataFrame(planted, columns=["cell", "chrom", "first", "last", "gained", "single"])
    calls = on_truth(result.sv_calls, truth)
    calls = calls[
        np.where(calls.gained, calls.sv_call_name.str.contains("dup|gain"), calls.sv_call_name.str.contains("del"))
    ]
    # The line has variants of its own. So each planted one is its longest call, and no other cell may share its event.
    calls = calls.sort_values("num_bins").drop_duplicates(["cell", "chrom"], keep="last")
    events = result.events.merge(calls.value_counts(["event", "first", "last"]).rename("carriers").reset_index())
    ends = {OF_EVENTS: held(events), OF_CALLS: held(calls), IN_ONE_STRAND: held(calls[calls.single])}
    return ends | {WRONG_DOSES: ((calls.dose > 1).sum(), calls.dose.count())}
