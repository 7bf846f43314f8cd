"""Which of the sites that a cell shares with the reference go into its age."""

import numpy as np

from strandline.analyses.age.model.settings import USUAL_SELECTION_VALUE, Selection, SelectionRule
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.errors import InputError


def checked_selection(rule: SelectionRule, value: float | None, floor: int) -> Selection:
    if value is None:
        return Selection(rule, USUAL_SELECTION_VALUE[rule], floor)
    fits, wanted = {
        "percentile": (value <= 100, "a percentage up to 100"),
        "number": (value == int(value), "a whole number of sites"),
        "cutoff": (value <= 1, "a correlation up to 1"),
        "all": (False, "no value"),
    }[rule]
    if not fits:
        raise InputError(
            f"The selection value is {value:g}, but the selection {rule!r} takes {wanted}.",
            code="bad-parameter",
            field="selection_value",
            hint="Change the value or the selection.",
        )
    return Selection(rule, value, floor)


def select(strength: FloatArray, rows: IntArray, selection: Selection) -> BoolArray:
    """Choose sites by `strength`, their |r|. Their `rows` in the reference settle ties for the last places."""
    if selection.rule == "all" or not len(strength):
        return np.ones(len(strength), dtype=bool)
    if selection.rule == "cutoff":
        return strength >= selection.value
    if selection.rule == "number":
        return _strongest(strength, rows, int(selection.value))
    chosen = strength >= np.quantile(strength, (100 - selection.value) / 100)
    return chosen if np.count_nonzero(chosen) >= selection.floor else _strongest(strength, rows, selection.floor)


def _strongest(strength: FloatArray, rows: IntArray, count: int) -> BoolArray:
    if count >= len(strength):
        return np.ones(len(strength), dtype=bool)
    last = np.partition(strength, -count)[-count]
    chosen: BoolArray = strength > last
    tied = np.flatnonzero(strength == last)
    chosen[tied[np.argsort(rows[tied])[: count - np.count_nonzero(chosen)]]] = True
    return chosen
