"""Keyword parameters of a function as a validating model: an analysis's options, a figure's controls."""

import difflib
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, dataclass_transform, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from strandline.contract.errors import InputError, clipped, listing


def option(description: str, *, title: str | None = None, advanced: bool = False, **bounds: Any) -> Any:
    """Describe a parameter: ``Annotated[int, option("Fewest cells.", ge=1)]``.

    `bounds` are pydantic's (`ge`, `le`, `gt`, `lt`, `pattern`, ...). Forms fold `advanced` options away.
    """
    return Field(title=title, description=description, json_schema_extra={"advanced": advanced}, **bounds)


def trial(description: str, *, title: str | None = None, **bounds: Any) -> Any:
    """Describe a figure's control that changes the findings, and is named like the parameter that it tries out.

    While it differs from the run's own value (`details[name]`, or else the parameter), the page says so and offers
    to make it a run of its own.
    """
    return Field(title=title, description=description, json_schema_extra={"trial": True}, **bounds)


@dataclass(frozen=True)
class Pick:
    """Where a control's values come from. See `pick`."""

    table: str
    column: str
    about: str
    also: list[str]
    narrows: bool


def pick(
    description: str,
    *,
    table: str,
    column: str,
    title: str | None = None,
    about: str = "",
    also: Sequence[str] = (),
    narrows: bool = False,
) -> Any:
    """Describe a figure's control whose values are those of a column of one of the result's tables.

    Parameters
    ----------
    about
        People see the table's column ``<column>_name`` in place of an identifier. For a table that has none, this
        lists, with commas, the columns that make a label.
    also
        Columns that hold such values too, in tables that have none named like the control: ``from_group``.
    narrows
        The value is a part of the study, such as a population. Tables show only its rows while it is chosen.
    """
    source: dict[str, Any] = {"table": table, "column": column, "about": about, "also": [*also], "narrows": narrows}
    return Field(title=title, description=description, json_schema_extra={"pick": source})


Seed = Annotated[int, option("The same seed gives the same result.", ge=0, lt=2**32, advanced=True)]


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Options:
    """Parameters that travel together, declared once as the fields of a subclass, which is a frozen dataclass.

    A keyword parameter of such a type stands for its fields: flags, JSON, Python keywords and manifests stay flat.
    A field may itself be a group.
    """

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)


@dataclass(frozen=True)
class Parameter:
    """One parameter, flattened for forms, flags and docs."""

    name: str
    title: str
    description: str
    type: Literal["string", "integer", "number", "boolean"]
    is_list: bool
    required: bool
    default: Any
    choices: list[Any]
    minimum: float | None
    maximum: float | None
    exclusive_minimum: bool
    exclusive_maximum: bool
    advanced: bool
    pick: Pick | None
    trial: bool


def humanised(name: str) -> str:
    words = name.replace("_", " ")
    return words[:1].upper() + words[1:]


def _keywords(function: Callable[..., Any]) -> list[inspect.Parameter]:
    hints = get_type_hints(function, include_extras=True)
    declared = inspect.signature(function).parameters.values()
    return [
        keyword.replace(annotation=hints[keyword.name]) for keyword in declared if keyword.kind is keyword.KEYWORD_ONLY
    ]


def _is_group(keyword: inspect.Parameter) -> bool:
    return Options in getattr(keyword.annotation, "__mro__", ())


def flat_keywords(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """The parameters after the function's ``*``, with each group of `Options` replaced by its fields."""
    flat = [
        member
        for keyword in _keywords(function)
        for member in (flat_keywords(keyword.annotation) if _is_group(keyword) else [keyword])
    ]
    # This refuses a name that two groups declare.
    return list(inspect.Signature(flat).parameters.values())


def grouped(function: Callable[..., Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """The function's keyword arguments, from the flat values that `validated` gives."""
    return {
        keyword.name: keyword.annotation(**grouped(keyword.annotation, values))
        if _is_group(keyword)
        else values[keyword.name]
        for keyword in _keywords(function)
    }


def keyword_model(function: Callable[..., Any], name: str) -> type[BaseModel]:
    """A model with one field for each of the function's `flat_keywords`."""
    fields: dict[str, Any] = {
        keyword.name: (keyword.annotation, ... if keyword.default is keyword.empty else keyword.default)
        for keyword in flat_keywords(function)
    }
    config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        protected_namespaces=(),
        field_title_generator=lambda key, _: humanised(key),
    )
    return create_model(name, __config__=config, **fields)


def describe(model: type[BaseModel]) -> list[Parameter]:
    schema = model.model_json_schema()
    described = []
    for name, entry in schema.get("properties", {}).items():
        value = entry | next((kind for kind in entry.get("anyOf", []) if kind.get("type") != "null"), {})
        item = value.get("items", value)
        described.append(
            Parameter(
                name=name,
                title=entry["title"],
                description=entry.get("description", ""),
                type=item["type"],
                is_list=value["type"] == "array",
                required=name in schema.get("required", []),
                default=entry.get("default"),
                choices=item.get("enum", []),
                minimum=item.get("minimum", item.get("exclusiveMinimum")),
                maximum=item.get("maximum", item.get("exclusiveMaximum")),
                exclusive_minimum="exclusiveMinimum" in item,
                exclusive_maximum="exclusiveMaximum" in item,
                advanced=entry.get("advanced", False),
                pick=Pick(**entry["pick"]) if "pick" in entry else None,
                trial=entry.get("trial", False),
            )
        )
    return described


def validated(model: type[BaseModel], values: Mapping[str, Any], *, partial: bool = False) -> dict[str, Any]:
    """Check values and fill in defaults. With `partial`, a required value that is absent becomes None.

    Names may be spelled with hyphens, and a list may be one comma-separated string, on every surface.
    """
    given = {key.replace("-", "_"): value for key, value in values.items()}
    fields = model.model_fields
    for key, value in given.items():
        if key not in fields:
            close = difflib.get_close_matches(key, fields, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"Known: {listing(fields, 40) or 'none'}."
            raise InputError(f"There is no parameter {clipped(key)!r}.", code="unknown-parameter", hint=hint)
        if isinstance(value, str) and _holds_list(fields[key].annotation):
            given[key] = [item.strip() for item in value.split(",") if item.strip()]
    if partial and (absent := [key for key in fields if fields[key].is_required() and key not in given]):
        relaxed: dict[str, Any] = dict.fromkeys(absent, (None, None))
        model = create_model(model.__name__, __base__=model, **relaxed)
    try:
        return dict(model.model_validate(given))
    except ValidationError as error:
        first = error.errors()[0]
        field = str(first["loc"][0])
        if first["type"] == "missing":
            message = f"The parameter {field} is required."
        else:
            rule = first["msg"].replace("Input", "it", 1)
            message = f"The parameter {field} is {clipped(repr(first['input']))}, but {rule}."
        raise InputError(message, code="bad-parameter", field=field, hint=fields[field].description) from None


def _holds_list(annotation: Any) -> bool:
    return get_origin(annotation) is list or any(_holds_list(part) for part in get_args(annotation))
