"""Parts that the previews of both analyses share."""

from collections.abc import Sequence

import pandas as pd

from strandline.analyses.age.inputs import FiveColumnForm
from strandline.analyses.age.reading.methylation_dialects import recognise
from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.results.preview import PreviewTable

SHOWN = 50


def formats_of(files: Sequence[Source], five_columns: FiveColumnForm | None) -> dict[str, list[str]]:
    def dialect(file: Source) -> str:
        try:
            return found.name if (found := recognise(file, five_columns)) else "empty"
        except InputError as error:
            if error.field:
                raise
            notify("unreadable", str(error), level="warning")
            return "unreadable"

    return {"file": [file.name for file in files[:SHOWN]], "read_as": [dialect(file) for file in files[:SHOWN]]}


def first_rows(name: str, title: str, rows: pd.DataFrame, more: dict[str, list[str]]) -> PreviewTable:
    shown = rows[:SHOWN].assign(**more)
    shown = shown.map(lambda value: f"{value:g}" if isinstance(value, float) else value, na_action="ignore")
    title = title if len(shown) == len(rows) else f"{title} (the first {len(shown)})"
    return PreviewTable.of(name, title, shown.rename(columns=lambda column: column.replace("_", " ").capitalize()))
