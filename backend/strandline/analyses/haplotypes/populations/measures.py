"""From the typings of several populations to the rows of the tables."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from strandline.analyses.haplotypes.model.diversity.alleles import count_genes, drawn_genotypes
from strandline.analyses.haplotypes.model.diversity.fst import Differentiation, differentiation
from strandline.analyses.haplotypes.model.diversity.neutrality import MOST_COPIES, SAMPLES, neutral_homozygosities
from strandline.analyses.haplotypes.model.numbering import totals
from strandline.analyses.haplotypes.model.typings import Locus
from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.parallel import map_chunks
from strandline.stats.adjust import q_values

_FEWEST_COPIES = 0.01
MOST_AMBIGUOUS = 0.1
"""Beyond this share of ambiguous typings, the number of alleles is too uncertain for the test of neutrality."""


@dataclass(frozen=True)
class Survey:
    """One row for each person."""

    loci: tuple[Locus, ...]
    observed: IntArray
    haploid: BoolArray
    labels: IntArray
    names: list[str]

    def ambiguous(self, at: int) -> BoolArray:
        locus, observed = self.loci[at], self.observed[:, at]
        return np.asarray((np.diff(locus.offsets)[observed] > 1) & (observed != locus.untyped))


def allele_frequencies(survey: Survey) -> pd.DataFrame:
    weights, columns = np.where(survey.haploid, 0.5, 1), defaultdict(list)
    for at, locus in enumerate(survey.loci):
        kinds = len(locus.offsets) - 1
        people = totals(survey.labels * kinds + survey.observed[:, at], weights, len(survey.names) * kinds)
        people = people.reshape(-1, kinds) * (np.arange(kinds) != locus.untyped)
        pooled = count_genes(locus, people.sum(axis=0)).frequencies
        for population, own in enumerate(people):
            count, chromosomes = count_genes(locus, own, start=pooled), 2 * own.sum()
            order = np.argsort(-count.frequencies, kind="stable")
            order = order[count.frequencies[order] * chromosomes >= _FEWEST_COPIES]
            values = {
                "population": population,
                "locus": locus.name,
                "allele": np.array(locus.alleles, object)[order],
                "frequency": count.frequencies[order],
                "fewest": count.fewest[order],
                "most": count.most[order],
                "chromosomes": round(chromosomes),
            }
            for name, value in values.items():
                columns[name].append(np.broadcast_to(value, len(order)))
    frame = pd.DataFrame({name: np.concatenate(parts) for name, parts in columns.items()})
    frame = frame.sort_values("population", kind="stable", ignore_index=True)
    # Clopper and Pearson's bounds, each with the ambiguous typings read so as to widen it.
    fewest, most, chromosomes = frame.pop("fewest"), frame.pop("most"), frame.pop("chromosomes")
    return frame.assign(
        population=np.array(survey.names, object)[frame.population],
        lower=np.where(fewest > 0, special.betaincinv(fewest, chromosomes - fewest + 1, 0.025), 0),
        upper=np.where(most < chromosomes, special.betaincinv(most + 1, chromosomes - most, 0.975), 1),
        copies=frame.frequency * chromosomes,
        chromosomes=chromosomes,
    )


def compare(survey: Survey, permutations: int, seed: int) -> dict[tuple[int, ...], Differentiation]:
    """For each two populations, and for all of them together."""

    def of(populations: tuple[int, ...]) -> Differentiation:
        rows, rng = np.flatnonzero(np.isin(survey.labels, populations)), np.random.default_rng([seed, 1, *populations])
        genotypes = [drawn_genotypes(locus, survey.observed[rows, at], rng) for at, locus in enumerate(survey.loci)]
        return differentiation(genotypes, np.searchsorted(populations, survey.labels[rows]), permutations, rng)

    everybody = tuple(range(len(survey.names)))
    comparisons = list(dict.fromkeys([everybody, *combinations(everybody, 2)]))
    return dict(zip(comparisons, map_chunks(of, comparisons, stage="Comparing populations"), strict=True))


def neutrality(survey: Survey, seed: int) -> pd.DataFrame:
    def of(case: tuple[int, int]) -> dict[str, object]:
        population, at = case
        rows, rng = np.flatnonzero(survey.labels == population), np.random.default_rng([seed, 2, *case])
        genotypes = drawn_genotypes(survey.loci[at], survey.observed[rows, at], rng)
        copies = np.append(genotypes[:, 0], genotypes[~survey.haploid[rows], 1])
        counts = np.unique(rng.permutation(copies[copies >= 0])[:MOST_COPIES], return_counts=True)[1]
        observed = np.square(counts / counts.sum()).sum() if len(counts) else np.nan
        row: dict[str, object] = {"population": survey.names[population], "locus": survey.loci[at].name}
        row |= {"chromosomes": counts.sum(), "alleles": len(counts), "homozygosity": observed}
        # SNPs are chosen for being common, which would pass for balancing selection.
        if len(counts) < 3 or counts.sum() < len(counts) + 2:
            return row | {"note": "Not tested: under three alleles, or too few chromosomes."}
        if survey.ambiguous(at)[rows].sum() > MOST_AMBIGUOUS * np.count_nonzero(genotypes[:, 0] >= 0):
            return row | {"note": "Not tested: too many ambiguous typings."}
        neutral = neutral_homozygosities(int(counts.sum()), len(counts), rng)
        p = (np.count_nonzero(neutral <= observed + 1e-12) + 1) / (SAMPLES + 1)
        return row | {"expected": neutral.mean(), "deviate": (observed - neutral.mean()) / neutral.std(), "p": p}

    cases = [(population, at) for population in range(len(survey.names)) for at in range(len(survey.loci))]
    columns = ["population", "locus", "chromosomes", "alleles", "homozygosity", "expected", "deviate", "p", "q", "note"]
    frame = pd.DataFrame(map_chunks(of, cases, stage="Testing neutrality"), columns=columns)
    return frame.assign(q=q_values(frame.p.to_numpy(float)), note=frame.note.astype(object).fillna(""))
