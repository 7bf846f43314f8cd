"""Where exchanges crowd, several cells have the same two by chance, and they look like an inversion that they share."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy import special

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.coverage import Coverage, Runs
from strandline.analyses.strandseq.model.events import PASS, SINGLE_CELL_INVERSION, Event, spans_of
from strandline.analyses.strandseq.model.likelihood import is_taken
from strandline.analyses.strandseq.model.paths import LONGEST_KNOWN_MB, SAME_END
from strandline.contract.arrays import BoolArray, IntArray

MOST_CELLS_AT_A_HOTSPOT = 0.35
"""A place where more switch is listed as a rearrangement."""
_AT_ONE_SPOT, _FREELY = 0.8, 0.2
_FEWEST_GOING_ON = 0.05
"""A fifth of the share that two exchanges give in diploid cells."""
_REACH, _HOTSPOT_P = 1_000_000, 0.001


def between_exchanges(coverage: Coverage, runs: Runs, switches: IntArray, ground: IntArray) -> BoolArray:
    """Which of the paths' `runs` end at a hotspot, and have both ends in no more cells than chance explains.

    `switches` are the runs that begin with a change of strand alone. `ground` are the states if every short excursion
    is an inversion, so its switches are surely exchanges.
    """
    reach, length = _reach(coverage), (runs.after - runs.first) * coverage.bin_size
    switches = switches[np.abs(st.CLASS_WATSON[runs.value[switches]] - st.CLASS_WATSON[runs.value[switches - 1]]) == 1]
    between = np.intersect1d(switches, switches - 1)
    between = between[(length[between] > _REACH) & (length[between] <= LONGEST_KNOWN_MB * 1e6)]

    steps = np.diff(st.CLASS_WATSON[runs.value], prepend=0)
    onward = runs.take(between[steps[between] == steps[between + 1]])
    between = between[_is_crowded(*_crowd_at_an_end(coverage, runs.take(between), ground, reach), coverage)]

    in_order = switches[np.argsort(runs.first[switches])]
    cell, bin_ = runs.cell[in_order], runs.first[in_order]

    @cache
    def is_chance(first: int, after: int) -> bool:
        near = slice(*np.searchsorted(bin_, [first - reach, after + reach + 1]))
        one, other, both = _cells_at_the_ends(first, after, cell[near], bin_[near], reach)
        # Of two exchanges the second often goes on, as from WW through WC to CC. An inversion always comes back.
        going_on = ((np.abs(onward.first - first) <= reach) & (np.abs(onward.after - after) <= reach)).sum()
        known = going_on >= max(2, _FEWEST_GOING_ON * both) and 2 * both < len(ground)
        return _by_chance(one, other, both, len(ground), at_any_rate=known)

    explained = np.zeros(len(length), dtype=bool)
    explained[between] = [is_chance(runs.first[run], runs.after[run]) for run in between]
    return explained


def ends_at_a_rearrangement(coverage: Coverage, runs: Runs, ground: IntArray) -> BoolArray:
    """Which of these excursions need only one exchange, since many cells switch at one of their ends anyway."""
    crowd, switches = _crowd_at_an_end(coverage, runs, ground, SAME_END)
    of_one = np.abs(st.CLASS_WATSON[runs.value] - st.WATSON_TEMPLATES[ground[runs.cell, runs.first]]) == 1
    return np.asarray(
        of_one & (crowd >= MOST_CELLS_AT_A_HOTSPOT * len(ground)) & _is_crowded(crowd, switches, coverage)
    )


def at_a_hotspot(inversion: Event, coverage: Coverage, cell: IntArray, bin_: IntArray) -> bool:
    """Whether other cells' switches crowd at an end, so that its carriers may just have an exchange at each.

    `cell` and `bin_` are those of all switches.
    """
    # A cell that has another variant here may have the inversion too, and then it switches at both ends.
    carries, free = inversion.carries, ~is_taken(inversion.log_ratio)
    others = (free & ~carries)[cell]
    one, other, both = _cells_at_the_ends(
        inversion.first, inversion.after, cell[others], bin_[others], _reach(coverage)
    )
    fewer, more = np.sort([len(one), len(other)])
    # Where the other cells switch freely at both ends, only most cells as carriers show an inversion.
    at_each = fewer + min(fewer, both)
    if (
        2 * carries.sum() < free.sum()
        and at_each >= _FREELY * (free & ~carries).sum()
        and _is_crowded(at_each, len(bin_), coverage)
    ):
        return True
    return bool(_is_crowded(more, len(bin_), coverage)) and _by_chance(one, other, carries.sum(), len(carries))


def without_echoes(
    events: list[Event], coverage: Coverage, path: IntArray, cell: IntArray, bin_: IntArray, recurrent: BoolArray
) -> list[Event]:
    """Filter the inversions that end where a commoner one or a rearrangement does, if exchanges would explain them.

    A cell switches at that end anyway, so one exchange makes the other. With an exchange at each end of a commoner
    inversion, a cell seems to have another dose of it. The last three arguments are of all switches.
    """
    spans, reach, sites, bins = spans_of(events), _reach(coverage), bin_[recurrent], len(coverage.bins)
    inverted = np.array([event.carries.sum() * event.by_strands_alone for event in events])
    sound = np.array([event.filter == PASS for event in events], dtype=bool)
    at_any_place = (~recurrent).sum() * (2 * SAME_END + 1) / bins

    def is_echo(event: Event, carriers: int) -> bool:
        if not carriers or event.filter != PASS:
            return False
        ends, others = np.array([event.first, event.after]), ~event.carries[cell]
        commoner = sound & (inverted > carriers) & (coverage.stretch[spans[:, 0]] == coverage.stretch[event.first])
        meets = np.abs(spans[commoner, :, None] - ends) <= SAME_END
        at_a_site = (np.abs(sites[:, None] - ends) <= SAME_END).sum(axis=0).max() > carriers
        if not (meets.any() or at_a_site):
            return False
        one, other, _ = _cells_at_the_ends(event.first, event.after, cell[others], bin_[others], reach)
        if (meets[:, 0, 0] & meets[:, 1, 1]).any():
            return _by_chance(one, other, carriers, len(event.posterior))
        if meets.any() and event.after - event.first <= 2 * reach:
            return _may_be_chance(carriers, max(at_any_place, len(one) + len(other)))
        # A long event also gathers cells whose far ends are elsewhere.
        around = path[event.carries][:, (ends[:, None] + np.arange(-SAME_END - 1, SAME_END + 1)).clip(0, bins - 1)]
        return _may_be_chance((np.ptp(around, axis=2) > 0).all(axis=1).sum(), at_any_place)

    return [
        replace(event, filter=SINGLE_CELL_INVERSION) if is_echo(event, carriers) else event
        for event, carriers in zip(events, inverted, strict=True)
    ]


def _may_be_chance(cells: int, expected: float) -> bool:
    return bool(cells == 0 or special.pdtrc(cells - 1, expected) > _HOTSPOT_P)


def _reach(coverage: Coverage) -> int:
    return max(1, _REACH // coverage.bin_size)


def _crowd_at_an_end(coverage: Coverage, runs: Runs, ground: IntArray, reach: int) -> tuple[IntArray, int]:
    """For each run, the switches of `ground` within `reach` bins of its busier end; and their number in all."""
    states = coverage.runs(ground)
    sure, ends = np.sort(states.first[states.continues]), np.column_stack([runs.first, runs.after])
    near = np.searchsorted(sure, ends + reach, side="right") - np.searchsorted(sure, ends - reach)
    return near.max(axis=1), len(sure)


def _is_crowded(near: IntArray, switches: int, coverage: Coverage) -> BoolArray:
    expected = switches * (2 * _reach(coverage) + 1) / len(coverage.bins)
    return np.asarray((near > 0) & (special.pdtrc(np.maximum(near - 1, 0), expected) < _HOTSPOT_P))


def at_one_spot(bins: IntArray, by_chance: float = 0.0) -> bool:
    """Whether switches lie within a bin of one place, as a rearrangement's do. Some may be there `by_chance`."""
    bins = np.sort(bins)
    most = (np.searchsorted(bins, bins + 2, side="right") - np.arange(len(bins))).max(initial=0)
    return bool(most >= _AT_ONE_SPOT * (len(bins) - by_chance))


def _cells_at_the_ends(
    first: int, after: int, cell: IntArray, bin_: IntArray, reach: int
) -> tuple[IntArray, IntArray, int]:
    """For each end, the switches of the cells that switch there alone; and how many cells switch at both."""
    to_first, to_last = np.abs(bin_ - first), np.abs(bin_ - after)
    near = np.minimum(to_first, to_last) <= reach
    sides = near & (to_first <= to_last), near & (to_first > to_last)
    both = np.intersect1d(cell[sides[0]], cell[sides[1]])
    alone = [side & ~np.isin(cell, both) for side in sides]
    one, other = (bin_[side][np.unique(cell[side], return_index=True)[1]] for side in alone)
    return one, other, len(both)


def _by_chance(one: IntArray, other: IntArray, both: int, cells: int, *, at_any_rate: bool = False) -> bool:
    """If the two exchanges are independent, both × neither = only the one × only the other.

    The quieter end is given one switch more, since its rate is not known to be 0. Where most cells switch, an
    inversion with exchanges at its ends fits that too, and is preferred unless exchanges are known `at_any_rate`.
    """
    fewer, more = sorted((one, other), key=len)
    many = MOST_CELLS_AT_A_HOTSPOT * cells
    if not at_any_rate and (both >= many or 2 * len(more) > cells or (len(more) >= many and at_one_spot(more))):
        return False
    neither = max(1, cells - both - len(one) - len(other))
    return _may_be_chance(max(1, both), len(more) * (len(fewer) + 1) / neither)
