"""The threshold control that figures and exports share, and what a result must have for each of them."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, TypeVar, get_type_hints

from strandline.analyses.tss.sites.selection import GENOME_FILE
from strandline.contract.parameters import option
from strandline.results.result import Result
from strandline.results.views import Export, Figure

View = TypeVar("View", Figure, Export)

Threshold = Annotated[float | None, option("The lowest score to call. By default, the run's own.", ge=-20, le=40)]


def has_genome(result: Result) -> bool:
    return GENOME_FILE in result.manifest.files


def has_table(name: str) -> Callable[[Result], bool]:
    return lambda result: name in result.tables


def without(view: View, *controls: str) -> View:
    """The same figure or export with fewer controls: a list that was only classified has no threshold to move."""

    def fixed(*arguments: Any, **others: Any) -> Any:
        return view.function(*arguments, **others)

    signature = inspect.signature(view.function)
    kept = [parameter for name, parameter in signature.parameters.items() if name not in controls]
    fixed.__signature__ = signature.replace(parameters=kept)  # type: ignore[attr-defined]
    fixed.__annotations__ = get_type_hints(view.function, include_extras=True)
    return replace(view, function=fixed)
