"""Real HLA typings of ten populations, and imputation scored against them."""

from functools import cache

import numpy as np
import pandas as pd

from tests.support import real_data

LOCI = ("A", "C", "B", "DRB1", "DQB1")
COLUMNS = [f"{locus}_{side}" for locus in LOCI for side in (1, 2)]


def more(name):
    return real_data("haplotypes", "more", name)


@cache
def typed_in_full():
    return pd.read_csv(more("kg_hla_eur_eas.tsv"), sep="\t", dtype=str, index_col="id").dropna()


def saved(folder, name, people):
    people.to_csv(folder / name, sep="\t", index_label="id")
    return folder / name


def at_one_field(people, loci=("A", "B", "DRB1")):
    return people[[f"{locus}_{side}" for locus in loci for side in (1, 2)]].map(
        lambda name: name.partition(":")[0] + ":XX"
    )


def alleles_shared(one, other):
    """Of ten, row by row."""
    a, b = (np.asarray(people[COLUMNS], str).reshape(-1, 5, 2) for people in (one, other))
    return np.maximum((a == b).sum(axis=2), (a == b[:, :, ::-1]).sum(axis=2)).sum(axis=1)


def alleles_right(imputed):
    return alleles_shared(imputed, typed_in_full().loc[imputed.person])
