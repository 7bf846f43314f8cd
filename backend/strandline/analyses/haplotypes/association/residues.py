"""Tests of amino-acid positions: alleles that share a residue are tested together."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.association.comparison import NO_TERM, UNKNOWN_TERM, Carried, Comparison, Joint
from strandline.analyses.haplotypes.reading.hla_names import MHC_ORDER, gene_of, is_hla
from strandline.analyses.haplotypes.reading.hla_proteins import DELETED, UNKNOWN, Proteins
from strandline.contract.errors import listing
from strandline.contract.notices import notify
from strandline.contract.parallel import map_chunks

_POSITION_COLUMNS = {
    "locus": str,
    "position": int,
    "residues": str,
    "statistic": float,
    "df": int,
    "p": float,
    "test": str,
}


def residue_tests(
    comparison: Comparison, proteins: Proteins, order: Sequence[int]
) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    """A row for each position at which people differ, and one for each residue there. None without any alignment."""
    positions, effects, unaligned, aligned = [], [], [], False
    for at in order:
        locus = comparison.typings.loci[at]
        found = proteins.residues(locus.name, locus.alleles)
        if found is None and (gene_of(locus.name) in MHC_ORDER or any(map(is_hla, locus.alleles))):
            unaligned.append(locus.name)
        if found is None or (carried := comparison.at([at])) is None:
            continue
        aligned, fit = True, carried.fit
        present = 2 * fit.people * fit.frequencies >= 0.5
        letters, absent = found[1][fit.haplotypes[:, 0]], fit.haplotypes[:, 0] == locus.null
        if lacking := [
            locus.alleles[allele] for allele in fit.haplotypes[(letters == UNKNOWN).all(axis=1) & present & ~absent, 0]
        ]:
            message = (
                f"The alignment has no protein for {listing(lacking)} at {locus.name}; their carriers were left out"
            )
            notify("no-protein", f"{message} of the tests of its positions.", count=len(lacking), level="warning")
        # Neighbouring positions often divide the alleles alike, and are then one test.
        divisions: dict[bytes, list[tuple[int, list[str]]]] = {}
        for position, column in zip(found[0].tolist(), letters.T, strict=True):
            residues = list(pd.unique(column[present & ~absent & (column != UNKNOWN)]))
            if len(residues) > 1:
                terms = pd.Index(residues).get_indexer(pd.Index(column))
                terms = np.where(absent, NO_TERM, np.where(terms < 0, UNKNOWN_TERM, terms)).astype(np.int64)
                names = ["deletion" if residue == DELETED else residue for residue in residues]
                divisions.setdefault(terms.tobytes(), []).append((position, names))

        def test(division: bytes, carried: Carried = carried) -> tuple[Joint, pd.DataFrame]:
            terms = np.frombuffer(division, np.int64)
            return carried.classes(terms), carried.each(terms, effects=True)

        tests = map_chunks(test, list(divisions), stage=f"Testing the positions of {locus.name}")
        own = [
            (*member, *tested) for members, tested in zip(divisions.values(), tests, strict=True) for member in members
        ]
        for position, names, joint, each in sorted(own, key=lambda row: row[0]):
            positions.append((locus.name, position, ", ".join(names), joint.statistic, joint.df, joint.p, joint.test))
            if len(each):
                effects.append(
                    pd.concat(
                        [pd.DataFrame({"locus": locus.name, "position": position, "residue": names}), each], axis=1
                    )
                )
    if unaligned:
        notify(
            "no-alignment",
            f"Amino acids were not tested at {listing(unaligned, 12)}. That needs the gene's alignment, such as "
            "A_prot.txt, among hla-tables, and one gene to a locus: give DRB3, DRB4 and DRB5 columns of their own.",
            count=len(unaligned),
            level="warning" if proteins.any_given else "info",
        )
    if not aligned:
        return None
    table = pd.DataFrame(positions, columns=list(_POSITION_COLUMNS)).astype(_POSITION_COLUMNS)
    return table, pd.concat(effects, ignore_index=True) if effects else table[["locus", "position", "p"]].iloc[:0]
