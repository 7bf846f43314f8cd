"""Which groups `voyages` compares."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from strandline.analyses.distributions.inputs import PairOptions
from strandline.analyses.distributions.model.ragged import group_numbers
from strandline.analyses.distributions.reading.psi_groups import CellGroups
from strandline.analyses.distributions.reading.psi_matrix import PsiMatrix
from strandline.analyses.distributions.survey.design import design_of
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.notices import notify
from strandline.inputs.study_design import StudyDesign

MOST_COMPARISONS = 2000
_BETWEEN = re.compile(r"->|→|[:>]|\s+(?:vs\.?|to)\s+", re.IGNORECASE)


@dataclass(frozen=True)
class Comparisons:
    members: dict[str, IntArray]
    """The groups to describe. Against the rest, these include the complement of each."""
    pairs: list[tuple[int, int]]


def plan_comparisons(grouping: CellGroups, asked: PairOptions, min_cells: int) -> Comparisons:
    members, order, compare, pairs = grouping.members, asked.order, asked.compare, asked.pairs
    if len(members) < 2:
        raise _needs_groups(grouping)
    if pairs:
        if order or compare != "consecutive":
            message = "The pairs option names every comparison, so it cannot be combined with order or compare."
            raise InputError(message, code="bad-parameter", field="pairs", hint="Give one or the other.")
        named = list(dict.fromkeys(_pair(text, list(members)) for text in _rejoined(pairs, list(members))))
        return _plan(members, list(dict.fromkeys(group for pair in named for group in pair)), named)
    groups = _given_order(order, list(members)) if order else default_order(grouping, min_cells)
    if len(groups) < (1 if compare == "rest" else 2):
        raise InputError(
            "A voyage needs two groups, but the order names one." if order else
            f"A voyage needs two groups of at least {min_cells} cells, but there "
            f"are {listing(f'{len(held):,} in {group}' for group, held in members.items())}.",
            code="too-few-groups",
            field="order" if order else "min_cells",
            hint="Name at least two." if order else "Voyages compare distributions over many single cells.",
        )  # fmt: skip
    if compare == "rest":
        return _against_rest(members, groups)
    if not order and compare == "consecutive":
        notify("group-order", f"Compared the groups in the order {listing(groups, 12)}; the order option changes it.")
    return _plan(members, groups, list(pairwise(groups) if compare == "consecutive" else combinations(groups, 2)))


def planned_design(matrix: PsiMatrix, plan: Comparisons, adjust_for: Sequence[str] | None) -> StudyDesign:
    """The design of the groups that are compared. The others take no part."""
    compared = group_numbers(list(plan.members.values()), len(matrix.cells)) >= 0
    groups = group_numbers(list(matrix.grouping.members.values()), len(matrix.cells))
    codes = np.where(compared, groups, -1)[matrix.grouping.samples.sources].astype(np.int64)
    earlier = matrix.compared_earlier
    return design_of(matrix, codes, adjust_for, [matrix.grouping.column, earlier.group_column if earlier else None])


def default_order(grouping: CellGroups, min_cells: int) -> list[str]:
    """A group too small for any waypoint would cut the chain between its neighbours."""
    if small := [group for group, held in grouping.members.items() if len(held) < min_cells]:
        message = f"Did not compare {listing(small)}, with fewer than {min_cells} cells."
        notify("group-too-small", message, count=len(small), level="warning")
    return [group for group in grouping.members if group not in small]


def _needs_groups(grouping: CellGroups) -> InputError:
    if grouping.column is not None:
        message = f"A voyage needs two groups, but all cells are in {clipped(next(iter(grouping.members)))!r}."
    else:
        message = "A voyage leads from one group of cells to another, but nothing gives the cells' groups."
    can_choose = len(grouping.columns) > (grouping.column is not None)
    choose = f"Name one of {listing(grouping.columns)} with the group-by option, or give" if can_choose else "Give"
    return InputError(
        message,
        code="no-groups",
        field="group_by" if can_choose else "groups",
        choices=grouping.columns if can_choose else (),
        hint=f"{choose} a table with each cell's name and group as the groups input.",
    )


def _plan(members: dict[str, IntArray], groups: list[str], pairs: list[tuple[str, str]]) -> Comparisons:
    if len(pairs) > MOST_COMPARISONS:
        raise InputError(
            f"That makes {counted(len(pairs), 'comparison')}, but the limit is {MOST_COMPARISONS:,}.",
            code="too-many-groups",
            field="compare",
            hint="Compare each group with the rest, or name fewer in the order option.",
        )
    place = {group: at for at, group in enumerate(groups)}
    return Comparisons(
        {group: members[group] for group in groups}, [(place[one], place[other]) for one, other in pairs]
    )


def _against_rest(members: dict[str, IntArray], groups: list[str]) -> Comparisons:
    every, pairs = dict(members), []
    for group in groups:
        name = f"not {group}"
        while name in every:
            name += "′"
        every[name] = np.concatenate([held for other, held in members.items() if other != group])
        pairs.append((name, group))
    return _plan(every, [*groups, *(name for name, _ in pairs)], pairs)


def _key(name: str) -> str:
    return "".join(name.casefold().split())


def _find(name: str, known: Sequence[str]) -> str | None:
    alike = [group for group in known if _key(group) == _key(name)]
    return name.strip() if name.strip() in known else alike[0] if len(alike) == 1 else None


def _rejoined(items: Sequence[str], known: Sequence[str]) -> list[str]:
    """A list typed with commas also splits at the comma in a name such as "T cell, naive"."""
    joints = [pair for group in known for pair in pairwise(map(_key, group.split(",")))]
    whole: list[str] = []
    for item in items:
        split = whole and any(_key(whole[-1]).endswith(a) and _key(item).startswith(b) for a, b in joints)
        if split and not (_find(whole[-1], known) and _find(item, known)):
            whole[-1] += f",{item}"
        else:
            whole.append(item)
    return whole


def _given_order(order: Sequence[str], known: list[str]) -> list[str]:
    groups: list[str] = []
    for name in _rejoined(order, known):
        if (group := _find(name, known)) is None:
            raise _unknown(f"There is no group {clipped(name)!r}.", "order", known)
        if group in groups:
            message = f"The order names {clipped(group)!r} twice."
            raise InputError(message, code="bad-parameter", field="order", hint="To reuse a group, give pairs instead.")
        groups.append(group)
    return groups


def _pair(text: str, known: list[str]) -> tuple[str, str]:
    """Names may hold colons themselves, so every way to cut the text is tried."""
    cuts = [
        (_find(text[: cut.start()], known), _find(text[cut.end() :], known)) for cut in _BETWEEN.finditer(text[:500])
    ]
    readings = {(one, other) for one, other in cuts if one and other and one != other}
    if len(readings) != 1:
        raise _unknown(f"{clipped(text)!r} does not name two groups as from:to.", "pairs", known)
    return readings.pop()


def _unknown(message: str, field: str, known: list[str]) -> InputError:
    return InputError(message, code="unknown-group", field=field, hint=f"The groups are {listing(known, 20)}.")
