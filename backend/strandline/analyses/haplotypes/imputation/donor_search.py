"""Each patient's best donors. Most of a registry is ruled out by the typings alone, before anybody is imputed."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.model.registry.imputing import Imputed
from strandline.analyses.haplotypes.model.registry.matching import expressed, match_probabilities
from strandline.analyses.haplotypes.reading.genotypes.calls import Call, Copy, LocusCalls
from strandline.analyses.haplotypes.reading.known_alleles import KnownLocus, KnownTypings, is_null
from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.parallel import map_chunks

DEPTH = 100
"""The genotypes of each patient and donor that are compared."""


class _DonorsAtLocus:
    def __init__(self, known: KnownLocus, donors: LocusCalls) -> None:
        self._known, self._codes = known, donors.codes
        copies: dict[tuple[Copy, ...], int] = {}
        # Whichever of a call's genotypes is true, its first allele is among the first ones, and its second likewise.
        sides = [[copies.setdefault(side, len(copies)) for side in zip(*call, strict=True)] for call in donors.calls]
        self._sides = np.array(sides)
        self._alleles = [frozenset().union(*map(known.meant, side)) for side in copies]
        self._may_be_null = np.array([any(map(is_null, alleles)) for alleles in self._alleles])

    def fewest_mismatches(self, patient: Call) -> IntArray:
        """For each donor, the alleles that are surely none of the patient's."""
        possible = frozenset().union(*(self._known.meant(copy) for genotype in patient for copy in genotype))
        foreign = np.array([possible.isdisjoint(alleles) for alleles in self._alleles]) & ~self._may_be_null
        return np.asarray(foreign[self._sides].sum(axis=1, dtype=np.int8)[self._codes])


def candidates(patients: KnownTypings, donors: KnownTypings, wanted: int) -> Iterator[IntArray]:
    """For each patient, the donors with no sure mismatch; or with one, two and so on, until they are enough."""
    shared = [
        (own, _DonorsAtLocus(known, theirs))
        for known, own, theirs in zip(patients.known, patients.loci, donors.loci, strict=True)
        if own and theirs
    ]
    for patient in range(len(patients.calls.people)):
        fewest = np.zeros(len(donors.calls.people), np.int8)
        for own, theirs in shared:
            fewest += theirs.fewest_mismatches(own.calls[own.codes[patient]])
        yield np.flatnonzero(fewest <= np.searchsorted(np.bincount(fewest).cumsum(), wanted))


def best_matches(
    imputed: Imputed, searches: list[tuple[int, IntArray, IntArray]], null: BoolArray, loci: list[str], wanted: int
) -> pd.DataFrame:
    """Each search is a patient's row of `imputed`, the candidate donors, and their rows. People stay numbers."""
    genotypes = expressed(imputed.genotypes, null)

    def ranked(patient: int) -> pd.DataFrame:
        own, donors, rows = searches[patient]
        distinct, place = np.unique(rows, return_inverse=True)
        mismatches, by_locus = match_probabilities(
            genotypes[own], imputed.probabilities[own], genotypes[distinct], imputed.probabilities[distinct]
        )
        # Rounded, so that a negligible chance of a full match does not outrank a sure single mismatch.
        at_most = mismatches.cumsum(axis=1).round(3)[place]
        best = np.lexsort(-at_most.T[::-1])[:wanted]
        chances = dict(zip(["p_match", "p_one_mismatch", "p_two_mismatches"], mismatches[place[best]].T, strict=False))
        expected = mismatches[place[best]] @ np.arange(mismatches.shape[1])
        each = {f"p_match_{locus}": values for locus, values in zip(loci, by_locus[place[best]].T, strict=True)}
        return pd.DataFrame(
            {"person": patient, "rank": np.arange(1, len(best) + 1), "donor": donors[best]}
            | chances
            | {"expected_mismatches": expected}
            | each
        )

    return pd.concat(map_chunks(ranked, range(len(searches)), stage="Matching"), ignore_index=True)
