"""Controls of `strandseq-inversions`, on the long arm of chromosome 17 in 11 RPE-BM510 cells."""

from functools import cache

import numpy as np
import pandas as pd

import strandline
from strandline import InputError
from strandline.contract.inputs import Source
from tests.analyses.strandseq.helpers import MB
from tests.analyses.strandseq.real_cells import first_reads, write_bed_reads
from tests.controls.harness import CONFIDENCE, NOTHING, NUISANCE, PLANTED, at_least, at_most, control
from tests.support import real_data

DATA = "Real reads of 11 RPE-BM510 cells"
# Clear of the translocation on the short arm, the centromere, 17q21.31 and the deletion at 63.3 Mb.
SLOTS = np.r_[48 * MB : 62 * MB : 500_000, 65 * MB : 82 * MB : 500_000]


@cache
def published_states():
    states = pd.read_csv(real_data("strandseq", "bm510_states", "strand_states.txt.gz"), sep="\t")
    return states.query("chrom == 'chr17'")


def with_inversions(folder, seed, sizes, genotypes):
    """The cells' files and the truth. Half of the runs get the published phase of the WC cells."""
    random = np.random.default_rng(seed)
    start, size = SLOTS + random.integers(100_000, size=len(SLOTS)), random.choice(sizes, len(SLOTS))
    truth = pd.DataFrame({"chrom": "chr17", "start": start, "end": start + size})
    truth["true"] = random.choice(genotypes, len(truth))
    last, files = published_states().groupby("cell")["class"].last(), []
    for path in sorted(real_data("strandseq", "bm510_chr17", "bam").glob("*.bam")):
        (position, watson), name = first_reads(path), path.name.partition(".")[0]
        slot = np.maximum(np.searchsorted(start, position, side="right") - 1, 0)
        genotype = np.where((position >= start[slot]) & (position < (start + size)[slot]), truth["true"][slot], "0|0")
        # In a WC cell a read's strand tells its homologue; in the others a coin does.
        on_first = {"WC": watson, "CW": ~watson}.get(last[name], random.random(len(watson)) < 0.5)
        turned = np.isin(genotype, ["1|1", "1|0"]) & on_first | np.isin(genotype, ["1|1", "0|1"]) & ~on_first
        files.append(write_bed_reads(folder / f"{name}.bed", "chr17", position, watson ^ turned))
    return {"cells": files, "states": published_states() if seed % 2 else None, "threads": 1}, truth


def dosage(genotypes):
    return genotypes.str.count("1")


@control(
    "strandseq-inversions",
    NOTHING,
    "Random intervals of 5 to 300 kb, and the search between them",
    data=DATA,
    quick=1,
    full=6,
    expects={"intervals called inverted": at_most(0.005), "megabases with a found inversion": at_most(0.01)},
)
def nothing_inverted(folder, seed):
    inputs, truth = with_inversions(folder, seed, [5000, 20_000, 100_000, 300_000], ["0|0"])
    rows = strandline.strandseq_inversions(**inputs, intervals=truth.iloc[:, :3], discover=True).inversions
    found = rows[(rows.source == "found") & np.isin(rows.start // 500_000 * 500_000, SLOTS)]
    return {
        "intervals called inverted": ((rows.source == "given").sum(), len(truth)),
        "megabases with a found inversion": (len(found), len(SLOTS) // 2),
    }


@control(
    "strandseq-inversions",
    NUISANCE,
    "The cells of two people in one folder, in files that name no sample",
    data=DATA,
    quick=1,
    full=6,
    expects={"runs that go on without a question": at_most(0)},
)
def two_people(folder, seed):
    people = []
    for name, genotypes in (("one", ["0|0"]), ("other", ["0|0"] * 6 + ["1|0", "1|1"])):
        (folder / name).mkdir()
        people.append(with_inversions(folder / name, seed, [100_000], genotypes)[0]["cells"])
    # Each gets half of the cells of every state. Two copies of one library would count once.
    last = published_states().groupby("cell")["class"].last()
    pairs = sorted(zip(*people, strict=True), key=lambda pair: last[pair[0].stem] in ("WC", "CW"))
    mixed = [Source(pair[0].name, pair[at % 2]) for at, pair in enumerate(pairs)]
    try:
        strandline.strandseq_inversions(mixed, threads=1)
    except InputError as error:
        return {"runs that go on without a question": (error.code != "one-person-or-several", 1)}
    return {"runs that go on without a question": (1, 1)}


@control(
    "strandseq-inversions",
    CONFIDENCE,
    "Given inversions of 5 to 100 kb, of every genotype",
    data=DATA,
    quick=1,
    full=6,
    expects={
        "confident genotypes that are right": at_least(0.95),
        "of 50 kb or more that are confident": at_least(0.9),
    },
)
def given_inversions(folder, seed):
    inputs, truth = with_inversions(folder, seed, [5000, 10_000, 20_000, 50_000, 100_000], ["0|0", "1|0", "0|1", "1|1"])
    rows = strandline.strandseq_inversions(**inputs, intervals=truth.iloc[:, :3]).genotypes.merge(truth)
    right = (dosage(rows.genotype) == dosage(rows["true"])) & (
        ~rows.genotype.str.contains("|", regex=False) | (rows.genotype == rows["true"])
    )
    long = rows.confident[rows.end - rows.start >= 50_000]
    return {
        "confident genotypes that are right": (right[rows.confident].sum(), rows.confident.sum()),
        "of 50 kb or more that are confident": (long.sum(), len(long)),
    }


@control(
    "strandseq-inversions",
    PLANTED,
    "Inversions of 100 kb, not given",
    data=DATA,
    quick=1,
    full=6,
    expects={"found, with their number of inverted copies": at_least(0.9)},
)
def found_inversions(folder, seed):
    inputs, truth = with_inversions(folder, seed, [100_000], ["0|0", "0|0", "0|0", "1|0", "0|1", "1|1"])
    truth = truth[truth["true"] != "0|0"]
    pairs = truth.merge(strandline.strandseq_inversions(**inputs).genotypes.query("confident"), on="chrom")
    shared = np.minimum(pairs.end_x, pairs.end_y) - np.maximum(pairs.start_x, pairs.start_y)
    right = (2 * shared >= pairs.end_y - pairs.start_y) & (shared >= 50_000) & (pairs.inverted == dosage(pairs["true"]))
    return {"found, with their number of inverted copies": (pairs.start_x[right].nunique(), len(truth))}
