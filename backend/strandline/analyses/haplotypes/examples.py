"""Simulated inputs. Allele names follow HLA's nomenclature, but every frequency is made up."""

from pathlib import Path

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.simulate import draw_people, recombined, snp_founders, unphased
from strandline.contract.arrays import IntArray
from strandline.contract.declaration import Example
from strandline.formats.vcf import GT_FORMAT, vcf_header

_HLA = {
    "A": "01:01 02:01 03:01 11:01 23:01 24:02 26:01 29:02 30:01 68:01",
    "B": "07:02 08:01 13:02 14:02 15:01 18:01 27:05 35:01 40:01 44:02 44:03 51:01 57:01",
    "DRB1": "01:01 03:01 04:01 04:04 07:01 08:01 11:01 13:01 13:02 15:01",
}


def hla_example(folder: Path) -> Example:
    """Three loci in two populations, with 2% of typings failed. `truth.tsv` has the sampled frequencies.

    In `patients.tsv`, each copy of B*08:01 makes the odds of a disease three times as high.
    """
    rng = np.random.default_rng(11)
    names = [np.array([*alleles.split(), ""], dtype=object) for alleles in _HLA.values()]
    founders = np.column_stack([rng.integers(len(alleles) - 1, size=40) for alleles in names])
    shared = 0.88 ** np.arange(len(founders))
    tables, truths, risks = [], [], []
    for population, people in (("Coast", 450), ("Highland", 350)):
        frequencies = shared * rng.lognormal(0, 0.45, len(shared))
        chromosomes = recombined(rng, draw_people(rng, founders, frequencies, people), np.array([0, 0.04, 0.02]))
        typed = unphased(rng, chromosomes, missing_share=0.02)
        table = {"id": [f"{population[0]}{number:03}" for number in range(1, people + 1)], "population": population}
        alleles = {
            f"{locus}_{copy + 1}": names[at][typed[:, copy, at]] for at, locus in enumerate(_HLA) for copy in (0, 1)
        }
        tables.append(pd.DataFrame({**table, **alleles}))
        risks.append((names[1][chromosomes[:, :, 1]] == "08:01").sum(axis=1))
        written = ["~".join(names[at][allele] for at, allele in enumerate(row)) for row in chromosomes.reshape(-1, 3)]
        truth = pd.Series(written, name="haplotype").value_counts(normalize=True).rename("frequency")
        truths.append(truth.reset_index().assign(population=population))
    pd.concat(tables).to_csv(folder / "typings.tsv", sep="\t", index=False)
    pd.concat(truths).to_csv(folder / "truth.tsv", sep="\t", index=False)
    odds = 0.2 * 3.0 ** np.concatenate(risks)
    disease = np.where(rng.random(len(odds)) < odds / (1 + odds), "case", "control")
    pd.concat(tables)[["id"]].assign(disease=disease).to_csv(folder / "patients.tsv", sep="\t", index=False)
    return Example({"genotypes": [folder / "typings.tsv"]})


def snp_example(folder: Path) -> Example:
    """Three blocks of SNPs with recombination hotspots between them."""
    rng = np.random.default_rng(5)
    write_vcf(folder / "snps.vcf", rng, snp_blocks(rng, 300, (9, 6, 9)))
    return Example({"genotypes": [folder / "snps.vcf"]})


def trait_example(folder: Path) -> Example:
    """Each copy of the second commonest haplotype of the middle block adds 0.6 to the response."""
    rng = np.random.default_rng(8)
    chromosomes = snp_blocks(rng, 600, (2, 5, 2))
    people = write_vcf(folder / "snps.vcf", rng, chromosomes)
    middle = chromosomes[:, :, 2:7]
    kinds, copies = np.unique(middle.reshape(-1, 5), axis=0, return_counts=True)
    carried = (middle == kinds[np.argsort(-copies, kind="stable")[1]]).all(axis=2).sum(axis=1)
    age, sex = rng.integers(20, 70, len(people)), rng.choice(["female", "male"], len(people))
    response = 5 + 0.6 * carried - 0.02 * age + 0.3 * (sex == "male") + rng.normal(size=len(people))
    traits = pd.DataFrame({"id": people, "response": response.round(2), "age": age, "sex": sex})
    traits.to_csv(folder / "traits.tsv", sep="\t", index=False)
    inputs = {"genotypes": [folder / "snps.vcf"], "samples": [folder / "traits.tsv"]}
    return Example(inputs, {"trait": "response", "covariates": ["age", "sex"]})


def snp_blocks(rng: np.random.Generator, people: int, sizes: tuple[int, ...]) -> IntArray:
    founders = np.hstack([snp_founders(rng, 7, size) for size in sizes])
    rates = np.full(sum(sizes), 0.01)
    rates[np.cumsum(sizes)[:-1]] = 0.6
    return recombined(rng, draw_people(rng, founders, 0.75 ** np.arange(7), people), rates)


def write_vcf(path: Path, rng: np.random.Generator, chromosomes: IntArray) -> list[str]:
    people = [f"P{number:03}" for number in range(1, len(chromosomes) + 1)]
    typed = np.array(["0", "1", "."])[unphased(rng, chromosomes, missing_share=0.01)]
    positions = 100_000 + np.cumsum(rng.integers(200, 3_000, typed.shape[2]))
    with path.open("w", encoding="utf-8") as out:
        out.write(vcf_header(["1"], [GT_FORMAT], people))
        for at, position in enumerate(positions):
            ref, alt = rng.choice(list("ACGT"), 2, replace=False)
            genotypes = map("/".join, typed[:, :, at])
            print(1, position, f"snp{at + 1}", ref, alt, ".", "PASS", ".", "GT", *genotypes, sep="\t", file=out)
    return people
