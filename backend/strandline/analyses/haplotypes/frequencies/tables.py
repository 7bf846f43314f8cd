"""The tables of a `haplotypes` result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.haplotypes.model.fit import Fit, Uncertainty
from strandline.analyses.haplotypes.presenting import (
    HAPLOTYPE_COLUMN,
    POPULATION_COLUMN,
    haplotype_names,
    of_population,
    one_row_each,
)
from strandline.analyses.haplotypes.reading.cohort import Population
from strandline.contract.arrays import IntArray, TextArray
from strandline.contract.parallel import spans
from strandline.results.tables import Table

FEWEST_COPIES = 1e-4
LEAST_POSTERIOR = 1e-5
_BLOCK_ALLELES = 2_000_000


@dataclass(frozen=True)
class Estimated:
    population: Population
    fit: Fit
    uncertainty: Uncertainty

    @cached_property
    def names(self) -> TextArray:
        return haplotype_names(self.population.typings.loci, self.fit.haplotypes)

    @cached_property
    def called(self) -> IntArray:
        """Shape (rows, 2): each row's consensus pair, or else its likeliest; -1 if nothing was typed."""
        fit = self.fit
        if fit.consensus:
            return fit.consensus.pairs
        best = fit.pairs[np.minimum(fit.offsets[:-1], len(fit.pairs) - 1)]
        return np.where(np.diff(fit.offsets)[:, None] > 0, best, -1)


def frequencies_table(estimates: Sequence[Estimated]) -> Table:
    return Table(
        "frequencies",
        "Frequencies",
        "Each haplotype's estimated frequency, the commonest first.",
        pd.concat([_frequencies(estimated) for estimated in estimates]),
        {
            **POPULATION_COLUMN,
            **HAPLOTYPE_COLUMN,
            "frequency": "The maximum-likelihood share of chromosomes that carry it.",
            "standard_error": "Of the frequency, allowing for unknown phase. Empty if it cannot be estimated.",
            "lower": ("Lower 95%", "Lower end of the 95% interval."),
            "upper": ("Upper 95%", "Upper end of the 95% interval."),
            "consensus_frequency": "Counted from the consensus phase; over many loci, nearer the truth.",
            "copies": "Expected number of chromosomes in the sample that carry it.",
            "rank": "1 for the commonest haplotype.",
        },
    )


def _frequencies(estimated: Estimated) -> pd.DataFrame:
    fit, sure = estimated.fit, estimated.uncertainty
    frame = pd.DataFrame(
        {
            "haplotype": estimated.names,
            "frequency": fit.frequencies,
            "standard_error": sure.standard_errors,
            "lower": sure.lower,
            "upper": sure.upper,
            **({"consensus_frequency": fit.consensus.frequencies} if fit.consensus else {}),
            "copies": 2 * fit.people * fit.frequencies,
        }
    )
    frame = frame[(frame.copies >= FEWEST_COPIES) | (frame.get("consensus_frequency", 0) > 0)]
    return of_population(frame.assign(rank=np.arange(1, len(frame) + 1)), estimated.population.name)


def phases_table(estimates: Sequence[Estimated]) -> Table:
    any_consensus = any(estimated.fit.consensus for estimated in estimates)
    return Table(
        "phases",
        "People's haplotypes",
        "Each person's possible pairs of haplotypes, the called pair first.",
        (block for estimated in estimates for block in _phases(estimated, with_confidence=any_consensus)),
        {
            **POPULATION_COLUMN,
            "person": "The identifier in the genotype file.",
            "haplotype_1": "One of the pair. Which parent gave it is unknown.",
            "haplotype_2": "The other of the pair.",
            "posterior": "The probability of this pair, if the estimated frequencies are the true ones.",
            "status": "“called” for the pair that is reported as the person's phase, “alternative” or “no data”.",
            "confidence": "For a consensus pair, the product of the confidences in each step of its phase.",
        },
    )


def _phases(estimated: Estimated, *, with_confidence: bool) -> Iterator[pa.Table]:
    fit, called = estimated.fit, estimated.called
    rows = fit.rows
    is_called = (fit.pairs == np.sort(called, axis=1)[rows]).all(axis=1)
    called_posterior = np.where(called[:, 0] < 0, np.nan, 0)
    called_posterior[rows[is_called]] = fit.posteriors[is_called]
    other = np.flatnonzero(~is_called & (fit.posteriors >= LEAST_POSTERIOR))
    everyone = np.arange(len(called))
    row = np.concatenate([everyone, rows[other]])
    pairs = np.concatenate([called, fit.pairs[other]])
    numbers = {"posterior": np.concatenate([called_posterior, fit.posteriors[other]])}
    status = np.concatenate([np.where(called[:, 0] < 0, 2, 0), np.ones(len(other), dtype=np.int8)])
    if with_confidence:
        sure = np.nanprod(fit.consensus.confidence, axis=1, dtype=np.float64) if fit.consensus else called_posterior
        numbers["confidence"] = np.concatenate([np.where(called[:, 0] < 0, np.nan, sure), np.full(len(other), np.nan)])

    people, names = pa.array(estimated.population.people, pa.string()), pa.array(estimated.names, pa.large_string())
    order = np.argsort(row, kind="stable")
    for span in spans(len(order), _BLOCK_ALLELES // fit.haplotypes.shape[1]):
        at = order[span]
        population = estimated.population.name
        yield pa.table(
            {
                **({} if population is None else {"population": pa.repeat(population, len(at))}),
                "person": people.take(row[at]),
                "haplotype_1": names.take(pa.array(pairs[at, 0], mask=pairs[at, 0] < 0)),
                "haplotype_2": names.take(pa.array(pairs[at, 1], mask=pairs[at, 1] < 0)),
                **{name: pa.array(values[at], from_pandas=True) for name, values in numbers.items()},
                "status": pa.array(["called", "alternative", "no data"]).take(status[at]),
            }
        )


def populations_table(estimates: Sequence[Estimated]) -> Table:
    rows = [
        {
            "people": round(estimated.fit.weights.sum()),
            "people_with_data": round(estimated.fit.people),
            "log_likelihood": estimated.fit.log_likelihood,
            "mode": estimated.fit.mode,
            "converged": estimated.fit.converged,
            "searches": ", ".join(f"{value:.4f}" for value in estimated.fit.chains),
            "intervals": estimated.uncertainty.method,
        }
        for estimated in estimates
    ]
    return Table(
        "populations",
        "Fits",
        "How the estimate was reached in each population.",
        one_row_each(rows, [estimated.population.name for estimated in estimates]),
        {
            **POPULATION_COLUMN,
            "people": "People analysed.",
            "people_with_data": "People with at least one locus typed.",
            "log_likelihood": ("Log-likelihood", "Natural logarithm, on the scale of haplo.em and PyPop."),
            "mode": "exact, beam or windows.",
            "converged": "Whether the likelihood had stopped rising.",
            "searches": "The log-likelihood at which each independent search ended.",
            "intervals": "Whether the intervals come from the information matrix or the bootstrap.",
        },
    )


def calls_table(estimates: Sequence[Estimated], people: TextArray, alleles: list[list[str]]) -> Table:
    """The called pairs in the genotype file's order, as numbers into `alleles`, which grows to hold them all."""
    place, everybody = pd.Index(people, dtype=object), estimates[0].population.people is people
    numbers = np.full((len(people), len(alleles), 2), -1, dtype=np.int16)
    confidence = np.full((len(people), len(alleles)), np.nan, dtype=np.float32)
    for estimated in estimates:
        rows = slice(None) if everybody else place.get_indexer(pd.Index(estimated.population.people, dtype=object))
        for at, locus in enumerate(estimated.population.typings.loci):
            alleles[at] += [name for name in locus.alleles if name not in alleles[at]]
            renumbered = np.array([alleles[at].index(name) for name in locus.alleles])
            numbers[rows, at] = np.append(renumbered[estimated.fit.haplotypes[:, at]], -1)[estimated.called]
        if estimated.fit.consensus:
            confidence[rows] = estimated.fit.consensus.confidence
    stored = {
        "person": pa.array(people, pa.string()),
        "alleles": pa.FixedSizeListArray.from_arrays(numbers.ravel(), 2 * len(alleles)),
    }
    if any(estimated.fit.consensus for estimated in estimates):
        stored["confidence"] = pa.FixedSizeListArray.from_arrays(confidence.ravel(), len(alleles))
    return Table(
        "calls",
        "Called pairs",
        "Each person's called pair, locus by locus.",
        pa.table(stored),
        {
            "person": "The identifier in the genotype file.",
            "alleles": "Both haplotypes' alleles at each locus in turn, numbered as in details.loci; -1 for no data.",
            "confidence": "At each heterozygous locus, the probability that its phase to the previous one is right.",
        },
        detail=True,
        group_rows=max(1, _BLOCK_ALLELES // (2 * len(alleles))),
    )
