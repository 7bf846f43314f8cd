"""Turn the distinct typings' candidates into a fit for the rows that were given."""

from dataclasses import replace

import numpy as np

from strandline.analyses.haplotypes.model.candidates import Candidates
from strandline.analyses.haplotypes.model.em import Solution
from strandline.analyses.haplotypes.model.fit import Consensus, Fit, Mode, Phasing
from strandline.analyses.haplotypes.model.numbering import carried_over, members_of, number_rows
from strandline.analyses.haplotypes.model.sampler import Sampled
from strandline.analyses.haplotypes.model.search import Search
from strandline.contract.arrays import BoolArray, FloatArray, IntArray

LEAST_LISTED = 1e-5
_LEAST_POSTERIOR = 1e-6
_BOOTSTRAP_PAIRS = 30_000


def reported(
    candidates: Candidates, solution: Solution, search: Search, mode: Mode, weights: FloatArray, row_numbers: IntArray
) -> Fit:
    """`row_numbers` gives each of the user's rows its row among the candidates, or -1."""

    def worth_listing(some: Candidates) -> BoolArray:
        # Counting people, not rows, keeps a haplotype that many are each slightly likely to carry.
        terms = some.terms(solution.frequencies)
        people = some.normalised(terms) * np.repeat(some.weights, some.sizes)
        return (people >= _LEAST_POSTERIOR) | some.likeliest(terms, 1)

    marked = candidates.marked(worth_listing)
    likely, kept = candidates.only(marked)
    frequencies = solution.frequencies[kept] / solution.frequencies[kept].sum()
    order = _commonest_first(likely.haplotypes, frequencies)
    posteriors = likely.posteriors(solution.frequencies[kept])
    by_posterior = np.lexsort((-posteriors, likely.rows))
    pairs = np.sort(np.argsort(order).astype(np.int32)[likely.pairs[by_posterior]], axis=1)
    # An empty group after the last serves the rows with nothing typed.
    groups = np.where(row_numbers < 0, len(likely.weights), row_numbers)
    offsets, members = members_of(np.append(likely.offsets, likely.offsets[-1]), groups)
    return Fit(
        haplotypes=likely.haplotypes[order],
        frequencies=frequencies[order],
        log_likelihood=solution.log_likelihood,
        mode=mode,
        converged=solution.converged,
        weights=weights,
        offsets=offsets,
        pairs=pairs.take(members, axis=0),
        posteriors=posteriors[by_posterior][members],
        chains=search.chains,
        solutions_disagree=search.rival is not None,
        alternatives=_alternatives(candidates, solution.frequencies, marked),
    )


def with_sampled(fit: Fit, sampled: Sampled, row_numbers: IntArray) -> Fit:
    likely = sampled.candidates.likeliest(sampled.posteriors, 1) | (sampled.posteriors >= LEAST_LISTED)
    listed, _ = sampled.candidates.only(likely)
    counted = [carried_over(values, sampled.candidates.haplotypes, fit.haplotypes) for values in sampled[2:]]
    return replace(
        fit,
        phasing=phasing_of(listed, listed.normalised(sampled.posteriors[likely]), row_numbers),
        counted=np.array(counted),
    )


def phasing_of(candidates: Candidates, posteriors: FloatArray, row_numbers: IntArray) -> Phasing:
    """Ties keep their order. `row_numbers` gives each of the user's rows its row among the candidates, or -1."""
    by_posterior = np.argsort(candidates.rows - posteriors / 2, kind="stable")
    groups = np.where(row_numbers < 0, len(candidates.weights), row_numbers)
    offsets, members = members_of(np.append(candidates.offsets, candidates.offsets[-1]), groups)
    members = by_posterior[members]
    return Phasing(candidates.haplotypes, offsets, candidates.pairs.take(members, axis=0), posteriors[members])


def _alternatives(candidates: Candidates, frequencies: FloatArray, likely: BoolArray) -> Candidates | None:
    if len(candidates.weights) > _BOOTSTRAP_PAIRS:
        return None
    marked = likely | candidates.promising(frequencies, 256)
    return candidates.only(marked)[0] if marked.sum() <= _BOOTSTRAP_PAIRS else None


def _commonest_first(haplotypes: IntArray, frequencies: FloatArray) -> IntArray:
    """Ties go by allele sequence, so that rounding noise does not decide the order."""
    spelling = np.ascontiguousarray(haplotypes.astype(">u2")).view(f"S{2 * haplotypes.shape[1]}").ravel()
    by_alleles = np.argsort(spelling)
    return by_alleles[np.argsort(-frequencies[by_alleles].round(10), kind="stable")]


def with_consensus(fit: Fit, alleles: IntArray, confidence: FloatArray, row_numbers: IntArray) -> Fit:
    """Add the distinct typings' consensus pairs, shape (rows, 2, loci)."""
    haplotypes = np.concatenate([fit.haplotypes, alleles.reshape(-1, alleles.shape[2])])
    numbers, firsts = number_rows(haplotypes)
    typed = row_numbers >= 0
    pairs = np.where(typed[:, None], np.sort(numbers[len(fit.haplotypes) :].reshape(-1, 2), axis=1)[row_numbers], -1)
    copies = np.bincount(pairs[typed].ravel(), np.repeat(fit.weights[typed], 2), len(firsts))
    confidence = confidence[row_numbers]
    confidence[~typed] = np.nan
    return replace(
        fit,
        haplotypes=haplotypes[firsts],
        frequencies=np.pad(fit.frequencies, (0, len(firsts) - len(fit.haplotypes))),
        consensus=Consensus(pairs, confidence, copies / copies.sum()),
    )
