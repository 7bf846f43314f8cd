"""Simulated patients, donors and frequencies. Every frequency is made up."""

from pathlib import Path

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.simulate import HLA_ALLELES, draw_people, recombined
from strandline.contract.arrays import IntArray
from strandline.contract.declaration import Example


def write_example(folder: Path) -> Example:
    """Patients and most donors are typed at one field and not at C. `truth.tsv` has the patients' whole typings."""
    rng = np.random.default_rng(21)
    names = [np.array(alleles.split(), dtype=object) for alleles in HLA_ALLELES.values()]
    founders = np.column_stack([rng.integers(len(alleles), size=80) for alleles in names])
    people = recombined(rng, draw_people(rng, founders, 1 / np.arange(2, 82), 3_520), np.array([0, 0.1, 0.01, 0.05]))
    sample, patients, donors = np.split(people, [500, 520])
    written = [
        [f"{locus}*{names[at][allele]}" for at, (locus, allele) in enumerate(zip(HLA_ALLELES, row, strict=True))]
        for row in sample.reshape(-1, 4)
    ]
    counts = pd.Series(map("~".join, written), name="haplotype").value_counts().reset_index()
    counts.assign(frequency=counts["count"] / 1_000).to_csv(folder / "frequencies.tsv", sep="\t", index=False)

    def write(name: str, letter: str, chromosomes: IntArray, vague_share: float) -> Path:
        vague, columns = rng.random(len(chromosomes)) < vague_share, {}
        for at, locus in enumerate(HLA_ALLELES):
            coarse = np.array(["NA" if locus == "C" else allele[:3] + "XX" for allele in names[at]], object)
            for side, alleles in enumerate(np.sort(chromosomes[:, :, at], axis=1).T, 1):
                columns[f"{locus}_{side}"] = np.where(vague, coarse[alleles], names[at][alleles])
        table = pd.DataFrame(columns, [f"{letter}{number:04}" for number in range(1, len(vague) + 1)])
        table.loc[:, (table != "NA").any()].to_csv(folder / name, sep="\t", index_label="id")
        return folder / name

    write("truth.tsv", "P", patients, 0)
    typings = {
        "genotypes": [write("patients.tsv", "P", patients, 1)],
        "donors": [write("donors.tsv", "D", donors, 0.6)],
    }
    return Example({**typings, "frequencies": [folder / "frequencies.tsv"]})
