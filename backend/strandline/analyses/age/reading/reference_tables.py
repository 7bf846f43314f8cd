"""References as tables: scAge's, with a straight line for each CpG, and scEpiAge's, with its level at each age."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.age.reading.site_names import parse_site_names
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.tables.matrix import number_blocks
from strandline.formats.tables.numbers import NotANumberError, looks_numeric, parse_numbers
from strandline.formats.tables.table import TextTable
from strandline.formats.tables.typed import NUMBER, TEXT, read_columns
from strandline.genome.positions import Keys
from strandline.genome.sequences import Sequences

SITE = "ChrPos"
NEEDED = ("PearsonR", "Coef", "Intercept")
OPTIONAL = ("PearsonP", "N")
MAX_CURVE_AGES = 2_000
_FEWEST_CURVE_AGES = 3
_HIGHEST_TYPICAL_INTERCEPT = 2
_MOST_COLUMNS = 100


@dataclass(frozen=True)
class LineTable:
    """Rows in the file's order."""

    chromosomes: list[str]
    keys: Keys
    numbers: dict[str, FloatArray]
    """The columns in `NEEDED`, and those in `OPTIONAL` that the file has."""


@dataclass(frozen=True)
class CurveTable:
    chromosomes: list[str]
    keys: Keys
    ages: FloatArray
    """Rising."""
    levels: FloatArray
    """Shape (sites, ages)."""


@dataclass(frozen=True)
class _Rows:
    head: TextTable
    names: pa.Array
    lines: IntArray

    def refuse(self, wrong: BoolArray, fault: str, code: str, hint: str) -> None:
        if wrong.any():
            row = int(wrong.argmax())
            message = f"{clipped(self.names[row].as_py())!r} {fault}."
            raise InputError(message, code=code, source=self.head.source, line=self.lines[row], hint=hint)

    def sites(self) -> tuple[list[str], Keys]:
        chromosomes = Sequences()
        keys = parse_site_names(self.names, chromosomes)
        self.refuse(keys < 0, "is not a site", "bad-site", "Name sites like chr9_85324737.")
        self.refuse(pd.Index(keys).duplicated(), "is listed twice", "repeated-site", "Give each site one row.")
        return chromosomes.names, keys


def holds_lines(head: TextTable) -> bool:
    return len(head.header) <= _MOST_COLUMNS and all(head.matches(name) for name in ("Coef", "Intercept"))


def read_lines_table(source: Source | pd.DataFrame, head: TextTable, *, start_only: bool = False) -> LineTable:
    """Rows without a line are left out, with a notice. `head` is the table's `read_head`."""
    site = head.header.index("") if "" in head.header and not head.matches(SITE) else head.require(SITE)
    columns = {name: head.require(name) for name in NEEDED}
    columns |= {name: column for name in OPTIONAL if (column := head.find(name)) is not None}
    blocks = []
    for block in read_columns(source, head, {site: TEXT} | dict.fromkeys(columns.values(), NUMBER)):
        blocks.append(block)
        if start_only:
            break
    if not blocks:
        raise _empty(head)
    rows = _Rows(head, pa.concat_arrays([b.columns[site] for b in blocks]), np.concatenate([b.lines for b in blocks]))
    numbers = {name: np.concatenate([block.numbers(column) for block in blocks]) for name, column in columns.items()}
    chromosomes, keys = rows.sites()
    rows.refuse(np.abs(numbers["PearsonR"]) > 1 + 1e-9, "has a correlation beyond -1 to 1", "bad-value", "Check it.")
    complete = _complete(head, np.isfinite(sum(numbers[name] for name in NEEDED)), "a slope, intercept or r")
    if np.mean(np.abs(numbers["Intercept"][complete]) > _HIGHEST_TYPICAL_INTERCEPT) > 0.25:
        raise head.error(
            "The lines give methylation in percent, but a reference gives it from 0 to 1.",
            code="reference-in-percent",
            hint="Divide Coef and Intercept by 100.",
        )
    return LineTable(chromosomes, keys[complete], {name: values[complete] for name, values in numbers.items()})


def read_curve_table(source: Source | pd.DataFrame, head: TextTable) -> CurveTable:
    """One column names the sites, and those that are headed by a number hold the levels at that age."""
    columns, ages = _age_columns(head)
    others = np.setdiff1d(range(len(head.header)), columns).tolist()
    site = max(others, key=lambda at: np.count_nonzero(parse_site_names(head.arrow(at), Sequences()) >= 0))
    if skipped := [head.header[at] for at in others if at != site and head.header[at]]:
        notify("other-columns", f"{head.source}: not read as ages: {listing(skipped)}.", count=len(skipped))
    blocks = list(number_blocks(source, head, [site], columns))
    names = pa.concat_arrays([block.labels[0].cast(TEXT) for block in blocks])
    rows = _Rows(head, names, np.concatenate([block.lines for block in blocks]))
    chromosomes, keys = rows.sites()
    levels = np.concatenate([block.numbers for block in blocks])[:, np.argsort(ages)]
    outside = np.count_nonzero((levels < 0) | (levels > 1), axis=1) > 0
    rows.refuse(outside, "has a level outside 0 to 1", "level-out-of-range", "Divide percentages by 100.")
    complete = _complete(head, ~np.isnan(levels).any(axis=1), "a level at some age")
    # Levels that are noise from column to column bend more than they rise.
    rises, bends = (np.abs(np.diff(levels[complete], order)).mean() for order in (1, 2))
    if bends > rises and (np.diff(np.sort(ages)) == 1).all():
        raise _not_a_reference(head, "The levels jump from column to column, so these seem to be numbered samples.")
    return CurveTable(chromosomes, keys[complete], np.sort(ages), levels[complete])


def _age_columns(head: TextTable) -> tuple[list[int], FloatArray]:
    headings = pa.array(head.header, TEXT)
    columns = np.flatnonzero(looks_numeric(headings)).tolist()
    try:
        ages = parse_numbers(headings.take(pa.array(columns, pa.int64())))
    except NotANumberError:
        ages = np.empty(0)
    if len(ages) < _FEWEST_CURVE_AGES or len(columns) == len(head.header):
        lacking = (
            f"It has neither the columns {SITE}, {', '.join(NEEDED)}, nor a column of sites beside columns of ages."
        )
        raise _not_a_reference(head, lacking)
    if len(ages) > MAX_CURVE_AGES:
        message = f"The table has {len(ages):,} ages; the limit is {MAX_CURVE_AGES:,}."
        raise head.error(message, code="too-many-ages", hint="Keep every second or tenth.")
    if len(repeated := ages[pd.Index(ages).duplicated()]):
        raise head.error(f"Two columns have the age {repeated[0]:g}.", code="repeated-column", hint="Remove one.")
    if not len(head):
        raise _empty(head)
    return columns, ages


def _not_a_reference(head: TextTable, why: str) -> InputError:
    return head.error(
        f"This is not a reference. {why}",
        code="not-a-reference",
        hint="Give scAge's table or a table of curves, or make a reference from bulk samples with age-reference.",
    )


def _empty(head: TextTable) -> InputError:
    return head.error("The reference has no complete site.", code="empty-reference", hint="Check the export.")


def _complete(head: TextTable, complete: BoolArray, lacking: str) -> BoolArray:
    if not complete.any():
        raise _empty(head)
    if dropped := int((~complete).sum()):
        notify(
            "incomplete-sites", f"{head.source}: left out {counted(dropped, 'site')} without {lacking}.", count=dropped
        )
    return complete
