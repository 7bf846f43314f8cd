"""One HTML file that shows a result anywhere, with no server and no network."""

import re
from importlib.resources import files

import jinja2
import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from strandline.results.folder import ResultFolder
from strandline.results.manifest import ColumnEntry
from strandline.results.naming import name_column
from strandline.results.views import Figure

REPORT_ROWS = 15
_CLICK = re.compile(r"; click [^.]*|(?<=\.) Click [^.]*\.")


def render_report(result: ResultFolder) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(files(__package__).joinpath("report.html").read_text("utf-8"))
    # Plotly's JSON writer escapes angle brackets, so no label can close the script element.
    drawings = [(view, result.figure(name)) for name, view in result.figures.items()]
    figures = [(view.title, _caption(view), _choices(result, view, drawn), drawn) for view, drawn in drawings]
    tables = [(entry, *_first_rows(result, name)) for name, entry in result.tables.items() if not entry.detail]
    return template.render(manifest=result.manifest, figures=figures, tables=tables, plotly=get_plotlyjs())


def _caption(view: Figure) -> str:
    """Without the invitations to click, since here no figure follows another."""
    return _CLICK.sub("", view.description)


def _choices(result: ResultFolder, view: Figure, drawn: go.Figure) -> dict[str, object]:
    """What the figure chose to show, by each control's title. It names an identifier's thing better itself."""
    shown = (drawn.layout.meta or {}).get("controls", {})
    named = {column for entry in result.tables.values() for column in entry.column_names}
    plain = [c for c in view.controls if not (c.pick and (c.pick.about or name_column(c.pick.column) in named))]
    return {control.title: shown[control.name] for control in plain if control.name in shown}


def _first_rows(result: ResultFolder, name: str) -> tuple[list[ColumnEntry], list[list[str]]]:
    """An identifier changes places with the name that the figures use, as on a run's page."""
    stored = {column.name: column for column in result.tables[name].columns}
    named = {key: name_column(key) for key in stored if name_column(key) in stored}
    swapped = named | {shown: key for key, shown in named.items()}
    columns = [stored[swapped.get(key, key)] for key in stored]
    block = next(result.batches(name, rows=REPORT_ROWS), None)
    rows = [] if block is None else block.to_pylist()
    return columns, [[_shown(row[column.name]) for column in columns] for row in rows]


def _shown(value: object) -> str:
    if isinstance(value, float):
        return "" if pd.isna(value) else f"{value:.5g}"
    return "" if value is None else str(value)
