"""How the inputs were understood, shown before a run starts."""

from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from strandline.contract.notices import Notice
from strandline.results.manifest import Headline

if TYPE_CHECKING:
    import pandas as pd


class PreviewTable(BaseModel):
    """A small table. One named after an input is an editable grid, submitted as that input's file."""

    name: str
    title: str
    columns: list[str]
    rows: list[list[str]]
    choices: dict[str, list[str]] = {}
    """For an editable grid, the values that a column allows."""

    @classmethod
    def of(
        cls, name: str, title: str, frame: "pd.DataFrame", choices: dict[str, list[str]] | None = None
    ) -> "PreviewTable":
        rows = frame.astype(object).where(frame.notna(), "").astype(str).to_numpy().tolist()
        return cls(name=name, title=title, columns=list(map(str, frame)), rows=rows, choices=choices or {})


class Preview(BaseModel):
    summary: list[Headline] = []
    tables: list[PreviewTable] = []
    choices: dict[str, list[str]] = {}
    """For a parameter, the values that the data offers."""
    proposals: dict[str, Any] = {}
    """For a parameter left unset, the value that the run will take from the data."""
    obstacles: dict[str, str] = {}
    """For a further step that would fail after this run, the cause and the cure."""
    notices: list[Notice] = []
