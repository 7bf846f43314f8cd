"""Each row's candidate haplotype pairs, in flat arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from strandline.analyses.haplotypes.model.numbering import Integer, number_rows, offer, offsets_of
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel
from strandline.contract.parallel import map_chunks, spans

PSEUDO_COPIES = 0.05
"""Added to every haplotype when pairs are ranked for keeping, so that alternatives stay alive."""
_PAIRS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Candidates:
    """Row i has the distinct unordered pairs ``pairs[offsets[i]:offsets[i + 1]]``: at least one."""

    haplotypes: IntArray
    """Shape (haplotypes, loci), int16; distinct."""
    offsets: IntArray
    pairs: IntArray
    """Shape (pairs, 2), int32."""
    weights: FloatArray

    @property
    def copies(self) -> float:
        """Chromosomes in the sample."""
        return 2 * float(self.weights.sum())

    @property
    def sizes(self) -> IntArray:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def rows(self) -> IntArray:
        return np.repeat(np.arange(len(self.weights), dtype=np.int32), self.sizes)

    def without_alleles(self) -> "Candidates":
        """The same likelihood, cheaper to prune."""
        return replace(self, haplotypes=self.haplotypes[:, :0])

    def terms(self, frequencies: FloatArray) -> FloatArray:
        """Each pair's probability under Hardy-Weinberg proportions."""
        terms = np.empty(len(self.pairs))
        _terms(self.pairs, frequencies, terms)
        return terms

    def normalised(self, values: FloatArray) -> FloatArray:
        """One value per pair, scaled so that each row's sum to 1."""
        shares: FloatArray = values / np.repeat(np.add.reduceat(values, self.offsets[:-1]), self.sizes)
        return shares

    def posteriors(self, frequencies: FloatArray) -> FloatArray:
        return self.normalised(self.terms(frequencies))

    def frequencies(self, posteriors: FloatArray) -> FloatArray:
        """The haplotypes' expected shares of all chromosomes."""
        frequencies = np.zeros(len(self.haplotypes))
        _count_copies(self.offsets, self.pairs, self.weights / self.copies, posteriors, frequencies)
        return frequencies

    def marked(self, mark: Callable[["Candidates"], BoolArray]) -> BoolArray:
        """`mark(self)`, for a rule that looks at one row at a time: on the run's threads, and with small arrays."""

        def of_rows(span: slice) -> BoolArray:
            offsets = self.offsets[span.start : span.stop + 1]
            pairs = self.pairs[offsets[0] : offsets[-1]]
            return mark(Candidates(self.haplotypes, offsets - offsets[0], pairs, self.weights[span]))

        if len(self.pairs) <= _PAIRS_AT_ONCE:
            return mark(self)
        rows = len(self.weights)
        return np.concatenate(list(map_chunks(of_rows, spans(rows, 1 + rows * _PAIRS_AT_ONCE // len(self.pairs)))))

    def likeliest(self, scores: FloatArray, most: int, within: float = 0.0) -> BoolArray:
        """Mark each row's `most` best pairs, as far as they score at least `within` times its best."""
        marked = np.zeros(len(scores), np.bool_)
        most = min(most, len(scores))
        _mark_best(self.offsets, scores, within, np.empty(most), np.empty(most, np.int64), marked)
        return marked

    def likeliest_under(self, frequencies: FloatArray, most: int, within: float = 0.0) -> BoolArray:
        """As `likeliest`, by the pairs' probabilities."""
        return self.marked(lambda some: some.likeliest(some.terms(frequencies), most, within))

    def promising(self, frequencies: FloatArray, most: int, within: float = 0.0) -> BoolArray:
        """As `likeliest`, but giving haplotypes that have died out a chance."""
        return self.likeliest_under(frequencies + PSEUDO_COPIES / self.copies, most, within)

    def only(self, marked: BoolArray) -> tuple["Candidates", IntArray]:
        """The marked pairs, and the old numbers of the haplotypes that they hold."""
        offsets, pairs = np.zeros_like(self.offsets), np.empty((np.count_nonzero(marked), 2), np.int32)
        numbers, kept = np.zeros(len(self.haplotypes), np.int32), np.empty(len(self.haplotypes), np.int32)
        kept = kept[: _compact(self.offsets, self.pairs, marked, offsets, pairs, numbers, kept)]
        return Candidates(self.haplotypes.take(kept, axis=0), offsets, pairs, self.weights), kept


@dataclass(frozen=True)
class Proposals:
    """Pairs for some rows, in which haplotypes and pairs may repeat, with a share of belief in each."""

    haplotypes: IntArray
    rows: IntArray
    pairs: IntArray
    shares: FloatArray

    @classmethod
    def spelled(cls, rows: IntArray, alleles: IntArray, shares: FloatArray) -> "Proposals":
        """From `alleles` of shape (pairs, 2, loci)."""
        pairs = np.arange(2 * len(rows), dtype=np.int32).reshape(-1, 2)
        return cls(alleles.reshape(-1, alleles.shape[2]), rows, pairs, shares)


def merged(parts: Sequence[Proposals], weights: FloatArray) -> tuple[Candidates, FloatArray]:
    """The distinct pairs among the proposals, and the sum of the shares in each."""
    haplotypes = np.concatenate([part.haplotypes for part in parts])
    numbers, firsts = number_rows(haplotypes)
    starts = offsets_of(np.array([len(part.haplotypes) for part in parts]))
    proposed = offsets_of(np.sum([np.bincount(part.rows, minlength=len(weights)) for part in parts], axis=0))
    pairs, shares, free = np.empty((proposed[-1], 2), np.int32), np.empty(proposed[-1]), proposed[:-1].copy()
    for start, part in zip(starts, parts, strict=False):
        rows, own = (np.ascontiguousarray(given, np.int32) for given in (part.rows, part.pairs))
        _group_by_row(rows, own, numbers[start:], part.shares, free, pairs, shares)
    offsets = np.zeros_like(proposed)
    _merge_repeats(proposed, pairs, shares, np.zeros(1 << int(2 * np.diff(proposed).max()).bit_length(), int), offsets)
    return Candidates(haplotypes.take(firsts, axis=0), offsets, pairs[: offsets[-1]], weights), shares[: offsets[-1]]


@kernel
def _terms(pairs: IntArray, frequencies: FloatArray, terms: FloatArray) -> None:
    for pair in range(len(pairs)):
        h, k = np.uint32(pairs[pair, 0]), np.uint32(pairs[pair, 1])
        terms[pair] = frequencies[h] * frequencies[k] * (1.0 if h == k else 2.0)


@kernel
def _count_copies(
    offsets: IntArray, pairs: IntArray, weights: FloatArray, posteriors: FloatArray, copies: FloatArray
) -> None:
    for row in range(len(weights)):
        for pair in range(offsets[row], offsets[row + 1]):
            for side in range(2):
                copies[np.uint32(pairs[pair, side])] += posteriors[pair] * weights[row]


@kernel
def _group_by_row(
    rows: IntArray,
    pairs: IntArray,
    numbers: IntArray,
    shares: FloatArray,
    free: IntArray,
    grouped: IntArray,
    grouped_shares: FloatArray,
) -> None:
    """Put each pair, renumbered and with the lower number first, in its row's next `free` place."""
    for pair in range(len(rows)):
        h, k, place = numbers[pairs[pair, 0]], numbers[pairs[pair, 1]], free[rows[pair]]
        grouped[place, 0], grouped[place, 1], grouped_shares[place] = min(h, k), max(h, k), shares[pair]
        free[rows[pair]] += 1


@kernel
def _merge_repeats(proposed: IntArray, pairs: IntArray, shares: FloatArray, slots: IntArray, offsets: IntArray) -> None:
    """Keep each row's first of equal pairs, in place. A slot holds a place + 1; an earlier row's is free."""
    kept, mask = 0, len(slots) - 1
    for row in range(len(proposed) - 1):
        for pair in range(proposed[row], proposed[row + 1]):
            h, k = pairs[pair, 0], pairs[pair, 1]
            slot = (h * 0x9E3779B1 + k * 0x85EBCA6B) >> 12 & mask
            while slots[slot] > offsets[row] and (pairs[slots[slot] - 1, 0] != h or pairs[slots[slot] - 1, 1] != k):
                slot = (slot + 1) & mask
            if slots[slot] > offsets[row]:
                shares[slots[slot] - 1] += shares[pair]
            else:
                pairs[kept, 0], pairs[kept, 1], shares[kept] = h, k, shares[pair]
                kept += 1
                slots[slot] = kept
        offsets[row + 1] = kept


@kernel
def _mark_best(
    offsets: IntArray, scores: FloatArray, within: float, heap: FloatArray, items: IntArray, marked: BoolArray
) -> None:
    for row in range(len(offsets) - 1):
        start, stop = offsets[row], offsets[row + 1]
        best, passing = 0.0, 0
        for pair in range(start, stop):
            best = max(best, scores[pair])
        for pair in range(start, stop):
            marked[pair] = scores[pair] >= best * within
            passing += marked[pair]
        if passing > len(heap):
            size: Integer = np.int64(0)
            for pair in range(start, stop):
                if marked[pair] and (size < len(heap) or scores[pair] > heap[0]):
                    size = offer(heap, items, size, scores[pair], pair)
                marked[pair] = False
            for place in range(size):
                marked[items[place]] = True


@kernel
def _compact(
    offsets: IntArray,
    pairs: IntArray,
    marked: BoolArray,
    new_offsets: IntArray,
    new_pairs: IntArray,
    numbers: IntArray,
    kept: IntArray,
) -> int:
    count = written = 0
    for row in range(len(offsets) - 1):
        for pair in range(offsets[row], offsets[row + 1]):
            if marked[pair]:
                for side in range(2):
                    haplotype = pairs[pair, side]
                    if not numbers[haplotype]:
                        kept[count] = haplotype
                        count += 1
                        numbers[haplotype] = count
                    new_pairs[written, side] = numbers[haplotype] - 1
                written += 1
        new_offsets[row + 1] = written
    return count
