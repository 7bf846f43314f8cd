"""From typings to a fit: choose a mode, gather candidate pairs, and search for the highest likelihood."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from strandline.analyses.haplotypes.model.beam import count_pairs, grow
from strandline.analyses.haplotypes.model.candidates import PSEUDO_COPIES, Candidates, Proposals, merged
from strandline.analyses.haplotypes.model.completion import Completer
from strandline.analyses.haplotypes.model.consensus import consensus_phase
from strandline.analyses.haplotypes.model.consensus_pairs import consensus_phasing
from strandline.analyses.haplotypes.model.constraints import distinct_rows
from strandline.analyses.haplotypes.model.em import climb
from strandline.analyses.haplotypes.model.fit import Fit, Mode
from strandline.analyses.haplotypes.model.join import join_windows
from strandline.analyses.haplotypes.model.maximum import beam_width, maximise
from strandline.analyses.haplotypes.model.reporting import reported, with_consensus, with_sampled
from strandline.analyses.haplotypes.model.sampler import sample_phase
from strandline.analyses.haplotypes.model.shortlist import shortlisted
from strandline.analyses.haplotypes.model.typings import Typings
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.errors import InputError, counted, listing

_EXACT_PAIRS = 20_000_000
_EXACT_ALLELES = 300_000_000
_MOST_SAMPLED_LOCI = 16
"""Up to so many, posteriors are the sampler's in every mode: the consensus is calibrated on long runs of SNPs alone."""


def estimate(
    typings: Typings,
    *,
    mode: Mode | Literal["auto"] = "auto",
    width: int = 16,
    overlap: int = 8,
    seed: int = 1,
    permitted: IntArray | None = None,
    search: bool = True,
    consensus: bool = True,
    chromosome_order: Sequence[int] | None = None,
) -> Fit:
    """Estimate haplotype frequencies and phase.

    Parameters
    ----------
    permitted
        Shape (haplotypes, loci), in allele numbers. Only these may occur; the mode is then exact.
    search
        False gives one run of EM, which may stop at a local maximum.
    consensus
        False leaves out the consensus phase of windows mode.
    chromosome_order
        The loci along the chromosome. If it is given, the fit also has a `phasing`.
    """
    _require_windows(width, overlap)
    distinct, row_numbers = informative_rows(typings)
    # Rarity is judged in copies, so weights that are shares of a sample are scaled up to people.
    scale = min(1.0, float(distinct.weights.min()))
    distinct = replace(distinct, weights=distinct.weights / scale)
    used = "exact" if permitted is not None else _chosen_mode(distinct, mode, width)
    phase = None
    if permitted is not None:
        candidates, frequencies = _permitted_candidates(distinct, permitted, row_numbers)
    else:
        candidates, posteriors = _first_candidates(distinct, used, width, overlap)
        if used == "windows" and consensus:
            best = candidates.haplotypes[candidates.pairs[candidates.likeliest(posteriors, 1)]]
            phase = consensus_phase(distinct, best, seed)
            candidates, posteriors = _including(candidates, posteriors, phase[0])
        frequencies = candidates.frequencies(posteriors)
    candidates, solution, found = maximise(distinct, candidates, frequencies, used, seed, search)
    solution = replace(solution, log_likelihood=solution.log_likelihood * scale)
    found = replace(found, chains=tuple(chain * scale for chain in found.chains) or (solution.log_likelihood,))
    fit = reported(candidates, solution, found, used, typings.weights, row_numbers)
    fit = with_consensus(fit, *phase, row_numbers) if phase else fit
    if chromosome_order is None:
        return fit
    if phase and fit.consensus and len(distinct.loci) > _MOST_SAMPLED_LOCI:
        counted = np.array([2 * fit.people * fit.consensus.frequencies, np.zeros(len(fit.frequencies))])
        return replace(fit, phasing=consensus_phasing(distinct, *phase, row_numbers), counted=counted)
    people, maxima = distinct.weights * scale, [solution.frequencies, *([] if found.rival is None else [found.rival])]
    sampled = sample_phase(
        replace(distinct, weights=people),
        replace(candidates, weights=people),
        maxima,
        chromosome_order,
        seed,
        complete=used == "exact",
        permitted=0 if permitted is None else len(permitted),
    )
    return with_sampled(fit, sampled, row_numbers)


def informative_rows(typings: Typings) -> tuple[Typings, IntArray]:
    """The distinct typings that say something, and each row's number among them (-1 if nothing is typed)."""
    typed = np.flatnonzero(typings.typed.any(axis=1))
    if not len(typed):
        raise InputError("Nobody is typed at these loci.", code="nobody-typed", hint="Choose other loci.", field="loci")
    numbers = np.full(len(typings.weights), -1, np.int32)
    distinct, numbers[typed] = distinct_rows(typings.of_rows(typed))
    return distinct, numbers


def exact_is_quick(distinct: Typings) -> bool:
    rows, loci = distinct.observed.shape
    pairs, limit = count_pairs(distinct), max(200_000, 20 * rows)
    return pairs <= 2 * rows or (pairs <= limit and pairs * loci <= 64 * limit)


def unexplained_rows(typings: Typings, permitted: IntArray) -> IntArray:
    """The rows that no two of the permitted haplotypes explain."""
    completer = Completer.of(typings)
    haplotypes = np.array(permitted, np.int16, order="C")
    explained = completer.pairs_within(completer.pool(haplotypes, np.ones(len(haplotypes))), 1).rows
    return np.setdiff1d(np.flatnonzero(typings.typed.any(axis=1)), explained)


def _require_windows(width: int, overlap: int) -> None:
    if not 0 <= overlap < width:
        raise InputError(
            f"Windows of {counted(width, 'locus', 'loci')} cannot overlap by {overlap}.",
            code="overlap-too-large",
            hint=f"Choose an overlap from 0 to {width - 1}, or wider windows.",
            field="overlap",
        )


def _chosen_mode(distinct: Typings, mode: Mode | Literal["auto"], width: int) -> Mode:
    loci = len(distinct.loci)
    if mode == "auto":
        return "exact" if exact_is_quick(distinct) else "beam" if loci <= width else "windows"
    if mode == "exact" and (pairs := count_pairs(distinct)) > (limit := min(_EXACT_PAIRS, _EXACT_ALLELES // loci)):
        amount = f"{pairs:,.0f}" if pairs < 1e12 else "over a trillion"
        raise InputError(
            f"These typings allow {amount} haplotype pairs, and exact mode can hold {limit:,}.",
            code="too-many-pairs",
            hint="Use the mode auto, or choose fewer loci.",
            field="mode",
            choices=["auto", "beam", "windows"],
        )
    return mode


def _first_candidates(distinct: Typings, mode: Mode, width: int, overlap: int) -> tuple[Candidates, FloatArray]:
    if mode == "exact":
        return grow(distinct, stage="Listing haplotype pairs")
    if mode == "beam":
        # In a large sample completion finds nearly every haplotype, and a wide beam only costs memory.
        beam, within = (beam_width(distinct), 1e-9) if len(distinct.weights) < 10_000 else (8, 1e-5)
        return grow(shortlisted(distinct), beam, within=within, stage="Adding loci")
    return join_windows(shortlisted(distinct), width, overlap)


def _including(candidates: Candidates, posteriors: FloatArray, pairs: IntArray) -> tuple[Candidates, FloatArray]:
    """Add one pair to each row, believed as much as all its others together."""
    old = Proposals(candidates.haplotypes, candidates.rows, candidates.pairs, posteriors / 2)
    return merged([old, Proposals.spelled(np.arange(len(pairs)), pairs, np.full(len(pairs), 0.5))], candidates.weights)


def _permitted_candidates(distinct: Typings, permitted: IntArray, numbers: IntArray) -> tuple[Candidates, FloatArray]:
    if len(unexplained := unexplained_rows(distinct, permitted)):
        rows = np.flatnonzero(np.isin(numbers, unexplained)) + 1
        raise InputError(
            f"No two permitted haplotypes explain {counted(len(rows), 'typing')} (number {listing(rows.tolist())}).",
            code="typing-not-permitted",
            hint="Add the haplotypes that these people carry to the list.",
            field="permitted",
        )
    completer = Completer.of(distinct)
    haplotypes = np.unique(np.asarray(permitted, np.int16), axis=0)
    frequencies: FloatArray = np.ones(len(haplotypes))
    most = max(64, 4_000_000 // len(distinct.weights))
    # If some row allows more pairs than are kept, each round chooses them by the last one's frequencies.
    for _ in range(3):
        order = np.argsort(-frequencies, kind="stable")
        haplotypes = haplotypes[order]
        candidates, _ = merged(
            [completer.pairs_within(completer.pool(haplotypes, frequencies[order]), most)], distinct.weights
        )
        frequencies = candidates.frequencies(candidates.normalised(np.ones(len(candidates.pairs))))
        if candidates.sizes.max() < most:
            break
        frequencies = climb(candidates, frequencies).frequencies + PSEUDO_COPIES / candidates.copies
    return candidates, frequencies
