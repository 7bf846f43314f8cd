"""The tables of a `haplotype-imputation` result."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from strandline.analyses.haplotypes.imputation.study import ImputationStudy, People
from strandline.analyses.haplotypes.model.numbering import members_of
from strandline.analyses.haplotypes.model.registry.imputing import LEAST_CARRIED, Imputed
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.parallel import spans
from strandline.results.tables import Table

_PERSON = {"person": "The identifier in the genotype file."}
_RANK = {"rank": "1 for the likeliest."}
_UNLISTED = "“unlisted” and names in XX stand for alleles that the table lacks."
_PEOPLE_AT_ONCE = 20_000


def people_frame(study: ImputationStudy, imputed: Imputed, rows: IntArray, ranks: int) -> pd.DataFrame:
    """`rows` gives each person's row of `imputed`."""
    best = imputed.probabilities[rows, 0]
    frame = pd.DataFrame(
        {
            "person": study.patients.cohort.calls.people,
            "probability": np.where(best > 0, best, np.nan),
            "listed_probability": imputed.probabilities[rows, :ranks].sum(axis=1).clip(max=1),
            "beyond_table": imputed.novel[rows],
        }
    )
    if len(study.table.populations) == 1:
        return frame
    likeliest = np.array(study.table.populations, object)[imputed.populations[rows].argmax(axis=1)]
    return frame.assign(likeliest_population=likeliest, population_probability=imputed.populations[rows].max(axis=1))


def imputation_tables(
    study: ImputationStudy, imputed: Imputed, rows: IntArray, people: pd.DataFrame, ranks: int
) -> list[Table]:
    names, loci = pa.array(people.person, pa.string()), study.table.loci
    alleles = [pa.array(list(locus.numbers), pa.string()) for locus in study.loci]

    def ranked(probabilities: FloatArray, lists: IntArray) -> Iterator[tuple[dict[str, object], IntArray]]:
        for span in spans(len(rows), _PEOPLE_AT_ONCE):
            person, rank = np.nonzero(probabilities[rows[span], :ranks])
            at = rows[span][person], rank
            yield {"person": names[span].take(person), "rank": rank + 1, "probability": probabilities[at]}, lists[at]

    def genotypes() -> Iterator[pa.Table]:
        for columns, found in ranked(imputed.probabilities, imputed.genotypes):
            yield pa.table(
                columns
                | {
                    f"{locus}_{side + 1}": alleles[at].take(found[:, side, at])
                    for at, locus in enumerate(loci)
                    for side in (0, 1)
                }
            )

    def pairs() -> Iterator[pa.Table]:
        for columns, found in ranked(imputed.pair_probabilities, imputed.pairs):
            sides = ([known.take(found[:, side, at]) for at, known in enumerate(alleles)] for side in (0, 1))
            yield pa.table(
                columns | {f"haplotype_{n}": pc.binary_join_element_wise(*side, "~") for n, side in enumerate(sides, 1)}
            )

    def carried() -> Iterator[pa.Table]:
        offsets = np.searchsorted(imputed.carried[:, 0], np.arange(len(imputed.novel) + 1))
        every, starts = pa.concat_arrays(alleles), np.cumsum([0, *map(len, alleles)])
        for span in spans(len(rows), _PEOPLE_AT_ONCE):
            own, entries = members_of(offsets, rows[span])
            person = np.repeat(np.arange(len(own) - 1), np.diff(own))
            entries = entries[
                np.lexsort((-imputed.carried_probabilities[entries], imputed.carried[entries, 1], person))
            ]
            _, locus, allele = imputed.carried[entries].T
            yield pa.table(
                {
                    "person": names[span].take(person),
                    "locus": pa.array(loci).take(locus),
                    "allele": every.take(starts[locus] + allele),
                    "probability": imputed.carried_probabilities[entries].round(4),
                }
            )

    sides = {
        f"{locus}_{side}": (f"{locus} {side}", f"An allele of {locus}. {_UNLISTED}")
        for locus in loci
        for side in (1, 2)
    }
    return [
        Table(
            "imputed",
            "Genotypes",
            "Each person's likeliest genotypes, without phase.",
            genotypes(),
            {**_PERSON, **_RANK, "probability": "That every allele is right.", **sides},
        ),
        Table(
            "pairs",
            "Haplotypes",
            "Each person's likeliest pairs of haplotypes.",
            pairs(),
            {
                **_PERSON,
                **_RANK,
                "probability": "That this is the person's pair.",
                "haplotype_1": f"One of the pair: {'~'.join(loci)}.",
                "haplotype_2": "The other of the pair.",
            },
        ),
        Table(
            "alleles",
            "Alleles",
            f"The alleles that each person has with a probability of at least {LEAST_CARRIED:.0%}.",
            carried(),
            {
                **_PERSON,
                "locus": "The gene.",
                "allele": _UNLISTED,
                "probability": "That the person has it, once or twice.",
            },
        ),
        Table(
            "people",
            "People",
            "How sure each person's imputation is.",
            people,
            {
                **_PERSON,
                "probability": "Of the likeliest genotype. Empty if too little was typed.",
                "listed_probability": "Of all the genotypes that are listed for the person.",
                "beyond_table": "The part of the probability that rests on modelled haplotypes, not on listed ones.",
                "likeliest_population": "The one given for the person, or else the one whose frequencies fit best.",
                "population_probability": "Of that population, among the table's.",
            },
        ),
    ]


def matches_table(matches: pd.DataFrame, patients: People, donors: People, loci: Sequence[str]) -> Table:
    return Table(
        "matches",
        "Matches",
        "Each patient's best donors: by the chance of no mismatch, then of at most one, and so on.",
        matches.assign(
            person=patients.cohort.calls.people[matches.person], donor=donors.cohort.calls.people[matches.donor]
        ),
        {
            **_PERSON,
            "rank": "1 for the best donor.",
            "donor": "The identifier in the donors' file.",
            "p_match": ("Full match", f"The probability that all {2 * len(loci)} alleles match."),
            "p_one_mismatch": ("One mismatch", "The probability that exactly one allele differs."),
            "p_two_mismatches": ("Two mismatches", "The probability that exactly two alleles differ."),
            "expected_mismatches": "The mean number of alleles that differ.",
            **{
                f"p_match_{locus}": (f"{locus} match", f"The probability that both alleles of {locus} match.")
                for locus in loci
            },
        },
    )


def coverage_table(curves: pd.DataFrame) -> Table:
    return Table(
        "coverage",
        "Coverage",
        "The share of patients with a full match among a number of donors of their own population.",
        curves,
        {
            "population": "Of the patients and the donors.",
            "donors": "The size of the registry.",
            "coverage": (
                "By the table alone",
                "As if no other haplotype existed. From a small sample, this is too high.",
            ),
            "adjusted_coverage": (
                "Adjusted",
                "Allowing for the haplotypes that the table lacks. This is the one to plan by.",
            ),
        },
    )
