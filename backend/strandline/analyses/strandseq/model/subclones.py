"""Subclones as a tree of nested sets of cells, each set marked by the events that its cells share."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from strandline.analyses.strandseq.model.events import ARM, CLEAR, PASS, Event
from strandline.analyses.strandseq.model.likelihood import best_fraction
from strandline.contract.arrays import BoolArray, FloatArray, IntArray

RESAMPLINGS = 2000
"""A support is then known to about 0.01."""
_FEWEST_CELLS = 3
_SMALLEST_SHARE = 0.03
_SAME_CELLS = 0.6
_NESTED = 0.8
_MOST_DOUBT = 0.15
_LEAST_SUPPORT = 0.5
_MISSEGREGATION_P = 0.01
"""For each kind of change: gains and losses, of arms and of chromosomes."""
_PRIOR_RATE = 0.1
"""Of missegregation, for each chromosome. It is set high, which makes the prior weak."""
_BEYOND_MISSEGREGATION = 0.2
_SOME_LACK = math.log(9)
# No single event may outvote the rest: a cell can have lost it again.
_LOUDEST = 20


@dataclass(frozen=True)
class Subclones:
    """Subclone 0 is the root: the cells with no subclonal marker. Parents come before their children."""

    of_cell: IntArray
    parents: list[int]
    markers: list[list[int]]
    support: list[float]
    """The share of resamplings of the events that give it again; NaN for the root."""


def worth_alone(markers: Sequence[Event], events: Sequence[Event], chromosomes: int) -> FloatArray:
    """Each marker's vote for a subclone that has no other, from 0 to 1. `events` are all of the sample's.

    Unrelated cells seldom share breakpoints, but they can each have lost the same chromosome or arm. So such a marker
    must be in more cells than the sample's missegregation would put it in by chance.
    """
    carriers = defaultdict(list)
    for event in events:
        if event.extent and event.filter == PASS:
            carriers[event.extent, event.gained].append(int(event.carries.sum()))

    def worth(marker: Event) -> float:
        places, carries = chromosomes * (2 if marker.extent == ARM else 1), marker.carries
        by_chance = carries.sum() <= most_by_chance(carriers[marker.extent, marker.gained], places, len(carries))
        return 0.0 if by_chance else min(1.0, marker.fraction / _BEYOND_MISSEGREGATION)

    return np.array([worth(marker) if marker.extent else 1.0 for marker in markers])


def most_by_chance(carriers: Sequence[int], places: int, cells: int) -> int:
    """The most `carriers` of one kind of change that chance explains. The other `places` have none.

    Counts are tested from the lowest up, so that clones do not hide one another. Each is tested against the negative
    binomial that those below it predict: a Poisson count whose mean has an exponential prior.
    """
    counts = np.sort(np.pad(carriers, (max(1, places - len(carriers) + 1), 0)))
    shape, rate = 1 + counts.cumsum()[:-1], 1 / (_PRIOR_RATE * cells) + np.arange(len(counts) - 1)
    tail = special.nbdtrc(counts[1:] - 1, shape, rate / (rate + 1))
    return int(counts[np.append(places * tail < _MISSEGREGATION_P, True).argmax()])


def find_subclones(
    log_ratios: FloatArray, fractions: FloatArray, alone: FloatArray, poor: BoolArray, seed: int
) -> Subclones:
    """`log_ratios` has shape (events, cells), with the strongest event first, and `alone` is each one's `worth_alone`.
    `poor` cells are wavy or damaged."""
    cells, priors = log_ratios.shape[1], special.logit(fractions)
    fewest, log_ratios = max(_FEWEST_CELLS, _SMALLEST_SHARE * cells), log_ratios.clip(-_LOUDEST, _LOUDEST)
    groups = []
    for events in _travelling_together(log_ratios, priors, fewest):
        posterior = special.expit(log_ratios[events].sum(axis=0) + priors[events[0]])
        if np.minimum(posterior, 1 - posterior).sum() <= _MOST_DOUBT * posterior.sum():
            groups.append((posterior > 0.5, events))
    weights = np.array([alone[events[0]] if len(events) == 1 else 1 for _, events in groups])
    supported = zip(groups, _support(groups, log_ratios, priors, weights, seed), strict=True)

    tree = Subclones(np.zeros(cells, dtype=np.int64), [-1], [[]], [np.nan])
    for (members, events), support in sorted(supported, key=lambda entry: -entry[0][0].sum()):
        parent = int(np.bincount(tree.of_cell[members], minlength=1).argmax())
        in_parent, has_a_sibling = tree.of_cell == parent, parent in tree.parents
        inside = members & in_parent
        stands_apart = has_a_sibling or _some_lack(log_ratios[events].sum(axis=0)[in_parent], poor[in_parent], fewest)
        if support >= _LEAST_SUPPORT and stands_apart and inside.sum() >= max(fewest, _NESTED * members.sum()):
            tree.of_cell[inside] = len(tree.parents)
            tree.parents.append(parent)
            tree.markers.append(events)
            tree.support.append(support)
    return tree


def _some_lack(log_ratio: FloatArray, poor: BoolArray, fewest: float) -> bool:
    """Whether `fewest` cells lack the markers. Among many carriers a few seem to by chance, and poor ones often do."""
    others = np.sort(np.where(poor, np.minimum(0, log_ratio + _LOUDEST), log_ratio))[math.ceil(fewest) - 1 :]
    return len(others) > 0 and best_fraction(-others, np.zeros(len(others)))[1] >= _SOME_LACK


def _travelling_together(log_ratios: FloatArray, priors: FloatArray, fewest: float) -> list[list[int]]:
    """Events with mostly the same carriers, unless enough cells for a subclone clearly have one without the other.

    Cells can lose one event again each on their own. So an event that is left alone may differ in more of them. But
    they do not lose several together: those that have it and lack a whole bundle are the bundle's ancestors.
    """
    carriers, has, lacks = log_ratios + priors[:, None] > 0, log_ratios > CLEAR, log_ratios < -CLEAR

    def join(groups: list[list[int]], events: list[int], tolerated: float) -> list[list[int]]:
        for event in events:
            leaders = [group[0] for group in groups]
            in_both = (carriers[leaders] & carriers[event]).sum(axis=1)
            in_either = (carriers[leaders] | carriers[event]).sum(axis=1)
            apart = np.maximum((lacks[leaders] & has[event]).sum(axis=1), (has[leaders] & lacks[event]).sum(axis=1))
            alike = in_both / in_either * (apart < np.maximum(fewest, tolerated * in_either))
            for at in np.flatnonzero(alike >= _SAME_CELLS):
                alike[at] *= len(groups[at]) == 1 or (lacks[groups[at]].all(axis=0) & has[event]).sum() < fewest
            if len(alike) and alike.max() >= _SAME_CELLS:
                groups[alike.argmax()].append(event)
            else:
                groups.append([event])
        return groups

    strict = join([], np.flatnonzero((carriers.sum(axis=1) >= fewest) & (~carriers).any(axis=1)).tolist(), 0)
    alone = [group[0] for group in strict if len(group) == 1]
    return join([group for group in strict if len(group) > 1], alone, 1 - _NESTED)


def _support(
    groups: list[tuple[BoolArray, list[int]]],
    log_ratios: FloatArray,
    priors: FloatArray,
    weights: FloatArray,
    seed: int,
) -> list[float]:
    """Felsenstein's (1985) bootstrap. A group returns if its drawn events mark about the same cells, and no group
    that cuts across it has drawn more, by the groups' `weights`."""
    if not groups:
        return []
    events = len(log_ratios)
    drawn = np.random.default_rng(seed).multinomial(events, np.full(events, 1 / events), RESAMPLINGS)
    members = np.array([cells for cells, _ in groups], dtype=float)
    votes = weights * np.column_stack([drawn[:, markers].sum(axis=1) for _, markers in groups])
    shared, sizes = members @ members.T, members.sum(axis=1)
    nested_share = shared / np.minimum.outer(sizes, sizes)
    support = []
    for number, (cells, markers) in enumerate(groups):
        rivals = (nested_share[number] > 1 - _NESTED) & (nested_share[number] < _NESTED)
        # One cell can have got an event on its own, and the group is about the same without it.
        rivals &= (shared[number] > 1) | (sizes[number] - 1 < _NESTED * sizes[number])
        again = drawn[:, markers] @ log_ratios[markers] + priors[markers[0]] > 0
        same = (again & cells).sum(axis=1) >= _NESTED * (again | cells).sum(axis=1)
        leads = (votes[:, number] > 0) & (votes[:, number] >= votes[:, rivals].max(axis=1, initial=0))
        support.append(float((same & leads).mean()))
    return support
