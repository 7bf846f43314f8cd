"""`manifest.json`: everything about a result except its rows."""

from typing import Any

from pydantic import BaseModel, field_validator

from strandline.contract.declaration import Citation
from strandline.contract.notices import Notice

MANIFEST = "manifest.json"
FORMAT_VERSION = 1

Scalar = bool | int | float | str | None


class Headline(BaseModel):
    """One figure of a summary. Scripts use `name`; people read `label`."""

    name: str
    label: str
    value: Scalar
    description: str = ""

    def __init__(self, name: str, label: str, value: Any, description: str = "") -> None:
        super().__init__(name=name, label=label, value=value, description=description)

    @field_validator("value", mode="before")
    @classmethod
    def _plain(cls, value: Any) -> Any:
        value = value.item() if hasattr(value, "item") else value
        return None if isinstance(value, float) and not abs(value) < float("inf") else value

    @property
    def text(self) -> str:
        match self.value:
            case None:
                return "undefined"
            case bool():
                return "yes" if self.value else "no"
            case int():
                return f"{self.value:,}"
            case float():
                return f"{self.value:,.2f}" if abs(self.value) >= 100 else f"{self.value:.4g}"
            case _:
                return self.value


class ColumnEntry(BaseModel):
    name: str
    title: str
    description: str
    type: str
    """``text``, ``integer``, ``number``, ``boolean`` or ``list``."""


class TableEntry(BaseModel):
    name: str
    title: str
    description: str
    rows: int
    detail: bool
    columns: list[ColumnEntry]

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]


class InputEntry(BaseModel):
    name: str
    sha256: str | None = None
    size: int | None = None
    analysis: str | None = None
    """Set when the input was an earlier result; the hash is then that of its manifest."""


class GenomeView(BaseModel):
    """A genome browser over the result's `files/`, linked to one of its tables."""

    igv: dict[str, Any]
    """An igv.js configuration in which every `url`, `fastaURL` and `indexURL` names a file in `files/`."""
    table: str
    sequence_column: str
    position_column: str
    """A row of any table that has these two columns moves the browser."""
    end_column: str | None = None
    """Where rows are intervals, which are then shown whole."""


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    analysis: str = ""
    title: str = ""
    method_version: int = 0
    created: str = ""
    seconds: float = 0
    parameters: dict[str, Any] = {}
    inputs: dict[str, list[InputEntry]] = {}
    versions: dict[str, str] = {}
    summary: dict[str, Scalar]
    headlines: list[Headline]
    notices: list[Notice] = []
    methods: str
    citations: list[Citation] = []
    tables: list[TableEntry]
    files: list[str]
    details: dict[str, Any]
    genome_view: GenomeView | None = None
