"""Controls of `strandseq-links` and `strandseq-power`."""

import numpy as np
import pandas as pd

import strandline
from strandline.analyses.strandseq.simulate.cells import GRCH38, REAL_DRIFT, Experiment, Variant
from tests.analyses.strandseq.helpers import MB
from tests.analyses.strandseq.real_cells import write_simulated
from tests.controls.harness import CONFIDENCE, NOTHING, at_least, at_most, control
from tests.controls.strandseq.cells import DRIFTING
from tests.support import real_data


@control(
    "strandseq-links",
    NOTHING,
    "Each chromosome's cells shuffled on their own, phased or not",
    data="Real strand states of 145 RPE-BM510 cells",
    quick=2,
    full=20,
    expects={"runs with a translocation": at_most(0.05)},
)
def shuffled_cells(folder, seed):
    states = pd.read_csv(real_data("strandseq", "bm510_states", "strand_states.txt.gz"), sep="\t")
    random, names = np.random.default_rng(seed), states.cell.unique()
    states["cell"] = states.groupby("chrom").cell.transform(
        lambda cells: cells.map(dict(zip(names, random.permutation(names), strict=True)))
    )
    (states if seed % 2 else states.replace({"class": {"CW": "WC"}})).to_csv(
        folder / "states.tsv", sep="\t", index=False
    )
    return {
        "runs with a translocation": (
            len(strandline.strandseq_links(folder / "states.tsv", threads=1).translocations) > 0,
            1,
        )
    }


# Status, size and carriers, chosen where the power is neither 0 nor 1 in some strand state.
SETTINGS = [
    [("del_het", 500_000, 1), ("del_het", 200_000, 5), ("del_het", 5 * MB, 1)],
    [("dup_het", 2 * MB, 1), ("dup_het", 500_000, 5), ("del_hom", 100_000, 1)],
    [("inv_het", 200_000, 2), ("idup_het", 500_000, 1), ("inv_hom", 100_000, 1)],
    [("dup_hom", MB, 1), ("del_het", MB, 1), ("del_het", 100_000, 10)],
]


@control(
    "strandseq-power",
    CONFIDENCE,
    "Power, by default and from the run, against the caller's recall",
    data=DRIFTING,
    quick=1,
    full=len(SETTINGS),
    expects={"predictions within 0.1": at_least(0.9)},
)
def against_the_caller(folder, seed):
    random, settings, cells = np.random.default_rng(seed), SETTINGS[seed - 1], 30
    slots = [(chrom, start) for chrom, length in GRCH38.items() for start in range(MB, length - 6 * MB, 7_400_000)]
    planted = [
        (chrom, start + int(random.integers(100_000)), *settings[at % 3]) for at, (chrom, start) in enumerate(slots)
    ]
    variants = [
        Variant(chrom, start, start + size, status.replace("het", "h1"), random.choice(cells, carriers, replace=False))
        for chrom, start, status, size, carriers in planted
    ]
    experiment = Experiment(GRCH38, cells, variants, reads_per_mb=(250, 250), p=0.4, drift=REAL_DRIFT, seed=seed)
    result = strandline.strandseq(write_simulated(folder / "cells.tsv", experiment), threads=1)
    truth = pd.DataFrame(planted, columns=["chrom", "at", "true", "size", "cells"]).reset_index()
    pairs = truth.merge(result.events.query("filter == 'PASS'"), on="chrom")
    found = truth["index"].isin(pairs["index"][(pairs.start < pairs["at"] + pairs["size"]) & (pairs.end > pairs["at"])])
    close = 0
    for (status, size, carriers), recall in found.groupby([truth["true"], truth["size"], truth.cells]).mean().items():
        for given in ({"total_cells": cells}, {"run": result}):
            power = strandline.strandseq_power(
                statuses=[status], sizes=[size], cells=[carriers], depths=[250], **given
            ).power
            close += abs(power.query("strand_state == 'any'").power.item() - recall) <= 0.1
    return {"predictions within 0.1": (close, 2 * len(settings))}
