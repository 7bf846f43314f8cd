"""Simulated populations. Allele names follow HLA's nomenclature, but every frequency is made up."""

from pathlib import Path

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.simulate import HLA_ALLELES
from strandline.contract.declaration import Example

_REGIONS = (("North coast", "North hills", "North plain"), ("South coast", "South hills"), ("Island",))
_BETWEEN_REGIONS, _WITHIN_REGIONS = 0.05, 0.008
_PEOPLE = 120


def write_example(folder: Path) -> Example:
    """Six populations in three regions, whose frequencies have drifted apart (Balding and Nichols 1995)."""
    rng, columns = np.random.default_rng(4), {}
    for locus, listed in HLA_ALLELES.items():
        alleles, drawn = listed.split(), []
        ancestral = rng.dirichlet(np.full(len(alleles), 2))
        for region in _REGIONS:
            regional = rng.dirichlet(ancestral * (1 / _BETWEEN_REGIONS - 1))
            own = rng.dirichlet(regional * (1 / _WITHIN_REGIONS - 1), len(region))
            drawn += [rng.choice(alleles, (_PEOPLE, 2), p=frequencies) for frequencies in own]
        columns[f"{locus}_1"], columns[f"{locus}_2"] = np.sort(np.concatenate(drawn), axis=1).T
    table = pd.DataFrame(
        {"population": np.repeat([name for region in _REGIONS for name in region], _PEOPLE), **columns}
    )
    table.rename("P{:03}".format).to_csv(folder / "typings.tsv", sep="\t", index_label="id")
    return Example({"genotypes": [folder / "typings.tsv"]})
