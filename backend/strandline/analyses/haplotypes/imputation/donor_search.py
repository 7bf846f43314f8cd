"""Each patient's best donors. Most of a registry is ruled out by the typings alone, before anybody is imputed."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.imputation.study import ImputationStudy, People
from strandline.analyses.haplotypes.model.registry.matching import chances_alike, expressed, match_probabilities
from strandline.analyses.haplotypes.reading.genotypes.calls import Call, Copy, LocusCalls
from strandline.analyses.haplotypes.reading.known_alleles import UNLISTED, KnownLocus, KnownTypings, is_null
from strandline.contract.arrays import IntArray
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
        self._alleles = [frozenset().union(*map(known.reach, side)) for side in copies]
        self._fits_any = np.array([UNLISTED in alleles or any(map(is_null, alleles)) for alleles in self._alleles])

    def fewest_mismatches(self, patient: Call) -> IntArray:
        """For each donor, the alleles that are surely none of the patient's."""
        possible = frozenset().union(*(self._known.reach(copy) for genotype in patient for copy in genotype))
        foreign = np.array([possible.isdisjoint(alleles) for alleles in self._alleles]) & ~self._fits_any
        foreign &= UNLISTED not in possible
        return np.asarray(foreign[self._sides].sum(axis=1, dtype=np.int8)[self._codes])


class _Candidates(NamedTuple):
    donors: IntArray
    level: int
    """Every other donor surely has more mismatches than this."""


class _Registry:
    def __init__(self, patients: KnownTypings, donors: KnownTypings) -> None:
        self.size = len(donors.calls.people)
        self._shared = [
            (own, _DonorsAtLocus(known, theirs))
            for known, own, theirs in zip(patients.known, patients.loci, donors.loci, strict=True)
            if own and theirs
        ]

    def candidates(self, patient: int, enough: int) -> _Candidates:
        """The donors with no sure mismatch; or with one, two and so on, until they are enough."""
        fewest = np.zeros(self.size, np.int8)
        for own, theirs in self._shared:
            fewest += theirs.fewest_mismatches(own.calls[own.codes[patient]])
        level = int(np.searchsorted(np.bincount(fewest).cumsum(), enough))
        return _Candidates(np.flatnonzero(fewest <= level), level)


def best_matches(study: ImputationStudy, donors: People, wanted: int) -> pd.DataFrame:
    """People stay numbers.

    A vaguely typed donor has no sure mismatch, and may yet be worse than one who has. So a patient's search widens
    until no donor outside it could enter the list.
    """
    registry, lists = _Registry(study.patients.typings, donors.typings), {}
    unsettled = dict.fromkeys(range(len(study.patients.population)), wanted)
    while unsettled:
        searches = {patient: registry.candidates(patient, enough) for patient, enough in unsettled.items()}
        unsettled = {}
        for (patient, search), (best, is_final) in zip(
            searches.items(), _ranked(study, donors, searches, wanted), strict=True
        ):
            lists[patient] = best
            if not is_final and len(search.donors) < registry.size:
                unsettled[patient] = len(search.donors) + 1
    return pd.concat(list(lists.values()), ignore_index=True)


def _ranked(
    study: ImputationStudy, donors: People, searches: dict[int, _Candidates], wanted: int
) -> list[tuple[pd.DataFrame, bool]]:
    """Each patient's best candidates, and whether all of those outrank the donors who were no candidates."""
    patients, chosen = np.array(list(searches)), np.unique(np.concatenate([own.donors for own in searches.values()]))
    imputed, row_of = study.impute([(study.patients, patients), (donors, chosen)], DEPTH)
    # One place more than there are alleles, for the -1 that ends a list of genotypes.
    places = 1 + max(len(locus.numbers) for locus in study.loci)
    null = np.array([np.pad(locus.null(), (0, places - len(locus.numbers))) for locus in study.loci])
    genotypes, probabilities = expressed(imputed.genotypes, null), imputed.probabilities
    alike = chances_alike([locus.alleles() for locus in study.loci])

    def ranked(at: int) -> tuple[pd.DataFrame, bool]:
        own, (candidates, level) = row_of[at], searches[int(patients[at])]
        distinct, place = np.unique(row_of[len(patients) + np.searchsorted(chosen, candidates)], return_inverse=True)
        mismatches, by_locus = match_probabilities(
            genotypes[own], probabilities[own], genotypes[distinct], probabilities[distinct], alike
        )
        # Rounded, so that a negligible chance of a full match does not outrank a sure single mismatch.
        at_most = mismatches.cumsum(axis=1).round(3)[place]
        best = np.lexsort(-at_most.T[::-1])[:wanted]
        mismatches, by_locus = mismatches[place[best]], by_locus[place[best]]
        frame = pd.DataFrame(
            {"person": patients[at], "rank": np.arange(1, len(best) + 1), "donor": candidates[best]}
            | dict(zip(["p_match", "p_one_mismatch", "p_two_mismatches"], mismatches.T, strict=False))
            | {"expected_mismatches": mismatches @ np.arange(mismatches.shape[1])}
            | {f"p_match_{locus}": values for locus, values in zip(study.table.loci, by_locus.T, strict=True)}
        )
        # No donor can be compared with a patient who has no likely genotype.
        return frame, bool(at_most[best[-1], : level + 1].max() > 0 or not probabilities[own].any())

    return list(map_chunks(ranked, range(len(patients)), stage="Matching"))
