"""Where the cells lie: along a pseudotime or another measurement, and on a map."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from strandline.analyses.distributions.inputs import TrendOptions
from strandline.analyses.distributions.reading.psi_matrix import PsiMatrix
from strandline.analyses.distributions.reading.psi_sources import MOST_DIMENSIONS, CellColumns
from strandline.contract.arrays import BoolArray, FloatArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.formats.tables.table import name_key
from strandline.inputs.sheet_table import number_columns

PSEUDOTIME_NAMES = ("pseudotime", "dpt pseudotime", "latent time")
_MAP_NAMES = ("umap", "tsne", "map", "pca", "pc")
_MAP_COLUMNS = [(f"{name} 1", f"{name} 2") for name in _MAP_NAMES]


@dataclass(frozen=True)
class Coordinates:
    chosen: list[str]
    """As an option names them: columns of the sheet, or one entry of `obsm`."""
    titles: list[str]
    values: FloatArray
    """Shape (samples, dimensions); NaN where unknown."""

    @property
    def known(self) -> BoolArray:
        return np.asarray(~np.isnan(self.values).any(axis=1))


@dataclass(frozen=True)
class Positions:
    along: Coordinates
    drawn: Coordinates | None
    """The map for figures."""

    @property
    def on_map(self) -> bool:
        return len(self.along.titles) > 1


def cell_columns(options: TrendOptions, group_by: str | None) -> CellColumns:
    named = [*(options.along or ()), *(options.coordinates or ()), *(options.adjust_for or ())]
    usual = [*PSEUDOTIME_NAMES, *(name for pair in _MAP_COLUMNS for name in pair)]
    return CellColumns(group_by, [*named, *usual], grouped=False)


def offered(matrix: PsiMatrix) -> list[str]:
    """The columns of numbers, and the maps."""
    sheet = matrix.grouping.samples.sheet
    columns = []
    if sheet is not None:
        head = sheet.table.take(np.arange(min(len(sheet.table), 1000)))
        columns = [head.header[at] for at in number_columns(head) if head.header[at] and at != sheet.id_column]
    return [*columns, *matrix.source.maps]


def find_positions(matrix: PsiMatrix, options: TrendOptions) -> Positions:
    drawn = options.coordinates or (None if len(options.along or ()) > 1 else _usual_map(matrix))
    along = _read(matrix, options.along or _default_along(matrix, drawn), "along")
    if lacking := [name for name, known in zip(matrix.grouping.samples.names, along.known, strict=True) if not known]:
        message = (
            f"Left out {counted(len(lacking), 'cell')} with no value of {listing(along.chosen)}: {listing(lacking)}."
        )
        notify("cells-without-position", message, count=len(lacking), level="warning")
    placed = along.values[along.known]
    if matrix.source.complete and not (placed != placed[:1]).any():
        message = f"The cells do not differ in {listing(along.chosen)}."
        raise InputError(message, code="no-positions", field="along", choices=offered(matrix), hint="Choose another.")
    if along.values.shape[1] > 1 and not options.coordinates:
        return Positions(along, along)
    shown = _read(matrix, drawn, "coordinates") if drawn else None
    if shown and shown.values.shape[1] < 2:
        message = "A map needs two coordinates."
        raise InputError(message, code="bad-parameter", field="coordinates", hint="Name two columns.")
    return Positions(along, shown)


def _usual_map(matrix: PsiMatrix) -> list[str] | None:
    sheet = matrix.grouping.samples.sheet
    for name, pair in zip(_MAP_NAMES, _MAP_COLUMNS, strict=True):
        if sheet and all(len(sheet.table.matches(column)) == 1 for column in pair):
            return [sheet.table.header[sheet.table.require(column)] for column in pair]
        if (stored := _stored_map(matrix, name)) and matrix.source.maps[stored].shape[1] > 1:
            return [stored]
    return None


def _stored_map(matrix: PsiMatrix, name: str) -> str | None:
    """scanpy calls its maps X_umap, X_pca and so on."""
    return next((key for key in matrix.source.maps if name_key(key) in (name_key(name), f"x{name_key(name)}")), None)


def _default_along(matrix: PsiMatrix, drawn: list[str] | None) -> list[str]:
    sheet = matrix.grouping.samples.sheet
    times = [sheet.table.header[at] for at in sheet.table.matches(*PSEUDOTIME_NAMES)] if sheet else []
    if len(times) == 1:
        return times
    if drawn and not times:
        notify("along-map", f"No column is called pseudotime, so Psi was tested over the map ({listing(drawn)}).")
        return drawn
    if choices := times or offered(matrix):
        raise InputError(
            f"What should Psi be followed along? It could be {listing(choices, 12)}.",
            code="choose-column",
            hint="Set the along option to one column, such as a pseudotime, or to the columns of a map.",
            field="along",
            choices=choices,
        )
    raise InputError(
        "Nothing gives the cells a pseudotime or a place on a map.",
        code="no-positions",
        hint="Give a table with each cell's name and pseudotime, or its coordinates, as the groups input.",
        field="groups",
    )


def _read(matrix: PsiMatrix, chosen: Sequence[str], field: str) -> Coordinates:
    samples, chosen = matrix.grouping.samples, list(dict.fromkeys(chosen))
    if len(chosen) > MOST_DIMENSIONS:
        message = f"A map has at most {MOST_DIMENSIONS} dimensions."
        raise InputError(message, code="bad-parameter", field=field, hint="Name the first ones.")
    is_column = samples.sheet is not None and samples.sheet.table.matches(chosen[0])
    if len(chosen) == 1 and not is_column and (stored := _stored_map(matrix, chosen[0])):
        values = matrix.source.maps[stored][samples.sources]
        titles = [f"{stored.removeprefix('X_')} {number}" for number in range(1, values.shape[1] + 1)]
    else:
        values, titles = np.column_stack([samples.numbers(name, field=field) for name in chosen]), chosen
    return Coordinates(chosen, titles, np.where(np.isfinite(values), values, np.nan))
