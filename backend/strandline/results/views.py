"""Figures and exports: functions of a result alone, whose keyword parameters are their controls."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from strandline.contract.parameters import Parameter, describe, grouped, keyword_model, validated

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

Condition = Callable[[Any], object]
"""Of a result, which holds its figures and exports and so cannot be named here."""


def _always(_: object) -> bool:
    return True


@dataclass(frozen=True)
class _View:
    name: str
    title: str
    description: str
    function: Callable[..., Any]
    when: Condition

    @cached_property
    def control_model(self) -> type[BaseModel]:
        return keyword_model(self.function, "Controls")

    @cached_property
    def controls(self) -> list[Parameter]:
        return describe(self.control_model)

    def arguments(self, controls: Mapping[str, Any]) -> dict[str, Any]:
        return grouped(self.function, validated(self.control_model, controls))


@dataclass(frozen=True)
class Figure(_View):
    wide: bool
    summary: bool
    numbers_function: "Callable[..., pd.DataFrame] | None"

    def draw(self, result: object, controls: Mapping[str, Any]) -> "go.Figure":
        return self.function(result, **self.arguments(controls))

    def numbers(self, result: object, controls: Mapping[str, Any]) -> "pd.DataFrame":
        from strandline.results.plotted_numbers import plotted_numbers

        if self.numbers_function:
            return self.numbers_function(result, **self.arguments(controls))
        return plotted_numbers(self.draw(result, controls))


@dataclass(frozen=True)
class Export(_View):
    ordinary: bool

    def write(self, result: object, path: Path, controls: Mapping[str, Any]) -> None:
        self.function(result, path, **self.arguments(controls))


def _caption(function: Callable[..., Any]) -> str:
    return " ".join((function.__doc__ or "").split())


def figure(
    title: str,
    *,
    when: Condition = _always,
    wide: bool = False,
    summary: bool = False,
    numbers: "Callable[..., pd.DataFrame] | None" = None,
) -> Callable[[Callable[..., "go.Figure"]], Figure]:
    """Declare ``function(result, *, controls) -> go.Figure``. Its docstring is the caption users read.

    Parameters
    ----------
    when
        Whether a result has this figure. Look only at the manifest: it is asked on every page load.
    wide
        The figure needs the page's whole width.
    summary
        No mark stands for a row, as in a histogram. Any other figure links its marks to rows or to a control.
    numbers
        Gives the figure's numbers from the same arguments, where the plotted coordinates are not them. Its columns
        name their quantities and units.
    """
    return lambda draw: Figure(draw.__name__, title, _caption(draw), draw, when, wide, summary, numbers)


def export(
    name: str, title: str, *, when: Condition = _always, ordinary: bool = True
) -> Callable[[Callable[..., None]], Export]:
    """Declare ``function(result, path, *, controls)``, which writes the file `name` at `path`.

    The command line writes `ordinary` exports with every result; the others are made on request.
    """
    return lambda write: Export(name, title, _caption(write), write, when, ordinary)
