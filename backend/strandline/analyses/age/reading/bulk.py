"""Bulk samples of known age, from a matrix or from one file each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from strandline.analyses.age.analysis import Bulk
from strandline.analyses.age.model.regression import FEWEST_SAMPLES, samples_needed
from strandline.analyses.age.model.settings import SheetColumns, Unit
from strandline.analyses.age.reading.methylation import NO_CALLS, pooled, stream_calls
from strandline.analyses.age.reading.methylation_dialects import recognise
from strandline.analyses.age.reading.methylation_matrix import LevelMatrix, read_level_matrix
from strandline.analyses.age.reading.sheets import known_ages, match_files
from strandline.analyses.age.reading.site_names import POSITION_BITS, Chromosomes, Keys, positions_of
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.file_jobs import map_files
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.tables.table import TextTable, read_head
from strandline.inputs.sheet import Sheet
from strandline.inputs.sheet_table import ID_NAMES, SheetTable, read_sheet


@dataclass(frozen=True)
class Samples:
    names: list[str]
    ages: FloatArray
    """NaN where unknown."""
    unit: Unit | None


@dataclass(frozen=True)
class Training:
    """The samples that have an age, with their levels."""

    samples: Samples
    chromosomes: list[str]
    keys: Keys
    levels: FloatArray
    """Shape (sites, samples)."""
    sites_seen: int


def head_of(bulk: Bulk) -> TextTable | None:
    """The start of the one table given; None if each sample has a file."""
    return None if len(bulk.files) > 1 else read_head(only_table(bulk))


def only_table(bulk: Bulk) -> Source | pd.DataFrame:
    return bulk.file if bulk.files else bulk.loaded


def read_matrix(bulk: Bulk, head: TextTable, sheet: Sheet | None, columns: SheetColumns, unit: Unit | None) -> Training:
    matrix = read_level_matrix(only_table(bulk), head)
    samples, wanted = matrix_samples(matrix, sheet, columns, unit)
    samples, kept = _with_ages(samples, wanted)
    order = np.argsort(matrix.keys, kind="stable")
    levels = np.ascontiguousarray(matrix.levels[np.ix_(order, kept)])
    return Training(samples, matrix.chromosomes, matrix.keys[order], levels, len(order))


def matrix_samples(
    matrix: LevelMatrix, sheet: Sheet | None, columns: SheetColumns, unit: Unit | None
) -> tuple[Samples, BoolArray]:
    """The matrix's samples, and which of them the user's filter keeps. A sheet overrules the matrix's own ages."""
    own = matrix.samples
    names = _sample_names(own)
    if repeated := [name for name, count in Counter(names).items() if count > 1 and (sheet or own.matches(*ID_NAMES))]:
        message = f"The matrix has more than one sample called {listing(map(repr, repeated))}."
        raise own.error(message, code="repeated-id", hint="Give each sample its own name.")
    if sheet is not None:
        described = sheet.read(id_column=columns.id, keep=columns.keep, names=names)
        ages, unit = _required_ages(described.table, columns.age, unit)
        return Samples(names, np.append(ages, np.nan)[described.rows_of(names)], unit), _kept(names, described)
    ages, unit = _required_ages(own, columns.age, unit)
    if not columns.keep:
        return Samples(names, ages, unit), np.ones(len(names), dtype=bool)
    frame = pd.DataFrame(own.text(range(len(own.header))), columns=own.header, index=pd.Index(names, name="row name"))
    return Samples(names, ages, unit), _kept(names, read_sheet(frame, id_column="row name", keep=columns.keep))


def _sample_names(described: TextTable) -> list[str]:
    """The column named like an id, or else the first."""
    if ids := described.matches(*ID_NAMES):
        return list(described.text(ids[0]))
    if described.header and 0 not in described.matches("age"):
        return list(described.text(0))
    return [f"sample {at + 1}" for at in range(len(described))]


def _kept(names: list[str], sheet: SheetTable) -> BoolArray:
    return np.array([name not in sheet.left_out for name in names], dtype=bool)


def file_samples(
    files: Sequence[Source], sheet: Sheet | None, columns: SheetColumns, unit: Unit | None
) -> tuple[Samples, list[Source]]:
    if sheet is None:
        raise InputError(
            "Methylation files do not say how old their samples are.",
            code="missing-input",
            field="samples",
            hint="Give a sheet with each sample's name and age as the samples input.",
        )
    matched = match_files(files, sheet, columns)
    if len(shared := np.flatnonzero(np.bincount(matched.rows[matched.rows >= 0]) > 1)):
        raise InputError(
            f"Several files belong to the sample {listing(matched.sheet.ids[shared])}.",
            code="files-share-a-row",
            hint="Give one file for each sample: join its parts, or give each file its own row in the sheet.",
        )
    ages, unit = _required_ages(matched.sheet.table, columns.age, unit)
    return Samples(matched.names, np.append(ages, np.nan)[matched.rows], unit), matched.files


def read_files(
    bulk: Bulk, sheet: Sheet | None, columns: SheetColumns, unit: Unit | None, *, min_depth: int, min_share: float
) -> Training:
    samples, files = file_samples(bulk.files, sheet, columns, unit)
    samples, kept = _with_ages(samples, np.ones(len(files), dtype=bool))
    chromosomes = Chromosomes()
    read = []
    for names, keys, levels in map_files(_read_levels, [files[at] for at in kept], min_depth, stage="Reading samples"):
        read.append((chromosomes.origins(names)[keys >> POSITION_BITS] + positions_of(keys), levels))
    sites, counts = np.unique(np.concatenate([keys for keys, _ in read]), return_counts=True)
    # A site that too few samples cover never takes a row of the matrix.
    seen, sites = len(sites), sites[counts >= samples_needed(len(read), min_share)]
    matrix = np.full((len(sites), len(read)), np.nan)
    for sample, (keys, levels) in enumerate(read if len(sites) else []):
        rows = np.searchsorted(sites, keys).clip(max=len(sites) - 1)
        found = sites[rows] == keys
        matrix[rows[found], sample] = levels[found]
    return Training(samples, chromosomes.names, sites, matrix, seen)


def _read_levels(source: Source, min_depth: int) -> tuple[list[str], Keys, FloatArray]:
    chromosomes, dialect = Chromosomes(), recognise(source)
    keys, methylated, unmethylated = pooled(stream_calls(source, dialect, chromosomes)) if dialect else NO_CALLS
    # Merged CpGs cannot be adjacent, so such a file lists each strand and counts from zero.
    if dialect and dialect.may_be_zero_based and (np.diff(keys) == 1).any():
        keys = keys + 1
        notify("zero-based", f"{source.name}: the positions were read as zero-based.")
    if dialect and not dialect.has_counts:
        min_depth = 0
        notify("depth-unknown", f"{source.name} has no read counts, so all its levels count.", level="warning")
    deep = methylated + unmethylated >= min_depth
    if not deep.any():
        notify("sample-empty", f"{source.name} has no site with {counted(min_depth, 'read')}.", level="warning")
    return chromosomes.names, keys[deep], methylated[deep] / (methylated + unmethylated)[deep]


def _required_ages(table: TextTable, chosen: str | None, unit: Unit | None) -> tuple[FloatArray, Unit | None]:
    if (found := known_ages(table, chosen, unit)) is None:
        raise table.error(
            "There is no column of ages as plain numbers.",
            code="missing-column",
            hint="Add a column named Age, name one with the age-column option, or give a sheet of ages.",
            field="age_column",
            choices=[name for name in table.header[:200] if name],
        )
    return found


def _with_ages(samples: Samples, wanted: BoolArray) -> tuple[Samples, IntArray]:
    unknown = np.isnan(samples.ages)
    if ageless := [samples.names[at] for at in np.flatnonzero(unknown & wanted)]:
        message = f"Left out {counted(len(ageless), 'sample')} without an age: {listing(ageless)}."
        notify("samples-without-age", message, count=len(ageless), level="warning")
    kept = np.flatnonzero(wanted & ~unknown)
    if len(kept) < FEWEST_SAMPLES or not np.ptp(samples.ages[kept]):
        raise InputError(
            f"A reference needs at least {FEWEST_SAMPLES} samples and two different ages, but there are "
            f"{counted(len(kept), 'sample')} with an age and {counted(len(set(samples.ages[kept])), 'distinct age')}.",
            code="too-few-samples",
            hint="Check the ages, and that the sheet's names match the samples.",
        )
    return Samples([samples.names[at] for at in kept], samples.ages[kept], samples.unit), kept
