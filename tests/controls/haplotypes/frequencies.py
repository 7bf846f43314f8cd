"""Controls of `haplotypes`: its posteriors and intervals must hold as often as they say."""

import numpy as np
import pandas as pd

import strandline
from strandline.analyses.haplotypes.simulate import draw_people
from tests.controls.haplotypes.phase import DATA as SNPS
from tests.controls.haplotypes.phase import sample
from tests.controls.haplotypes.typings import real_frequencies, write_typings
from tests.controls.harness import CONFIDENCE, at_least, between, control

DRAWN = "Simulated from real HLA frequencies"
_BINS = {
    "right among calls of 0.2 to 0.4": (0.2, 0.4, between(0.2, 0.4)),
    "right among calls of 0.4 to 0.6": (0.4, 0.6, between(0.4, 0.6)),
    "right among calls of 0.6 to 0.8": (0.6, 0.8, between(0.6, 0.8)),
    "right among calls of 0.8 to 0.99": (0.8, 0.99, at_least(0.85)),
    "right among calls of 0.99 or more": (0.99, 2, at_least(0.95)),
}
CALIBRATED = {name: bounds for name, (_, _, bounds) in _BINS.items()}


def calls(result, chromosomes):
    """Each person's posterior, and whether the called pair is theirs."""
    called = result.phases.query("status == 'called'")
    truth = [sorted(map("~".join, chromosomes[int(person[1:])])) for person in called.person]
    right = [
        sorted(pair) == own for pair, own in zip(called[["haplotype_1", "haplotype_2"]].to_numpy(), truth, strict=True)
    ]
    return pd.DataFrame({"posterior": called.posterior, "right": right})


def binned(found):
    within = {name: found.right[found.posterior.between(low, high, "left")] for name, (low, high, _) in _BINS.items()}
    return {name: (right.sum(), len(right)) for name, right in within.items()}


@control(
    "haplotypes", CONFIDENCE, "Five loci in 100, 300 or 1,000 people", data=DRAWN, expects=CALIBRATED, quick=2, full=24
)
def posteriors(folder, seed):
    chromosomes = draw_people(np.random.default_rng([seed, 1]), *real_frequencies(seed), (1_000, 300, 100)[seed % 3])
    return binned(calls(strandline.haplotypes(write_typings(folder, chromosomes), threads=1), chromosomes))


@control(
    "haplotypes",
    CONFIDENCE,
    "Five loci in 300 people, with 5% of typings missing and 10% of alleles given as one of two; a quarter in windows",
    data=DRAWN,
    expects=CALIBRATED,
    quick=1,
    full=12,
)
def vague_posteriors(folder, seed):
    rng = np.random.default_rng([seed, 2])
    chromosomes = draw_people(rng, *real_frequencies(seed), 300)
    others = rng.permutation(chromosomes.reshape(-1, 5)).reshape(chromosomes.shape)
    written = np.where(
        (rng.random(others.shape) < 0.1) & (others != chromosomes), chromosomes + "/" + others, chromosomes
    )
    written = np.where(rng.random((300, 1, 5)) < 0.05, "NA", written)
    options = {"mode": "windows", "width": 3, "overlap": 2} if seed % 4 == 1 else {}
    return binned(calls(strandline.haplotypes(write_typings(folder, written), threads=1, **options), chromosomes))


@control("haplotypes", CONFIDENCE, "112 SNPs in 503 people", data=SNPS, expects=CALIBRATED, quick=2, full=10)
def long_posteriors(folder, seed):
    chromosomes = np.array(["A", "G"], dtype=object)[sample(seed, 503, 112)[1]]
    typings = write_typings(folder, np.sort(chromosomes, axis=1), [f"rs{at}" for at in range(112)])
    return binned(calls(strandline.haplotypes(typings, threads=1), chromosomes))


@control(
    "haplotypes",
    CONFIDENCE,
    "The 30 commonest haplotypes, in samples of 200 or 1,000 people",
    data=DRAWN,
    expects={"95% intervals that hold the truth": between(0.93, 0.99)},
    quick=2,
    full=40,
)
def intervals(folder, seed):
    haplotypes, frequencies = real_frequencies(seed)
    chromosomes = draw_people(np.random.default_rng([seed, 3]), haplotypes, frequencies, (200, 1_000)[seed // 2 % 2])
    found = strandline.haplotypes(write_typings(folder, chromosomes), threads=1).frequencies.set_index("haplotype")
    truth = pd.Series(frequencies, list(map("~".join, haplotypes))).nlargest(30)
    found = found.join(truth.rename("truth"), how="inner").dropna(subset="lower")
    return {"95% intervals that hold the truth": (found.truth.between(found.lower, found.upper).sum(), len(found))}
