"""The tables of a `haplotypes` result."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.haplotypes.frequencies.estimated import Estimated
from strandline.analyses.haplotypes.presenting import (
    HAPLOTYPE_COLUMN,
    POPULATION_COLUMN,
    joined_alleles,
    of_population,
    one_row_each,
    with_names,
)
from strandline.contract.arrays import TextArray
from strandline.contract.parallel import spans
from strandline.formats.vcf import ABSENT
from strandline.results.tables import Table

FEWEST_COPIES = 1e-4
_BLOCK_ALLELES = 2_000_000


def frequencies_table(estimates: Sequence[Estimated]) -> Table:
    return Table(
        "frequencies",
        "Frequencies",
        "Each haplotype's estimated frequency, the commonest first.",
        pd.concat(with_names([_frequencies(estimated) for estimated in estimates])),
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
    any_consensus = any(estimated.confidence is not None for estimated in estimates)
    return Table(
        "phases",
        "People's haplotypes",
        "Each person's possible pairs of haplotypes, the called pair first.",
        (block for estimated in estimates for block in _phases(estimated, with_confidence=any_consensus)),
        {
            **POPULATION_COLUMN,
            "person": "The identifier in the genotype file.",
            "haplotype_1": "One of the pair. Which parent gave it is unknown.",
            "haplotype_2": "The other of the pair. Empty for somebody with one chromosome, such as a man on X.",
            "posterior": "The probability that this is the person's pair, judged by everybody else's haplotypes.",
            "status": "“called” for the person's most probable pair, “alternative” or “no data”.",
            "confidence": "For a consensus pair, the product of the confidences in each step of its phase.",
        },
    )


def _phases(estimated: Estimated, *, with_confidence: bool) -> Iterator[pa.Table]:
    phasing, population = estimated.phasing, estimated.population
    sizes = np.diff(phasing.offsets)
    # Somebody with nothing typed has a row without a pair.
    row = np.repeat(np.arange(len(sizes)), np.maximum(sizes, 1))
    first, typed = np.diff(row, prepend=-1) > 0, sizes[row] > 0
    pairs, numbers = np.full((len(row), 2), -1), {"posterior": np.full(len(row), np.nan)}
    pairs[typed], numbers["posterior"][typed] = phasing.pairs, np.minimum(phasing.posteriors, 1)
    pairs[population.haploid[row], 1] = -1
    status = np.where(typed, ~first, 2).astype(np.int8)
    if with_confidence:
        confidence = estimated.confidence
        sure = numbers["posterior"] if confidence is None else np.nanprod(confidence, axis=1, dtype=np.float64)[row]
        numbers["confidence"] = np.where(first & typed, sure, np.nan)

    people, names = (
        pa.array(population.people, pa.string()),
        joined_alleles(population.typings.loci, phasing.haplotypes),
    )
    for at in spans(len(row), _BLOCK_ALLELES // phasing.haplotypes.shape[1]):
        yield pa.table(
            {
                **({} if population.name is None else {"population": pa.repeat(population.name, len(row[at]))}),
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
            "people": estimated.people,
            "people_with_data": estimated.people_with_data,
            "chromosomes": round(2 * estimated.fit.people),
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
            "chromosomes": "Theirs, of which the frequencies are shares. A man has one X.",
            "log_likelihood": ("Log-likelihood", "Natural logarithm, on the scale of haplo.em and PyPop."),
            "mode": "exact, beam or windows.",
            "converged": "Whether the likelihood had stopped rising.",
            "searches": "The log-likelihood at which each independent search ended.",
            "intervals": "Whether the intervals come from the information matrix or the bootstrap.",
        },
    )


def calls_table(estimates: Sequence[Estimated], people: TextArray, alleles: list[list[str]]) -> Table:
    """The called pairs in the genotype file's order, as numbers into `alleles`, which grows to hold them all."""
    place = pd.Index(people, dtype=object)
    numbers = np.full((len(people), len(alleles), 2), -1, dtype=np.int16)
    confidence = np.full((len(people), len(alleles)), np.nan, dtype=np.float32)
    for estimated in estimates:
        own, called = estimated.population.people, estimated.phasing.called
        rows = np.arange(len(own)) if own is people else place.get_indexer(pd.Index(own, dtype=object))
        for at, locus in enumerate(estimated.population.typings.loci):
            alleles[at] += [name for name in locus.alleles if name not in alleles[at]]
            renumbered = np.array([alleles[at].index(name) for name in locus.alleles])
            numbers[rows, at] = np.append(renumbered[estimated.phasing.haplotypes[:, at]], -1)[called]
        numbers[rows[estimated.population.haploid], :, 1] = ABSENT
        if estimated.confidence is not None:
            confidence[rows] = estimated.confidence
    stored = {
        "person": pa.array(people, pa.string()),
        "alleles": pa.FixedSizeListArray.from_arrays(numbers.ravel(), 2 * len(alleles)),
    }
    if any(estimated.confidence is not None for estimated in estimates):
        stored["confidence"] = pa.FixedSizeListArray.from_arrays(confidence.ravel(), len(alleles))
    return Table(
        "calls",
        "Called pairs",
        "Each person's called pair, locus by locus.",
        pa.table(stored),
        {
            "person": "The identifier in the genotype file.",
            "alleles": "Both haplotypes' alleles at each locus in turn, numbered as in details.loci; -1 for no data, "
            "and -2 for a chromosome that the person lacks.",
            "confidence": "At each heterozygous locus, the probability that its phase to the previous one is right.",
        },
        detail=True,
        group_rows=max(1, _BLOCK_ALLELES // (2 * len(alleles))),
    )
