"""Controls of `haplotype-phase`, on 1,000 common SNPs of 503 Europeans."""

from functools import cache

import numpy as np

import strandline
from tests.controls.harness import NOTHING, NUISANCE, PLANTED, at_least, at_most, control
from tests.phased_files import read_phased, switches, write_unphased
from tests.support import real_data

DATA = "Real SNPs of the 1000 Genomes Project"


@cache
def everybody():
    return read_phased(real_data("haplotypes", "eur503_chr20.truth.vcf.gz"))


def sample(seed, people, sites=1_000):
    rng, (chromosomes, positions) = np.random.default_rng(seed), everybody()
    start = rng.integers(len(positions) - sites + 1)
    return rng, chromosomes[rng.choice(503, people, replace=False), :, start : start + sites], positions[start:][:sites]


def unlinked(rng, chromosomes):
    return np.take_along_axis(chromosomes, rng.random(chromosomes[:, :1].shape).argsort(axis=0), axis=0)


def in_blocks(path, sites):
    return {"variants put in a block": (strandline.haplotype_phase(path, threads=1).tables["block_sites"].rows, sites)}


@control("haplotype-phase", NOTHING, "Each SNP shuffled among 15 to 200 people", data=DATA, quick=2, full=20,
         expects={"variants put in a block": at_most(0.01)})  # fmt: skip
def shuffled(folder, seed):
    rng, chromosomes, positions = sample(seed, (200, 15, 50, 100)[seed % 4], 300)
    return in_blocks(write_unphased(folder / "in.vcf", unlinked(rng, chromosomes), positions), 300)


@control("haplotype-phase", NUISANCE, "The same, with 30 inbred lines and a fifth of the calls missing", data=DATA,
         quick=1, full=20, expects={"variants put in a block": at_most(0.01)})  # fmt: skip
def inbred(folder, seed):
    rng, chromosomes, positions = sample(seed, 30, 300)
    lines, missing = unlinked(rng, chromosomes)[:, [0, 0]], rng.random((30, 300)) < 0.2
    return in_blocks(write_unphased(folder / "in.vcf", lines, positions, missing=missing), 300)


@control("haplotype-phase", PLANTED, "The published phase of 200 people, hidden", data=DATA, quick=1, full=10,
         expects={"neighbouring heterozygous SNPs phased as published": at_least(0.98),
                  "block haplotypes within 0.02 of their published frequency": at_least(0.99)})  # fmt: skip
def published_phase(folder, seed):
    _, truth, positions = sample(seed, 200, 600)
    result = strandline.haplotype_phase(write_unphased(folder / "in.vcf", truth, positions), threads=1)
    wrong, junctions = switches(read_phased(result)[0], truth)
    bases, sites = np.array(["A", "G"])[truth.reshape(400, -1)], result.block_sites.groupby("block").position
    near = [
        abs(
            (bases[:, np.isin(positions, sites.get_group(block))] == haplotype.split("~")).all(axis=1).mean()
            - frequency
        )
        <= 0.02
        for block, haplotype, frequency in result.block_haplotypes[["block", "haplotype", "frequency"]].to_numpy()
    ]
    return {
        "neighbouring heterozygous SNPs phased as published": (junctions - wrong, junctions),
        "block haplotypes within 0.02 of their published frequency": (sum(near), len(near)),
    }
