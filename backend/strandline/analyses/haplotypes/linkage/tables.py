"""The tables of a `haplotype-linkage` result."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.linkage.hardy_weinberg import HardyWeinberg
from strandline.analyses.haplotypes.linkage.pairs import PairFits, Pairs
from strandline.analyses.haplotypes.model.measures import disequilibrium
from strandline.analyses.haplotypes.presenting import POPULATION_COLUMN, of_population, one_row_each
from strandline.analyses.haplotypes.reading.cohort import Population
from strandline.contract.arrays import IntArray
from strandline.results.tables import Table
from strandline.stats.adjust import q_values

MOST_LISTED_PAIRS = 20_000

_LOCI: dict[str, str | tuple[str, str]] = {
    **POPULATION_COLUMN,
    "locus_a": ("Locus A", "The earlier locus."),
    "locus_b": ("Locus B", "The later locus."),
}
_Q = {"q": ("q", "Benjamini-Hochberg q-value over the population's tests.")}


@dataclass(frozen=True)
class Measured:
    population: Population
    pairs: Pairs
    proportions: list[HardyWeinberg]

    def locus_names(self, numbers: IntArray) -> "pd.Categorical[str]":
        return pd.Categorical.from_codes(numbers, pd.Index([locus.name for locus in self.population.typings.loci]))


def linkage_frame(measured: Measured) -> pd.DataFrame:
    pairs = measured.pairs
    names = ("d_prime", "wn", "r2", "d", "ald_a_given_b", "ald_b_given_a")
    values = np.full((len(pairs.first), len(names)), np.nan)
    for fits in pairs.fits:
        ld = disequilibrium(fits.frequencies)
        biallelic = np.count_nonzero(~np.isnan(ld.d), axis=(1, 2)) == 4
        last = np.max(np.where(np.isnan(ld.d), -1, np.arange(ld.d[0].size).reshape(ld.d[0].shape)), axis=(1, 2))
        r2, d = (np.where(biallelic, v.reshape(len(v), -1)[np.arange(len(v)), last], np.nan) for v in (ld.r2, ld.d))
        values[fits.pairs] = np.column_stack([ld.overall_d_prime, ld.wn, r2, d, ld.a_given_b, ld.b_given_a])
    frame = pd.DataFrame(
        {
            "locus_a": measured.locus_names(pairs.first),
            "locus_b": measured.locus_names(pairs.second),
            **dict(zip(names, values.T, strict=True)),
            "p": pairs.p,
            "q": q_values(pairs.p),
            "test": pairs.test,
            "people": pairs.people.round().astype(np.int64),
            "log_likelihood": pairs.log_likelihood,
            "log_likelihood_independent": pairs.log_likelihood_independent,
        }
    )
    return of_population(frame, measured.population.name)


def linkage_table(frames: Sequence[pd.DataFrame]) -> Table:
    return Table(
        "linkage",
        "Pairs of loci",
        "Linkage disequilibrium between each two loci. It is undefined where a locus has one allele.",
        frames,
        {
            **_LOCI,
            "d_prime": ("D′", "Hedrick's mean of |D′| over pairs of alleles, from 0 to 1."),
            "wn": ("Wn", "Cramér's V of the haplotype frequencies, from 0 to 1. For two SNPs it is |r|."),
            "r2": ("r²", "Squared correlation of the alleles; only for two biallelic loci."),
            "d": ("D", "D between each locus's second allele; only for two biallelic loci."),
            "ald_a_given_b": ("ALD A given B", "How far the allele at B fixes the allele at A, from 0 to 1."),
            "ald_b_given_a": ("ALD B given A", "How far the allele at A fixes the allele at B, from 0 to 1."),
            "p": ("p", "Likelihood-ratio test of no disequilibrium."),
            **_Q,
            "test": "Where p comes from, or “undefined” if a locus has one allele or nobody was typed at both.",
            "people": "People typed at both loci. Those typed at one also count towards the frequencies.",
            "log_likelihood": ("Log-likelihood", "Of the two-locus fit."),
            "log_likelihood_independent": ("Log-likelihood without LD", "The sum of the two single-locus fits."),
        },
    )


def allele_table(measurements: Sequence[Measured]) -> Table:
    return Table(
        "allele_linkage",
        "Pairs of alleles",
        "Linkage disequilibrium between each two alleles of each two loci.",
        (block for measured in measurements for block in _allele_blocks(measured)),
        {
            **_LOCI,
            "allele_a": ("Allele A", "An allele of locus A."),
            "allele_b": ("Allele B", "An allele of locus B."),
            "frequency": "Of the haplotype with both alleles.",
            "expected": "That frequency if the alleles were independent.",
            "d": ("D", "Frequency minus expected."),
            "d_prime": ("D′", "D as a share of the most that the allele frequencies allow, from -1 to 1."),
            "r2": ("r²", "Squared correlation of carrying the two alleles."),
        },
        detail=sum(len(measured.pairs.first) for measured in measurements) > MOST_LISTED_PAIRS,
        group_rows=20_000,
    )


def _allele_blocks(measured: Measured) -> Iterator[pd.DataFrame]:
    loci, pairs = measured.population.typings.loci, measured.pairs
    alleles = np.array([name for locus in loci for name in locus.alleles], dtype=object)
    starts = np.cumsum([0, *(len(locus.alleles) for locus in loci)])
    for fits in pairs.fits or [PairFits(np.zeros(0, dtype=np.int64), np.zeros((0, 2, 2)))]:
        ld = disequilibrium(fits.frequencies)
        at = pair, allele_a, allele_b = np.nonzero(~np.isnan(ld.d))
        a, b = pairs.first[fits.pairs[pair]], pairs.second[fits.pairs[pair]]
        block = {
            "locus_a": measured.locus_names(a),
            "locus_b": measured.locus_names(b),
            "allele_a": alleles[starts[a] + allele_a],
            "allele_b": alleles[starts[b] + allele_b],
            "frequency": fits.frequencies[at].round(12),
            "expected": fits.frequencies[at] - ld.d[at],
            "d": ld.d[at],
            "d_prime": ld.d_prime[at],
            "r2": ld.r2[at],
        }
        yield of_population(pd.DataFrame(block), measured.population.name)


def hardy_weinberg_frame(measured: Measured) -> pd.DataFrame:
    frame = pd.DataFrame(map(asdict, measured.proportions))
    frame = frame.assign(
        locus=[locus.name for locus in measured.population.typings.loci], q=q_values(frame.p.to_numpy())
    )
    ordered = [
        "locus",
        "p",
        "q",
        "test",
        "people",
        "observed_heterozygosity",
        "expected_heterozygosity",
        "chi_square",
        "df",
    ]
    return of_population(frame[ordered].astype({"df": "Int64"}), measured.population.name)


def hardy_weinberg_table(frames: Sequence[pd.DataFrame]) -> Table:
    return Table(
        "hardy_weinberg",
        "Hardy-Weinberg tests",
        "Whether each locus's genotypes are in the proportions that random mating gives.",
        frames,
        {
            **POPULATION_COLUMN,
            "locus": "The locus.",
            "p": ("p", "Small if the genotypes depart from Hardy-Weinberg proportions."),
            **_Q,
            "test": "The test, or why there is none.",
            "people": "People with two chromosomes, of whom both alleles were typed.",
            "observed_heterozygosity": "The share of them with two different alleles.",
            "expected_heterozygosity": "That share under Hardy-Weinberg proportions.",
            "chi_square": ("Chi-square", "With a hidden null allele or ambiguous typings, the test's statistic."),
            "df": ("df", "Its degrees of freedom."),
        },
    )


def populations_table(measurements: Sequence[Measured]) -> Table:
    rows = [{"people": round(measured.population.counts.sum())} for measured in measurements]
    return Table(
        "populations",
        "Populations",
        "The people in each population.",
        one_row_each(rows, [measured.population.name for measured in measurements]),
        {**POPULATION_COLUMN, "people": "People analysed."},
        detail=len(rows) == 1,
    )
