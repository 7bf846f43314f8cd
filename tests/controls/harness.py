"""A control makes files, runs a public function with its defaults, and counts.

    @control("splicing", NOTHING, "Labels shuffled", data="58 real people", quick=2, full=40,
             expects={"studies with a call": at_most(0.1)})
    def shuffled(folder, seed):
        ...
        return {"studies with a call": (len(calls) > 0, 1)}

Each repeat, with the seeds 1, 2, ..., returns for each expected share its count and what that is out of.
"""

import importlib
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from scipy import stats

NOTHING = "Nothing there"
NUISANCE = "A nuisance alone"
PLANTED = "Something planted"
CONFIDENCE = "Stated confidence"
KINDS = (NOTHING, NUISANCE, PLANTED, CONFIDENCE)

CHANCE = 0.01
"""A quick run is too small to measure a share, so it fails on a count that a share at the bound gives this rarely."""


@dataclass(frozen=True)
class Bounds:
    least: float = 0
    most: float = 1

    def hold(self, count, total):
        return total > 0 and self.least <= count / total <= self.most

    def are_plausible(self, count, total):
        too_many = stats.binom.sf(count - 1, total, self.most) < CHANCE if self.most < 1 else count > total
        return total > 0 and not too_many and stats.binom.cdf(count, total, self.least) >= CHANCE

    def could_fail(self, total):
        return not (self.are_plausible(0, total) and self.are_plausible(total, total))

    def __str__(self):
        if self.least and self.most != 1:
            return f"{100 * self.least:g}% to {100 * self.most:g}%"
        if self.least:
            return "all" if self.least == 1 else f"at least {100 * self.least:g}%"
        return f"at most {100 * self.most:g}%" if self.most else "none"


def at_most(share):
    return Bounds(most=share)


def at_least(share):
    return Bounds(least=share)


def between(least, most):
    return Bounds(least, most)


@dataclass(frozen=True)
class Control:
    analysis: str
    kind: str
    trial: str
    data: str
    expects: dict[str, Bounds]
    quick: int
    full: int
    function: Callable

    @property
    def name(self):
        return f"{self.analysis}:{self.function.__name__}"

    def run(self, repeats):
        """For each expected share, its count and total over the repeats."""
        sums = dict.fromkeys(self.expects, (0, 0))
        for seed in range(1, repeats + 1):
            with tempfile.TemporaryDirectory() as folder:
                counted = self.function(Path(folder), seed)
            assert counted.keys() == sums.keys()
            sums = {
                name: (sums[name][0] + int(count), sums[name][1] + int(of)) for name, (count, of) in counted.items()
            }
        return sums


def control(analysis, kind, trial, *, data, expects, quick, full):
    """`trial` and `data` are the manual's words for what was done and on what. `data` says real or simulated."""
    assert kind in KINDS
    assert 1 <= quick <= full
    return lambda function: Control(analysis, kind, trial, data, expects, quick, full, function)


def all_controls():
    """Those of every module in this folder's subfolders, which are named after the areas."""
    paths = sorted(Path(__file__).parent.glob("*/*.py"))
    modules = [importlib.import_module(f"tests.controls.{path.parent.name}.{path.stem}") for path in paths]
    found = [value for module in modules for value in vars(module).values() if isinstance(value, Control)]
    return list({id(value): value for value in found}.values())
