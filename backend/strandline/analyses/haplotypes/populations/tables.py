"""The tables of a `haplotype-populations` result."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.model.diversity.distances import neighbour_joining, principal_coordinates
from strandline.analyses.haplotypes.model.diversity.fst import Differentiation
from strandline.analyses.haplotypes.populations.measures import Survey
from strandline.results.tables import Table
from strandline.stats.adjust import q_values

_COLUMNS: dict[str, str | tuple[str, str]] = {
    "population": "As the sheet or the genotype table names it.",
    "population_a": ("Population A", "One of the two."),
    "population_b": ("Population B", "The other."),
    "people": "With or without a typing.",
    "locus": "The gene or marker.",
    "allele": "As the typings name it.",
    "alleles": "The different alleles seen.",
    "frequency": "The share of typed chromosomes that carry it, with ambiguous typings shared out by likelihood.",
    "lower": ("Lower 95%", "Lower end of the 95% interval, from the copies that are beyond doubt."),
    "upper": ("Upper 95%", "Upper end of the 95% interval, from all copies that could be this allele."),
    "copies": "The expected number of chromosomes that carry it.",
    "chromosomes": "Those typed at the locus.",
    "theta": ("Fst", "Weir and Cockerham's theta. Near 0 it may be negative, by chance."),
    "p": ("p", "The share of shuffles of people between the two populations that reach this Fst."),
    "q": ("q", "The false discovery rate at which this row is a finding."),
    "homozygosity": ("F", "The sum of the squared allele frequencies."),
    "expected": ("Expected F", "Its mean under neutral drift, with as many chromosomes and alleles."),
    "deviate": "F less the expected F, in standard deviations. Below 0, the alleles are more even than expected.",
    "note": "Why there is no test.",
    "heterozygosity": "1 less the sum of squared allele frequencies, as a mean over the loci.",
    "axis_1": "The first principal coordinate of the Fst between populations.",
    "axis_2": "The second.",
}
_LOWER_TAIL = {"p": ("p", "The share of neutral samples with an F as low as this.")}


def population_tables(
    survey: Survey,
    frequencies: pd.DataFrame,
    compared: Mapping[tuple[int, ...], Differentiation],
    neutrality: pd.DataFrame,
) -> tuple[list[Table], dict[str, Any]]:
    """With the details that the figures need."""
    names, loci = np.array(survey.names, object), [locus.name for locus in survey.loci]
    homozygosity = (frequencies.frequency**2).groupby([frequencies.population, frequencies.locus]).sum()
    populations = pd.DataFrame({"population": names, "people": np.bincount(survey.labels)})
    populations["heterozygosity"] = populations.population.map(1 - homozygosity.groupby("population").mean())
    by_locus = pd.DataFrame({"locus": loci, "alleles": [len(locus.alleles) for locus in survey.loci]})
    between, details = [], {"populations": survey.names, "loci": loci}
    if compared:
        pairs = {pair: found for pair, found in compared.items() if len(pair) == 2}
        a, b = np.array(list(pairs)).T
        fst = pd.DataFrame({"population_a": names[a], "population_b": names[b]})
        each = fst.loc[fst.index.repeat(len(loci))].assign(
            locus=loci * len(fst), theta=np.concatenate([found.by_locus for found in pairs.values()])
        )
        fst = fst.assign(theta=[found.theta for found in pairs.values()], p=[found.p for found in pairs.values()])
        between = [
            Table(
                "fst",
                "Fst",
                "Between each two populations, over all loci.",
                fst.assign(q=q_values(fst.p.to_numpy())),
                _COLUMNS,
            ),
            Table("fst_by_locus", "Fst by locus", "Between each two populations, at each locus.", each, _COLUMNS),
        ]
        by_locus["theta"] = compared[tuple(range(len(names)))].by_locus
        if len(names) > 2 and fst.theta.notna().all():
            distances = np.zeros((len(names), len(names)))
            distances[a, b] = distances[b, a] = fst.theta.clip(lower=0)
            coordinates, shares = principal_coordinates(distances)
            populations[["axis_1", "axis_2"]] = coordinates
            parents, lengths = neighbour_joining(distances)
            details |= {"axis_shares": shares.tolist(), "parents": parents.tolist(), "lengths": lengths.tolist()}
    return [
        Table("allele_frequencies", "Allele frequencies", "Of every locus in every population.", frequencies, _COLUMNS),
        *between,
        Table("neutrality", "Neutrality", "The Ewens-Watterson test.", neutrality, _COLUMNS | _LOWER_TAIL),
        Table("populations", "Populations", "Each one's size, diversity and place on the map.", populations, _COLUMNS),
        Table("loci", "Loci", "Each locus, over all populations.", by_locus, _COLUMNS),
    ], details
