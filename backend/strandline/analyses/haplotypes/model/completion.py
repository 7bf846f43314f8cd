"""Completion: offer each row the haplotypes that others carry, each with a partner that explains the rest."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from strandline.analyses.haplotypes.model.candidates import PSEUDO_COPIES, Candidates, Proposals, merged
from strandline.analyses.haplotypes.model.constraints import (
    Allowed,
    Phases,
    allowed_pairs,
    conform,
    known_phases,
    obeys,
    partner,
)
from strandline.analyses.haplotypes.model.em import hopeful
from strandline.analyses.haplotypes.model.numbering import Integer, number_rows, offer, offsets_of
from strandline.analyses.haplotypes.model.typings import Typings
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.kernels import kernel
from strandline.contract.parallel import map_chunks, spans

COMPLEMENTED = 64
"""A row gets new partners for this many of the commonest haplotypes that it allows."""
_CHUNK = 256
_VARIANTS = 4096


class Pool(NamedTuple):
    """Haplotypes, commonest first, with a bit set of the carriers of each allele."""

    haplotypes: IntArray
    frequencies: FloatArray
    first_allele: IntArray
    carriers: IntArray
    """Shape (alleles of all loci, words), int64."""
    admitted: IntArray
    """Shape (observations of all loci, words): the haplotypes whose allele the observation allows."""


@dataclass(frozen=True)
class Completer:
    allowed: Allowed
    phases: Phases
    first_allele: IntArray
    observed_alleles: IntArray
    """The alleles that each observation allows, numbered through all loci, laid end to end."""
    observation_starts: IntArray

    @classmethod
    def of(cls, typings: Typings) -> "Completer":
        allowed = allowed_pairs(typings)
        first_allele = offsets_of(np.array([len(locus.alleles) for locus in typings.loci]))
        alleles = allowed.pairs + np.repeat(first_allele[:-1], [len(locus.pairs) for locus in typings.loci])[:, None]
        observations = np.repeat(np.arange(len(allowed.untyped)), np.diff(allowed.offsets))
        owners, alleles = np.divmod(np.unique(observations[:, None] * first_allele[-1] + alleles), first_allele[-1])
        return cls(allowed, known_phases(typings), first_allele, alleles, offsets_of(np.bincount(owners)))

    @property
    def vague_rows(self) -> int:
        """How many rows allow more than one allele pair at some locus."""
        return int((np.diff(self.allowed.offsets) > 1)[self.allowed.observed].any(axis=1).sum())

    def pool(self, haplotypes: IntArray, frequencies: FloatArray) -> Pool:
        words = -(-len(haplotypes) // 64)
        carriers = np.zeros((self.first_allele[-1], words), np.int64)
        admitted = np.zeros((len(self.allowed.untyped), words), np.int64)
        pool = Pool(haplotypes, frequencies, self.first_allele, carriers, admitted)
        _index(pool, self.observation_starts, self.observed_alleles)
        return pool

    def pairs_within(self, pool: Pool, most: int) -> Proposals:
        """Each row's `most` likeliest pairs of the pool's haplotypes. Their shares are 0."""

        def find(span: slice) -> IntArray:
            found = np.empty(((span.stop - span.start) * most, 3), np.int32)
            return found[: _pairs_within(self.allowed, self.phases, pool, span.start, span.stop, most, found)].copy()

        found = np.concatenate(list(map_chunks(find, spans(len(self.allowed.observed), _CHUNK))))
        return Proposals(pool.haplotypes, found[:, 0], found[:, 1:], np.zeros(len(found)))

    def complements(self, pool: Pool, best: IntArray) -> Proposals:
        """Pool haplotypes with their complements; if there is a choice, the nearest to each side of `best`."""

        def find(span: slice) -> tuple[IntArray, IntArray]:
            found = np.empty(((span.stop - span.start) * 2 * COMPLEMENTED, 2), np.int32)
            others = np.empty((len(found), best.shape[2]), np.int16)
            count = _complements(self.allowed, pool, best, span.start, span.stop, found, others)
            return found[:count].copy(), others[:count].copy()

        in_chunks, others = zip(*map_chunks(find, spans(len(best), _CHUNK)), strict=True)
        found, haplotypes = np.concatenate(in_chunks), np.concatenate([pool.haplotypes, *others])
        rows, shares = found[:, 0].copy(), np.zeros(len(found))
        if len(self.phases.loci):
            alleles = np.stack([pool.haplotypes[found[:, 1]], haplotypes[len(pool.haplotypes) :]], axis=1)
            conform(self.allowed, self.phases, rows, alleles)
            return Proposals.spelled(rows, alleles, shares)
        pairs = np.column_stack([found[:, 1], len(pool.haplotypes) + np.arange(len(found), dtype=np.int32)])
        return Proposals(haplotypes, rows, pairs, shares)

    def complete(
        self, candidates: Candidates, frequencies: FloatArray, *, keep: int, most: int
    ) -> tuple[Candidates, FloatArray]:
        """Each row's `keep` best pairs and the new ones, with frequencies as before (0 for new haplotypes)."""
        limit = 32768 if candidates.haplotypes.shape[1] <= 16 else 4096
        common = np.flatnonzero(frequencies >= min(PSEUDO_COPIES / candidates.copies, frequencies.max()))
        common = common[np.argsort(-frequencies[common], kind="stable")[:limit]]
        pool = self.pool(candidates.haplotypes[common], frequencies[common])
        posteriors = candidates.posteriors(frequencies)
        best = candidates.haplotypes[candidates.pairs[candidates.likeliest(posteriors, 1)]]
        marked = candidates.likeliest_under(hopeful(candidates, frequencies), keep) | (posteriors > 1e-6)
        old, _ = candidates.only(marked)
        parts = [Proposals(old.haplotypes, old.rows, old.pairs, posteriors[marked]), self.complements(pool, best)]
        if self.vague_rows:
            parts.append(self.pairs_within(self._with_variants(pool, PSEUDO_COPIES / candidates.copies), most))
        completed, posteriors = merged(parts, candidates.weights)
        return completed, completed.frequencies(posteriors)

    def _with_variants(self, pool: Pool, frequency: float) -> Pool:
        """A small pool together with all that differs from a member at one locus.

        Under presence and absence, a haplotype may suit several people and be the nearest complement of none.
        """
        members, alleles = len(pool.haplotypes), int(self.first_allele[-1])
        if members * alleles > _VARIANTS:
            return pool
        loci = np.repeat(np.arange(len(self.first_allele) - 1), np.diff(self.first_allele))
        variants = np.repeat(pool.haplotypes[:, None], alleles, axis=1)
        variants[:, np.arange(alleles), loci] = np.arange(alleles) - self.first_allele[loci]
        haplotypes = np.concatenate([pool.haplotypes, *variants])
        haplotypes = haplotypes[number_rows(haplotypes)[1]]
        frequencies = np.append(pool.frequencies, np.full(len(haplotypes) - members, frequency))
        return self.pool(haplotypes, np.minimum.accumulate(frequencies))


@kernel
def _index(pool: Pool, starts: IntArray, alleles: IntArray) -> None:
    for member in range(len(pool.haplotypes)):
        for locus in range(pool.haplotypes.shape[1]):
            pool.carriers[pool.first_allele[locus] + pool.haplotypes[member, locus], member >> 6] |= 1 << (member & 63)
    for observation in range(len(pool.admitted)):
        for place in range(starts[observation], starts[observation + 1]):
            for word in range(pool.admitted.shape[1]):
                pool.admitted[observation, word] |= pool.carriers[alleles[place], word]


@kernel
def _admitted(observed: IntArray, admitted: IntArray, bits: IntArray) -> None:
    """The pool's haplotypes that a row allows at every locus."""
    for word in range(len(bits)):
        bits[word] = -1
    for observation in observed:
        for word in range(len(bits)):
            bits[word] &= admitted[observation, word]


@kernel
def _next_member(bits: IntArray, start: Integer) -> int:
    """The first set bit from `start` on, or -1."""
    for word in range(start >> 6, len(bits)):
        rest = bits[word] & (-1 << (start & 63) if word == start >> 6 else -1)
        if rest:
            place = 0
            for half in (32, 16, 8, 4, 2, 1):
                if not (rest >> place) & ((1 << half) - 1):
                    place += half
            return 64 * word + place
    return -1


@kernel
def _complements(
    allowed: Allowed, pool: Pool, best: IntArray, start: int, stop: int, found: IntArray, others: IntArray
) -> int:
    observed, offsets, pairs, untyped = allowed
    count, bits = 0, np.empty(pool.admitted.shape[1], np.int64)
    for row in range(start, stop):
        _admitted(observed[row], pool.admitted, bits)
        member: Integer = np.int64(-1)
        for _ in range(COMPLEMENTED):
            member = _next_member(bits, member + 1)
            if member < 0:
                break
            differ = False
            for locus in range(observed.shape[1]):
                observation, allele = np.int64(observed[row, locus]), np.int64(pool.haplotypes[member, locus])
                first = offsets[observation]
                for side in range(2):
                    other: Integer = np.int64(best[row, side, locus])
                    if offsets[observation + 1] == first + 1:
                        other = pairs[first, 0] + pairs[first, 1] - allele
                    elif not untyped[observation]:
                        other = partner(offsets, pairs, observation, allele, other)
                    others[count + side, locus] = other
                differ |= others[count, locus] != others[count + 1, locus]
            for _ in range(1 + differ):
                found[count, 0], found[count, 1] = row, member
                count += 1
    return count


@kernel
def _partners(allowed: Allowed, pool: Pool, row: int, member: int, bits: IntArray, choice: IntArray) -> None:
    """Narrow `bits` to the haplotypes that explain a row together with `member`."""
    observed, offsets, pairs, untyped = allowed
    carriers = pool.carriers
    for locus in range(observed.shape[1]):
        observation, allele = observed[row, locus], pool.haplotypes[member, locus]
        if untyped[observation]:
            continue
        for word in range(len(bits)):
            choice[word] = 0
        for pair in range(offsets[observation], offsets[observation + 1]):
            if pairs[pair, 0] == allele or pairs[pair, 1] == allele:
                other = pool.first_allele[locus] + pairs[pair, 0] + pairs[pair, 1] - allele
                for word in range(len(bits)):
                    choice[word] |= carriers[other, word]
        left = 0
        for word in range(len(bits)):
            bits[word] &= choice[word]
            left |= bits[word]
        if not left:
            return


@kernel
def _pairs_within(
    allowed: Allowed, phases: Phases, pool: Pool, start: int, stop: int, most: int, found: IntArray
) -> int:
    count, words, frequencies = 0, pool.admitted.shape[1], pool.frequencies
    bits, others, choice = np.empty(words, np.int64), np.empty(words, np.int64), np.empty(words, np.int64)
    scores, items = np.empty(most), np.empty(most, np.int64)
    for row in range(start, stop):
        _admitted(allowed.observed[row], pool.admitted, bits)
        size: Integer = np.int64(0)
        phased = phases.blocks[row] < phases.blocks[row + 1]
        h = _next_member(bits, np.int64(0))
        while h >= 0 and (size < most or 2 * frequencies[h] ** 2 > scores[0]):
            for word in range(words):
                others[word] = bits[word]
            _partners(allowed, pool, row, h, others, choice)
            k = _next_member(others, h)
            while k >= 0 and (size < most or 2 * frequencies[h] * frequencies[k] > scores[0]):
                if not phased or obeys(phases, row, pool.haplotypes[h], pool.haplotypes[k]):
                    size = offer(scores, items, size, frequencies[h] * frequencies[k] * (1 + (h != k)), h << 32 | k)
                k = _next_member(others, k + 1)
            h = _next_member(bits, h + 1)
        for place in range(size):
            found[count, 0], found[count, 1], found[count, 2] = row, items[place] >> 32, items[place] & 0xFFFFFFFF
            count += 1
    return count
