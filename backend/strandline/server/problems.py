"""Every error as an RFC 9457 problem document. This module is light, because child processes use it too."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from pydantic import BaseModel, ConfigDict

from strandline.contract.errors import InputError
from strandline.results.folder import NotInResultError


class Problem(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True, use_attribute_docstrings=True)

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    """Place, cause and cure in one text."""
    code: str
    """A stable, searchable name."""
    message: str
    """The cause alone."""
    hint: str | None = None
    source: str | None = None
    line: int | None = None
    field: str | None = None
    """The input or parameter that settles the matter."""
    choices: list[str] = []


class RefusedError(InputError):
    """An `InputError` with its own HTTP status."""

    def __init__(
        self, status: int, message: str, *, code: str, headers: Mapping[str, str] | None = None, **details: Any
    ) -> None:
        super().__init__(message, code=code, **details)
        self.status = status
        self.headers = headers


def not_found(kind: str, field: str | None = None) -> RefusedError:
    """What belongs to others looks the same as what does not exist."""
    return RefusedError(404, f"There is no such {kind}, or it is not shared with you.", code="not-found", field=field)


def disk_full() -> RefusedError:
    hint = "Empty the trash or ask an administrator for space, then try again."
    return RefusedError(507, "The server's disk is full.", code="disk-full", hint=hint)


def problem_of(error: InputError) -> Problem:
    status = error.status if isinstance(error, RefusedError) else 404 if isinstance(error, NotInResultError) else 422
    return Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        detail=str(error).removesuffix(f" [{error.code}]"),
        code=error.code,
        message=error.message,
        hint=error.hint,
        source=error.source,
        line=error.line,
        field=error.field,
        choices=[str(choice) for choice in error.choices],
    )


def error_of(problem: Problem) -> RefusedError:
    details = problem.model_dump(include={"code", "hint", "source", "line", "field", "choices"})
    return RefusedError(problem.status, problem.message, **details)
