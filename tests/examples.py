"""Each analysis's example, run once for all the tests that hold the whole catalog to a promise."""

import tempfile
from functools import cache
from pathlib import Path

import pytest

import strandline
from strandline import catalog

_FOLDER = tempfile.TemporaryDirectory(prefix="strandline-examples-")


def area_of(name):
    """The analysis's folder."""
    return catalog.find(name).function.__module__.split(".")[2]


# `-k area_tss` chooses one folder's analyses.
EVERY_ANALYSIS = [
    pytest.param(name, id=f"area_{area_of(name)}-{name}", marks=pytest.mark.xdist_group(name)) for name in catalog.NAMES
]


@cache
def example_of(name):
    return catalog.find(name).write_example(Path(_FOLDER.name, name))


@cache
def result_of(name):
    example = example_of(name)
    return getattr(strandline, name.replace("-", "_"))(**example.inputs, **example.parameters, threads=1)


@cache
def drawings(name):
    return {figure: result_of(name).figure(figure) for figure in result_of(name).figures}


@cache
def step_after(name, step):
    """The result of a further step on the example's."""
    slot = catalog.find(step).input_for(name)
    return getattr(strandline, step.replace("-", "_"))(**{slot.name: result_of(name)}, threads=1)


def untimed(table):
    return table.drop(columns=[name for name in table if "seconds" in name])
