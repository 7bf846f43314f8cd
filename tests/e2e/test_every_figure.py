"""Every figure of every analysis's example, printed and clicked in a browser."""

import struct
import subprocess

import numpy as np
import pytest
from scipy.spatial import KDTree

from tests.e2e.studio import COLUMN_MM, PAGE_MM
from tests.examples import EVERY_ANALYSIS, drawings
from tests.print_checks import print_faults
from tests.support import program

each_analysis = pytest.mark.parametrize("name", EVERY_ANALYSIS)
SAME_PLACE = 2
"""Pixels within which a click may take either of two marks."""


@each_analysis
def test_no_text_overlaps_is_clipped_or_is_dropped_in_print(studio, name):
    faults = []
    for figure, drawn in drawings(name).items():
        for width in (COLUMN_MM, PAGE_MM):
            studio.clear()
            image = studio.print(drawn, width)
            faults += [f"{figure} at {width} mm: {fault}" for fault in print_faults(drawn, image)]
        png = subprocess.check_output(
            [program("rsvg-convert"), "--dpi-x=25.4", "--dpi-y=25.4"], input=image["markup"].encode()
        )
        assert struct.unpack(">II", png[16:24]) == pytest.approx((PAGE_MM, image["heightMm"]), abs=1)
    assert not faults, "\n".join(faults)


def meanings(drawn, marks):
    """For each mark, the table or control and the row or value that it stands for; None if there is none."""
    links = [(trace.meta or {}).get("table") or (trace.meta or {}).get("control") for trace in drawn.data]
    values = [
        np.ravel(np.asarray(trace.customdata, object)) if link else ()
        for trace, link in zip(drawn.data, links, strict=True)
    ]
    found = [(links[trace], values[trace][int(number)] if links[trace] else None) for trace, number, *_ in marks]
    return [None if value in (None, "", -1) else [link, str(value).removesuffix(".0")] for link, value in found]


def loneliest(places, meant, candidates):
    """Of `candidates`, the mark that is furthest from any that means something else."""
    kinds = np.unique([str(meaning) for meaning in meant], return_inverse=True)[1]
    tried = candidates[:: -(-len(candidates) // 100)]
    gaps = [np.hypot(*(places[kinds != kinds[at]] - places[at]).T).min(initial=1e9) for at in tried]
    return tried[np.argmax(gaps)]


@each_analysis
def test_a_click_on_a_mark_chooses_its_row(studio, name):
    """In the first and the last trace that has links. Of a line, its middle is clicked."""
    faults = []
    for figure, drawn in drawings(name).items():
        linked = [at for at, trace in enumerate(drawn.data) if {"table", "control"} & {*(trace.meta or ())}]
        if not linked or drawn.data[linked[0]].type.endswith("3d"):
            continue
        studio.clear()
        marks = np.array(studio.show(drawn, width=1000)).reshape(-1, 4)
        meant, places = meanings(drawn, [(int(trace), number) for trace, number in marks[:, :2]]), marks[:, 2:]
        usable = np.array([meaning is not None for meaning in meant], bool)
        assert usable.any(), f"{figure} shows no mark that could be clicked"
        for trace in {marks[usable, 0].min(), marks[usable, 0].max()}:
            own = usable & (marks[:, 0] == trace)
            middles = own & (marks[:, 1] % 1 > 0)
            at = loneliest(places, meant, np.flatnonzero(middles if middles.any() else own))
            right = [meant[near] for near in KDTree(places).query_ball_point(places[at], SAME_PLACE) if meant[near]]
            if (chosen := studio.click(*places[at])) not in right:
                faults.append(f"{figure}: a click on {meant[at]} of {drawn.data[int(trace)].name!r} chose {chosen}")
    assert not faults, "\n".join(faults)
