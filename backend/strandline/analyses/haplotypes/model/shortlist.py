"""A first guess at what vague typings hide, so that the beam need not try every allele pair.

Untyped at HLA-B, a person allows over 10,000 pairs there. The beam starts from the few that go with the
person's alleles at nearby loci; completion then opens the full choice again.
"""

from dataclasses import replace

import numpy as np

from strandline.analyses.haplotypes.model.candidates import Candidates
from strandline.analyses.haplotypes.model.em import cycle
from strandline.analyses.haplotypes.model.numbering import members_of
from strandline.analyses.haplotypes.model.typings import Locus, Typings
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.parallel import spans

SHORTLIST = 10
"""The pairs kept of a vague observation; four alleles make as many."""
_REACH = 4


def shortlisted(typings: Typings) -> Typings:
    """The typings with each observation of more than `SHORTLIST` pairs cut to that many, row by row."""
    vague = np.column_stack([np.diff(locus.offsets)[column] > SHORTLIST for locus, column in _columns(typings)])
    for row, blocks in typings.known_phase.items():
        vague[row, np.concatenate([block.loci for block in blocks])] = False
    if not vague.any():
        return typings
    guesses = [_guess(locus, column, typings.weights) for locus, column in _columns(typings)]
    loci, observed = list(typings.loci), typings.observed.copy()
    for column in np.flatnonzero(vague.any(axis=0)).tolist():
        locus, rows = loci[column], np.flatnonzero(vague[:, column])
        pairs = _shortlists(typings, guesses, column, rows)
        observed[rows, column] = len(locus.offsets) - 1 + np.arange(len(rows))
        offsets = np.append(locus.offsets, locus.offsets[-1] + SHORTLIST * np.arange(1, len(rows) + 1))
        loci[column] = replace(locus, pairs=np.concatenate([locus.pairs, pairs], dtype=np.int32), offsets=offsets)
    return replace(typings, loci=tuple(loci), observed=observed)


def _columns(typings: Typings) -> list[tuple[Locus, IntArray]]:
    return list(zip(typings.loci, typings.observed.T, strict=True))


def _guess(locus: Locus, observed: IntArray, weights: FloatArray) -> tuple[FloatArray, IntArray]:
    """One locus's allele frequencies, and each row's likeliest pair; one past the last allele if untyped."""
    alleles = len(locus.alleles)
    people = np.bincount(observed, weights, len(locus.offsets) - 1) * (
        np.arange(len(locus.offsets) - 1) != locus.untyped
    )
    seen, best = np.flatnonzero(people), np.full((len(people), 2), alleles)
    if not len(seen):
        return np.full(alleles, 1 / alleles), best[observed]
    offsets, members = members_of(locus.offsets, seen)
    single = Candidates(np.empty((alleles, 0), np.int16), offsets, locus.pairs[members].astype(np.int32), people[seen])
    frequencies = cycle(single, np.ones(alleles), 5).frequencies
    best[seen] = single.pairs[single.likeliest_under(frequencies, 1)]
    return frequencies, best[observed]


def _shortlists(typings: Typings, guesses: list[tuple[FloatArray, IntArray]], column: int, rows: IntArray) -> IntArray:
    locus, (frequencies, own) = typings.loci[column], guesses[column]
    nearby = [other for other in range(column - _REACH, column + _REACH + 1) if 0 <= other < len(guesses)]
    clues = [(_company(guesses[other], own, typings.weights, frequencies), guesses[other][1]) for other in nearby]
    del clues[nearby.index(column)]
    pairs = np.empty((len(rows), SHORTLIST, 2), np.int32)
    observed = typings.observed[rows, column]
    order = np.argsort(observed, kind="stable")
    for alike in np.split(order, np.flatnonzero(np.diff(observed[order])) + 1):
        for span in spans(len(alike), 1024):
            some = alike[span]
            scores = np.tile(frequencies, (len(some), 1)) * 0.01
            for company, carried in clues:
                scores += company[carried[rows[some]]].sum(axis=1)
            pairs[some] = _best_pairs(locus, int(observed[some[0]]), scores)
    return pairs.reshape(-1, 2)


def _company(
    clue: tuple[FloatArray, IntArray], own: IntArray, weights: FloatArray, frequencies: FloatArray
) -> FloatArray:
    """How strongly each allele of another locus points to each allele here: the squared share of its carriers'."""
    shape = (len(clue[0]) + 1, len(frequencies) + 1)
    cells = clue[1][:, :, None] * shape[1] + own[:, None, :]
    together = np.bincount(cells.ravel(), np.repeat(weights, 4), shape[0] * shape[1]).reshape(shape)[:, :-1]
    together[-1] = 0
    company: FloatArray = (together / (together.sum(axis=1, keepdims=True) + 1)) ** 2
    return company


def _best_pairs(locus: Locus, observation: int, scores: FloatArray) -> IntArray:
    if observation == locus.untyped:
        alleles = np.sort(np.argpartition(-scores, 3, axis=1)[:, :4], axis=1)
        return alleles[:, np.column_stack(np.triu_indices(4))]
    allowed = locus.allowed(observation)
    return allowed[np.argpartition(-scores[:, allowed].prod(axis=2), SHORTLIST, axis=1)[:, :SHORTLIST]]
