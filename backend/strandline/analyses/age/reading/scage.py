"""scAge's reference table: one straight line of methylation against age for each CpG."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.age.reading.site_names import Chromosomes, Keys, parse_site_names
from strandline.contract.arrays import FloatArray
from strandline.contract.errors import InputError, clipped, counted
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.tables.columns import text_blocks
from strandline.formats.tables.table import TextTable, read_table
from strandline.formats.text import open_bytes

SITE = "ChrPos"
NEEDED = ("PearsonR", "Coef", "Intercept")
OPTIONAL = ("PearsonP", "N")
_HIGHEST_TYPICAL_INTERCEPT = 2
_MOST_COLUMNS = 100


@dataclass(frozen=True)
class ReferenceTable:
    """Rows in the file's order."""

    chromosomes: list[str]
    keys: Keys
    numbers: dict[str, FloatArray]
    """The columns in `NEEDED`, and those in `OPTIONAL` that the file has."""


def is_reference_table(table: TextTable) -> bool:
    return len(table.header) <= _MOST_COLUMNS and all(table.matches(name) for name in ("Coef", "Intercept"))


def read_reference_table(source: Source | pd.DataFrame, max_rows: int | None = None) -> ReferenceTable:
    """Read the table, or its first `max_rows`. Rows without a line are left out, with a notice."""
    if isinstance(source, Source) and max_rows is None:
        # Whatever is untidy or wrong is read again by the slower reader, which mends it or names its line.
        with suppress(InputError):
            if (quick := _as_written(source)) and _is_sound(quick):
                return quick
    return _as_saved(read_table(source, max_rows=max_rows))


def from_arrow(table: pa.Table) -> ReferenceTable:
    chromosomes = Chromosomes()
    keys = parse_site_names(table[SITE].combine_chunks(), chromosomes)
    numbers = {name: table[name].to_numpy() for name in (*NEEDED, *OPTIONAL) if name in table.column_names}
    return ReferenceTable(chromosomes.names, keys, numbers)


def _as_written(source: Source) -> ReferenceTable | None:
    with open_bytes(source) as stream:
        header = stream.readline(200).decode(errors="replace").rstrip("\r\n").split("\t")
    if len(set(header)) < len(header) or not {SITE, *NEEDED} <= set(header) <= {SITE, *NEEDED, *OPTIONAL}:
        return None
    columns = {name: pa.large_string() if name == SITE else pa.float64() for name in header}
    blocks = [block.parse(columns, expected="a reference") for block in text_blocks(source, skip_lines=1)]
    return from_arrow(pa.concat_tables(blocks)) if blocks else None


def _is_sound(table: ReferenceTable) -> bool:
    keys = np.sort(table.keys)
    return bool(
        len(keys)
        and keys[0] >= 0
        and (keys[1:] != keys[:-1]).all()
        and all(np.isfinite(table.numbers[name]).all() for name in NEEDED)
        and np.abs(table.numbers["PearsonR"]).max() <= 1
        and not _in_percent(table.numbers["Intercept"])
    )


def _in_percent(intercepts: FloatArray) -> bool:
    return bool(np.mean(np.abs(intercepts) > _HIGHEST_TYPICAL_INTERCEPT) > 0.25)


def _as_saved(table: TextTable) -> ReferenceTable:
    if not is_reference_table(table):
        raise table.error(
            f"This is not a reference: it lacks the columns {SITE}, {', '.join(NEEDED)}.",
            code="not-a-reference",
            hint="Give scAge's reference table, or make a reference from bulk samples with age-reference.",
        )
    site = 0 if not table.header[0] and not table.matches(SITE) else table.require(SITE)
    numbers = {name: table.numbers(table.require(name)) for name in NEEDED}
    numbers |= {name: table.numbers(column) for name in OPTIONAL if (column := table.find(name)) is not None}
    chromosomes = Chromosomes()
    keys = parse_site_names(table.arrow(site), chromosomes)
    for wrong, fault, code, hint in (
        (keys < 0, "is not a site", "bad-site", "Name sites like chr9_85324737."),
        (pd.Index(keys).duplicated(), "is listed twice", "repeated-site", "Give each site one row."),
        (np.abs(numbers["PearsonR"]) > 1 + 1e-9, "has a correlation beyond -1 to 1", "bad-value", "Check the columns."),
    ):
        if wrong.any():
            row = int(wrong.argmax())
            raise table.error(f"{clipped(table.arrow(site)[row].as_py())!r} {fault}.", code=code, row=row, hint=hint)
    complete = np.isfinite([numbers[name] for name in NEEDED]).all(axis=0)
    if not complete.any():
        raise table.error("The reference has no site with a line.", code="empty-reference", hint="Check the export.")
    if _in_percent(numbers["Intercept"][complete]):
        raise table.error(
            "The lines give methylation in percent, but a reference gives it from 0 to 1.",
            code="reference-in-percent",
            hint="Divide Coef and Intercept by 100.",
        )
    if dropped := int((~complete).sum()):
        message = f"{table.source}: left out {counted(dropped, 'site')} without a correlation, slope or intercept."
        notify("incomplete-sites", message, count=dropped)
    return ReferenceTable(chromosomes.names, keys[complete], {name: row[complete] for name, row in numbers.items()})
