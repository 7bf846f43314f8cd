"""Each person's copying panel: the haplotypes that match theirs longest, place by place.

Matches come from the positional Burrows-Wheeler transform (Durbin 2014). As in Beagle (Browning et al. 2018),
a panel member is a mosaic that takes over a new haplotype when its old one has stopped matching.
"""

from typing import NamedTuple

import numpy as np

from strandline.contract.arrays import IntArray
from strandline.contract.kernels import kernel

PANEL = 128
DEPTH = 3
"""The neighbours taken on each side of a haplotype, at each word."""


class Neighbours(NamedTuple):
    columns: IntArray
    """Shape (words, haplotypes)."""
    sources: IntArray
    """The haplotype (2 x row + side) of each entry; a row that stands for many people has several entries."""
    order: IntArray
    """Shape (words, entries): the entries sorted by their words, read backwards from that one."""
    ranks: IntArray
    """Shape (words, haplotypes): where one entry of each haplotype is in `order`."""


def sort_haplotypes(words: IntArray, sources: IntArray) -> Neighbours:
    """Sort the entries at every word. Ties keep the order of `sources`."""
    order, ranks = np.empty((words.shape[1], len(sources)), np.int32), np.empty(words.shape[::-1], np.int32)
    columns = words.T.copy()
    _sort(columns, columns.max(axis=1), sources, order, ranks)
    return Neighbours(columns, sources, order, ranks)


@kernel
def _sort(columns: IntArray, highest: IntArray, sources: IntArray, order: IntArray, ranks: IntArray) -> None:
    for word in range(len(columns)):
        places = np.zeros(highest[word] + 2, np.int64)
        for source in sources:
            places[columns[word, source] + 1] += 1
        for value in range(highest[word]):
            places[value + 1] += places[value]
        for rank in range(len(sources)):
            entry = order[word - 1, rank] if word else rank
            value = columns[word, sources[entry]]
            order[word, places[value]], ranks[word, sources[entry]] = entry, places[value]
            places[value] += 1


@kernel
def fill_panel(neighbours: Neighbours, row: int, slot_of: IntArray, panel: IntArray) -> None:
    """Write a row's panel, shape (words, `PANEL`). `slot_of` is scratch, one per entry, -1 before and after."""
    columns, sources, order, ranks = neighbours
    member, copied, seen = np.zeros(PANEL, np.int64), np.zeros(PANEL, np.uint32), np.zeros(PANEL, np.int32)
    filled = written = hand = 0
    for word in range(len(order)):
        for walk in range(4):  # Up and down from each of the row's two haplotypes.
            rank, wanted = np.int64(ranks[word, 2 * row + walk // 2]), DEPTH
            while wanted:
                rank += 2 * (walk % 2) - 1
                if rank < 0 or rank == len(sources):
                    break
                entry = np.uint32(order[word, np.uint64(rank)])
                if sources[entry] >> 1 == row:
                    continue
                wanted -= 1
                slot = slot_of[entry]
                if slot < 0:
                    if filled < PANEL:
                        slot = filled
                        filled += 1
                    else:
                        # The member longest unseen hands over halfway since. A hand goes round the slots to find it.
                        while seen[hand % PANEL] > hand // PANEL:
                            hand += 1
                        slot = hand % PANEL
                        while written < (seen[slot] + word + 1) // 2:
                            _copy_word(columns, copied, written, panel)
                            written += 1
                        slot_of[member[slot]] = -1
                    member[slot], copied[slot], slot_of[entry] = entry, sources[entry], slot
                seen[np.uint64(slot)] = word
    for slot in range(PANEL):
        copied[slot], slot_of[member[slot % filled]] = copied[slot % filled], -1
    for word in range(written, len(panel)):
        _copy_word(columns, copied, word, panel)


@kernel(inline=True)
def _copy_word(columns: IntArray, copied: IntArray, word: int, panel: IntArray) -> None:
    for slot in range(PANEL):
        panel[word, slot] = columns[word, copied[slot]]
