"""Small tools that the compiled steps share: numbering rows, keeping the best few, drawing, and flat groups."""

from typing import Any, cast

import numpy as np

from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.kernels import kernel
from strandline.contract.ranges import ranges

Integer = int | np.integer[Any]
"""Kernels pass each other numpy integers of a fixed width: a literal or another width would compile again."""


def number_rows(matrix: IntArray) -> tuple[IntArray, IntArray]:
    """Number the distinct rows in order of appearance. Returns each row's number and each number's first row.

    Hashing takes linear time, and a small part of what `np.unique(axis=0)` does on long haplotypes.
    """
    words = np.ascontiguousarray(matrix).view(np.uint16)
    slots = np.zeros(1 << (3 * len(words) // 2).bit_length(), np.int32)
    numbers, firsts = np.empty(len(words), np.int32), np.empty(len(words), np.int32)
    return numbers, firsts[: _number_rows(words, slots, numbers, firsts)]


def carried_over(values: FloatArray, known: IntArray, wanted: IntArray) -> FloatArray:
    """From a value for each of the distinct rows of `known`, one for each row of `wanted`: 0 for a new one."""
    numbers = number_rows(np.concatenate([known, wanted]))[0][len(known) :]
    return np.append(values, 0.0).take(numbers, mode="clip")


@kernel
def _number_rows(words: IntArray, slots: IntArray, numbers: IntArray, firsts: IntArray) -> int:
    count, mask = 0, len(slots) - 1
    # Digests are sums, which vectorise. They come first, so that the waits for the table's slots can overlap.
    factors, digests = np.empty(words.shape[1], np.uint32), np.empty(len(words), np.uint32)
    state = np.full(1, np.uint64(1))
    for column in range(len(factors)):
        factors[column] = np.uint32(uniform(state) * 2.0**32) | 1
    for row in range(len(words)):
        digest = np.uint64(0)
        for column in range(len(factors)):
            digest += np.uint64(words[row, column]) * np.uint64(factors[column])
        digests[row] = (digest * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)
    for row in range(len(words)):
        slot = digests[row] & mask
        while slots[slot]:
            other = firsts[slots[slot] - 1]
            if digests[other] == digests[row]:
                difference = 0
                for column in range(words.shape[1]):
                    difference |= words[row, column] ^ words[other, column]
                if not difference:
                    break
            slot = (slot + 1) & mask
        if not slots[slot]:
            firsts[count] = row
            count += 1
            slots[slot] = count
        numbers[row] = slots[slot] - 1
    return count


@kernel
def offer(scores: FloatArray, items: IntArray, size: Integer, score: float, item: int) -> Integer:
    """Offer an item to a heap of the `len(scores)` best, whose worst is at 0. Returns the heap's new size."""
    if size < len(scores):
        place = size
        size += 1
        while place and scores[(place - 1) // 2] > score:
            parent = (place - 1) // 2
            scores[place], items[place] = scores[parent], items[parent]
            place = parent
    elif score > scores[0]:
        place = 0
        while 2 * place + 1 < size:
            child = 2 * place + 1
            if child + 1 < size and scores[child + 1] < scores[child]:
                child += 1
            if scores[child] >= score:
                break
            scores[place], items[place] = scores[child], items[child]
            place = child
    else:
        return size
    scores[place], items[place] = score, item
    return size


@kernel(inline=True)
def uniform(state: IntArray) -> float:
    """Draw from [0, 1) with Knuth's 64-bit congruential generator, whose one-number `state` any chunk can own."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return float(np.int64(state[0] >> np.uint64(11)) / 2.0**53)


def totals(numbers: IntArray, values: FloatArray, count: int = 0) -> FloatArray:
    """The sum of the values that have each number, for at least `count` numbers."""
    return cast(FloatArray, np.bincount(numbers, values, count))


def offsets_of(sizes: IntArray) -> IntArray:
    """Where each of consecutive groups starts, and where the last ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def members_of(offsets: IntArray, groups: IntArray) -> tuple[IntArray, IntArray]:
    """The offsets that these groups have when laid end to end, and their members' present positions."""
    sizes = offsets[groups + 1] - offsets[groups]
    return offsets_of(sizes), ranges(offsets[groups], sizes)
