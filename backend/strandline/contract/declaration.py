"""An analysis is one typed function. Its command, route, form and Python call all come from here."""

import inspect
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from pydantic import BaseModel

from strandline.contract.inputs import Input
from strandline.contract.parameters import Parameter, describe, humanised, keyword_model


@dataclass(frozen=True)
class Citation:
    text: str
    doi: str | None = None


@dataclass(frozen=True)
class Example:
    """Simulated inputs, written into a folder, and the parameters to analyse them with."""

    inputs: Mapping[str, Sequence[Path]] = field(default_factory=dict)
    parameters: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class RowLink:
    """Leads from a row of `table` to the form of another analysis, with the inputs and options that both have.

    In the values of `parameters`, ``{column}`` stands for the row's field.
    """

    title: str
    table: str
    analysis: str
    parameters: dict[str, str]


@dataclass(frozen=True)
class InputSlot:
    name: str
    title: str
    description: str
    kind: type[Input]
    required: bool
    advanced: bool


@dataclass(frozen=True)
class Analysis:
    """A declared analysis. The `*_at` fields name objects that load only when they are needed.

    Results, figures, exports and previews are built on this contract, so `results/` is where they get their types.
    """

    function: Callable[..., Any]
    title: str
    area: str
    version: int
    cite: tuple[Citation, ...]
    then: tuple[str, ...]
    example_at: str
    figures_at: str
    exports_at: str | None
    preview_at: str | None
    leads: bool = False
    links: tuple[RowLink, ...] = ()

    @property
    def name(self) -> str:
        return self.function.__name__.replace("_", "-")

    @property
    def question(self) -> str:
        """What the analysis answers: the first paragraph of its docstring."""
        return self._paragraphs[0]

    @property
    def description(self) -> str:
        return "\n\n".join(self._paragraphs[1:])

    @cached_property
    def _paragraphs(self) -> list[str]:
        return [" ".join(part.split()) for part in (inspect.getdoc(self.function) or "").split("\n\n")]

    @cached_property
    def inputs(self) -> dict[str, InputSlot]:
        hints = get_type_hints(self.function, include_extras=True)
        return {
            name: _slot(name, hints[name], required=parameter.default is parameter.empty)
            for name, parameter in inspect.signature(self.function).parameters.items()
            if parameter.kind is not parameter.KEYWORD_ONLY
        }

    @cached_property
    def parameter_model(self) -> type[BaseModel]:
        return keyword_model(self.function, self.name.title().replace("-", "") + "Parameters")

    @cached_property
    def parameters(self) -> list[Parameter]:
        return describe(self.parameter_model)

    def input_for(self, earlier: str) -> InputSlot | None:
        """The first input that takes the result of the analysis named `earlier`."""
        return next((slot for slot in self.inputs.values() if earlier in slot.kind.results_of), None)

    def write_example(self, folder: Path) -> Example:
        folder.mkdir(parents=True, exist_ok=True)
        example: Example = self._load(self.example_at)(folder)
        return example

    @property
    def figures(self) -> dict[str, Any]:
        return {figure.name: figure for figure in self._load(self.figures_at)}

    @property
    def exports(self) -> dict[str, Any]:
        return {export.name: export for export in self._load(self.exports_at)} if self.exports_at else {}

    @property
    def preview(self) -> Callable[..., Any] | None:
        return self._load(self.preview_at) if self.preview_at else None

    def _load(self, place: str) -> Any:
        return pkgutil.resolve_name(f"{self.function.__module__.rpartition('.')[0]}.{place}")


def _slot(name: str, hint: Any, *, required: bool) -> InputSlot:
    hint, *notes = get_args(hint) if get_origin(hint) is Annotated else (hint,)
    kind = next(part for part in get_args(hint) or (hint,) if part is not type(None))
    title = notes[0].title if notes else None
    description = notes[0].description if notes else kind.description
    advanced = bool(notes and notes[0].json_schema_extra["advanced"])
    return InputSlot(name, title or humanised(name), description, kind, required, advanced)


def analysis(
    *,
    title: str,
    area: str,
    version: int,
    cite: Sequence[Citation],
    example: str,
    figures: str,
    exports: str | None = None,
    preview: str | None = None,
    then: Sequence[str] = (),
    leads: bool = False,
    links: Sequence[RowLink] = (),
) -> Callable[[Callable[..., Any]], Analysis]:
    """Declare an analysis. Inputs come before the function's ``*`` and parameters after it.

    Parameters
    ----------
    area
        The heading that the home page lists it under.
    version
        The method's version. Raise it when the same input gives another result.
    example, figures, exports, preview
        ``"module:name"`` within the declaring folder, so that listing analyses imports no science.
        They name a function from a folder to an `Example`, a list of figures, a list of exports, and a
        function that takes any of the analysis's arguments by name and returns a `Preview`.
    then
        Analyses that need nothing but this one's result, offered as further steps.
    leads
        This is its area's main analysis, which the home page shows in full. Each area has one.
    links
        Ways on from a chosen row.
    """

    def declare(function: Callable[..., Any]) -> Analysis:
        places = (example, figures, exports, preview)
        return Analysis(function, title, area, version, tuple(cite), tuple(then), *places, leads, tuple(links))

    return declare
