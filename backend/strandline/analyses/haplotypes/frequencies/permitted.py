"""A user's list of the haplotypes that may exist."""

from collections.abc import Sequence

import numpy as np

from strandline.analyses.haplotypes.inputs import PermittedHaplotypes
from strandline.analyses.haplotypes.model.estimate import unexplained_rows
from strandline.analyses.haplotypes.reading.cohort import Population
from strandline.analyses.haplotypes.reading.genotypes.choice import locus_key
from strandline.contract.arrays import IntArray, TextArray
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.notices import notify
from strandline.formats.tables.table import read_table

_IMPUTE = "To rank a person's pairs by known frequencies, also at loci that were not typed, use haplotype-imputation."


def read_permitted(permitted: PermittedHaplotypes, loci: Sequence[str]) -> TextArray:
    """Shape (haplotypes, loci): allele names."""
    source = permitted.file if permitted.files else permitted.loaded
    table = read_table(source)
    if table.matches("frequency", "freq", "count"):
        message = f"The frequencies in {table.source} were ignored: permitted only says which haplotypes may exist."
        notify("frequencies-ignored", f"{message} {_IMPUTE}", level="warning")
    by_locus = {locus_key(name): column for column, name in enumerate(table.header)}
    if all(locus_key(name) in by_locus for name in loci):
        return table.text([by_locus[locus_key(name)] for name in loci])
    if (column := table.find("haplotype", "haplotypes")) is None:
        table = read_table(source, header=False)
        column = next((column for column in range(len(table.header)) if "~" in table.text(column)[-1]), 0)
    written = table.text(column)
    split = [[allele.strip() for allele in text.split("~")] for text in written]
    for row, alleles in enumerate(split):
        if len(alleles) != len(loci):
            raise table.error(
                f"{clipped(written[row])!r} has {counted(len(alleles), 'allele')}, but the loci are {listing(loci)}.",
                code="bad-permitted",
                row=row,
                hint="Give a column for each locus, or a haplotype column with the alleles joined by ~ in that order. "
                + _IMPUTE,
            )
    return np.array(split, dtype=object).reshape(len(split), len(loci))


def code_permitted(names: TextArray, population: Population) -> IntArray:
    """The permitted haplotypes whose alleles all occur, as allele numbers. They must explain everybody."""
    loci = population.typings.loci
    coded = np.empty(names.shape, dtype=np.int16)
    for at, locus in enumerate(loci):
        numbers = {name: number for number, allele in enumerate(locus.alleles) for name in (allele, *allele.split("/"))}
        coded[:, at] = [numbers.get(name, numbers.get(name.rpartition("*")[2], -1)) for name in names[:, at]]
    usable = (coded >= 0).all(axis=1)
    if not usable.any():
        raise InputError(
            "No permitted haplotype is made of alleles that were typed.",
            code="bad-permitted",
            field="permitted",
            hint=f"Spell the alleles as the genotypes do: {'~'.join(locus.alleles[0] for locus in loci[:20])}. "
            + _IMPUTE,
        )
    if not usable.all():
        unused = listing(map("~".join, names[~usable]), 3)
        notify("permitted-unused", f"The permitted {unused} have alleles that nobody has.", count=int((~usable).sum()))
    permitted = np.unique(coded[usable], axis=0)
    if len(unexplained := unexplained_rows(population.typings, permitted)):
        raise InputError(
            f"No two permitted haplotypes give the genotypes of {listing(population.people[unexplained])}.",
            code="unexplained-typing",
            field="permitted",
            hint="Add the haplotypes that they need to the list, or check their typings.",
        )
    return permitted
