"""Real HLA typings and frequencies, for the controls of this area."""

from functools import cache

import numpy as np
import pandas as pd

from tests.support import real_data

LOCI = ["A", "C", "B", "DRB1", "DQB1"]
TYPINGS = "Real HLA typings of 1000 Genomes Europeans"


@cache
def europeans():
    """Shape (people, 2, loci): the fully typed people's alleles, in no phase."""
    table = pd.read_csv(real_data("haplotypes", "more", "kg_hla_eur_eas.tsv"), sep="\t", dtype=str).dropna()
    columns = [f"{locus}_{side}" for side in (1, 2) for locus in LOCI]
    return table.loc[table.region == "EUR", columns].to_numpy(object).reshape(-1, 2, len(LOCI))


@cache
def frequency_table(*path):
    table = pd.read_csv(real_data("haplotypes", *path), sep="\t")
    haplotypes = table.iloc[:, 0].str.replace(r"\w+\*", "", regex=True).str.split("~", expand=True).to_numpy(object)
    return haplotypes, table.frequency.to_numpy() / table.frequency.sum()


def real_frequencies(seed):
    """In turn those of 2,535 people of all continents, and those of 332 Europeans."""
    tables = [("more", "eur_without_gbr.frequencies.tsv"), ("reference", "kg_hla_5loci.haplomat.tsv.gz")]
    return frequency_table(*tables[seed % 2])


def write_typings(folder, alleles, loci=LOCI, **columns):
    """`alleles` has shape (people, 2, loci)."""
    typed = {f"{locus}_{side + 1}": alleles[:, side, at] for at, locus in enumerate(loci) for side in (0, 1)}
    table = pd.DataFrame({"id": [f"p{number}" for number in range(len(alleles))], **columns, **typed})
    table.to_csv(folder / "typings.tsv", sep="\t", index=False)
    return folder / "typings.tsv"


def children_of(rng, fathers, mothers):
    """One whole chromosome of each parent."""
    sides = [parents[np.arange(len(parents)), rng.integers(2, size=len(parents))] for parents in (fathers, mothers)]
    return np.stack(sides, axis=1)
