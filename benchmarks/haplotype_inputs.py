"""Large haplotype inputs made from the public ones, and the truth to score them against."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import DATA
from strandline.analyses.haplotypes.simulate import recombined
from strandline.contract.arrays import IntArray, TextArray

TRUTH = DATA / "haplotypes" / "eur503_chr20.truth.vcf.gz"


def read_phase(vcf: Path) -> TextArray:
    """The bases of a phased VCF of SNPs, shape (people, 2, loci)."""
    lines = pd.read_csv(vcf, sep="\t", comment="#", header=None, dtype=str).to_numpy(str)
    letters = np.ascontiguousarray(lines[:, 9:], "U3").view("U1").reshape(len(lines), -1, 3)
    return np.where(letters[:, :, ::2].transpose(1, 2, 0) == "1", lines[:, 4], lines[:, 3])


def switch_error(called: TextArray | IntArray, truth: TextArray | IntArray) -> float:
    """The share of consecutive heterozygous loci whose relative phase is wrong."""
    people, loci = np.nonzero(truth[:, 0] != truth[:, 1])
    same = called[people, 0, loci] == truth[people, 0, loci]
    return float((same[1:] != same[:-1])[people[1:] == people[:-1]].mean())


def write_table(path: Path, chromosomes: TextArray, loci: list[str]) -> Path:
    """Two columns per locus, with each pair of alleles sorted so that no phase shows."""
    first, second = chromosomes[:, 0], chromosomes[:, 1]
    in_order = first <= second
    sides = np.where(in_order, first, second), np.where(in_order, second, first)
    table = {f"{locus}_{side + 1}": sides[side][:, at] for at, locus in enumerate(loci) for side in (0, 1)}
    pd.DataFrame(table).rename("P{}".format).to_csv(path, sep="\t", index_label="id")
    return path


def write_mosaics(path: Path, people: int, loci: int) -> Path:
    """People whose chromosomes are mosaics of the real ones."""
    real, rng = read_phase(TRUTH)[:, :, :loci].reshape(-1, loci), np.random.default_rng(1)
    sources = recombined(rng, np.tile(rng.integers(len(real), size=(people, 2, 1)), loci), np.full(loci, 0.01))
    return write_table(path, real[sources, np.arange(loci)], [f"snp{at}" for at in range(loci)])


def frequency_distance(frequencies: Path, chromosomes: TextArray) -> float:
    """Half the sum of the absolute differences between a result's table and the sample's own frequencies."""
    names = pd.Series(["~".join(row) for row in chromosomes.reshape(-1, chromosomes.shape[2]).tolist()])
    estimated = pd.read_csv(frequencies, sep="\t", index_col="haplotype").frequency
    return float(estimated.sub(names.value_counts(normalize=True), fill_value=0).abs().sum() / 2)
