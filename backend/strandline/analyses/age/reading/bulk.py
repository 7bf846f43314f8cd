"""Bulk samples of known age, from a matrix or from one file each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from strandline.analyses.age.inputs import Bulk, ColumnOptions, FitOptions
from strandline.analyses.age.model.calls import NO_CALLS, pooled
from strandline.analyses.age.model.clock import ASSUMED_READS, BulkLevels
from strandline.analyses.age.model.regression import FEWEST_SAMPLES, samples_needed
from strandline.analyses.age.model.settings import Unit
from strandline.analyses.age.reading.known_ages import known_ages
from strandline.analyses.age.reading.methylation import stream_calls
from strandline.analyses.age.reading.methylation_dialects import recognise
from strandline.analyses.age.reading.methylation_matrix import LevelMatrix, read_level_matrix
from strandline.analyses.age.reading.reference import unit_needed
from strandline.analyses.age.reading.sheets import animals_of, match_files, shared_rows
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.file_jobs import map_files
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.tables.table import TextTable, made_table, read_head
from strandline.genome.positions import Keys, pack, position_of, sequence_of
from strandline.genome.sequences import Sequences
from strandline.inputs.samples import Found, Samples, Unlisted, match_samples
from strandline.inputs.sheet import Sheet
from strandline.inputs.sheet_table import ID_NAMES, SheetTable, kept_rows


@dataclass(frozen=True)
class AgedSamples:
    """The samples that have an age."""

    names: list[str]
    ages: FloatArray
    unit: Unit
    animals: list[str]
    """A sample of no named animal stands for its own."""
    sources: IntArray
    """Each one's place among the files, or among the samples of the matrix."""


@dataclass(frozen=True)
class Training:
    samples: AgedSamples
    chromosomes: list[str]
    bulk: BulkLevels
    sites_seen: int


def head_of(bulk: Bulk) -> TextTable | None:
    """The start of the one table given; None if each sample has a file."""
    return None if len(bulk.files) > 1 else read_head(only_table(bulk))


def only_table(bulk: Bulk) -> Source | pd.DataFrame:
    return bulk.file if bulk.files else bulk.loaded


def read_matrix(
    bulk: Bulk, head: TextTable, sheet: Sheet | None, columns: ColumnOptions, unit: Unit | None
) -> Training:
    matrix = read_level_matrix(only_table(bulk), head)
    samples = matrix_samples(matrix, sheet, columns, unit)
    order = np.argsort(matrix.keys, kind="stable")
    levels = np.ascontiguousarray(matrix.levels[np.ix_(order, samples.sources)])
    reads = np.full((1, len(samples.names)), ASSUMED_READS, np.float32)
    return Training(samples, matrix.chromosomes, BulkLevels(matrix.keys[order], levels, reads), len(order))


def matrix_samples(matrix: LevelMatrix, sheet: Sheet | None, columns: ColumnOptions, unit: Unit | None) -> AgedSamples:
    """A sheet overrules what the matrix itself says of its samples."""
    own = matrix.samples
    names = _sample_names(own)
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated and (sheet or own.matches(*ID_NAMES)):
        message = f"The matrix has more than one sample called {listing(map(repr, repeated))}."
        raise own.error(message, code="repeated-id", hint="Give each sample its own name.")
    if sheet is not None:
        return _aged(match_samples(Found(names), sheet, columns.rows, unlisted=Unlisted()), columns, unit)
    # A first column whose values repeat, such as the tissue or the age, would make one animal of many samples.
    if repeated and own.header[0]:
        names = _numbered(len(names))
    # The matrix's own columns are the sheet, row for row, under names that need not differ.
    frame = pd.DataFrame(own.text(range(len(own.header))), columns=own.header)
    frame.insert(0, "", names, allow_duplicates=True)
    table = made_table(frame, own.source, own.lines)
    kept = kept_rows(table, columns.rows.keep or ())
    source_of = np.full(len(names), -1)
    source_of[kept] = np.arange(len(kept))
    samples = Samples([names[at] for at in kept], source_of, SheetTable(table.take(kept), 0, frozenset()), source_of)
    return _aged(samples, columns, unit)


def _sample_names(described: TextTable) -> list[str]:
    """The column named like an id, or else the first."""
    if ids := described.matches(*ID_NAMES):
        return list(described.text(ids[0]))
    if described.header and 0 not in described.matches("age"):
        return list(described.text(0))
    return _numbered(len(described))


def _numbered(samples: int) -> list[str]:
    return [f"sample {at + 1}" for at in range(samples)]


def file_samples(
    files: Sequence[Source], sheet: Sheet | None, columns: ColumnOptions, unit: Unit | None
) -> AgedSamples:
    if sheet is None:
        raise InputError(
            "Methylation files do not say how old their samples are.",
            code="missing-input",
            field="samples",
            hint="Give a sheet with each sample's name and age as the samples input.",
        )
    samples = match_files(files, sheet, columns)
    if shared := shared_rows(samples):
        raise InputError(
            f"Several files belong to the sample {listing(shared)}.",
            code="files-share-a-row",
            hint="Give one file for each sample: join its parts, or give each file its own row in the sheet.",
        )
    return _aged(samples, columns, unit)


class _Levels(NamedTuple):
    chromosomes: list[str]
    keys: Keys
    levels: FloatArray
    reads: FloatArray


def read_files(bulk: Bulk, samples: AgedSamples, options: FitOptions) -> Training:
    chromosomes, read = Sequences(), []
    for own in map_files(_read_levels, [bulk.files[at] for at in samples.sources], options, stage="Reading samples"):
        sequences = chromosomes.number(own.chromosomes, add=True)[sequence_of(own.keys)]
        read.append(own._replace(keys=pack(sequences, position_of(own.keys))))
    sites, counts = np.unique(np.concatenate([own.keys for own in read]), return_counts=True)
    # A site that too few samples cover never takes a row of the matrix.
    seen, sites = len(sites), sites[counts >= samples_needed(len(read), options.min_sample_share)]
    levels, reads = np.full((len(sites), len(read)), np.nan), np.zeros((len(sites), len(read)), np.float32)
    for sample, own in enumerate(read if len(sites) else []):
        rows = np.searchsorted(sites, own.keys).clip(max=len(sites) - 1)
        found = sites[rows] == own.keys
        levels[rows[found], sample], reads[rows[found], sample] = own.levels[found], own.reads[found]
    return Training(samples, chromosomes.names, BulkLevels(sites, levels, reads), seen)


def _read_levels(source: Source, options: FitOptions) -> _Levels:
    chromosomes, dialect = Sequences(), recognise(source, options.five_columns)
    keys, methylated, unmethylated = pooled(stream_calls(source, dialect, chromosomes)) if dialect else NO_CALLS
    # Merged CpGs cannot be adjacent, so such a file lists each strand and counts from zero.
    if dialect and dialect.may_be_zero_based and (np.diff(keys) == 1).any():
        keys = keys + 1
        notify("zero-based", f"{source.name}: the positions were read as zero-based.")
    reads = methylated + unmethylated
    levels, deep = methylated / reads, reads >= options.min_depth
    if dialect and not dialect.has_counts:
        reads, deep = np.full(len(keys), ASSUMED_READS), np.ones(len(keys), dtype=bool)
        notify("depth-unknown", f"{source.name} has no read counts, so all its levels count.", level="warning")
    if not deep.any():
        notify("sample-empty", f"{source.name} has no site with {counted(options.min_depth, 'read')}.", level="warning")
    return _Levels(chromosomes.names, keys[deep], levels[deep], reads[deep].astype(np.float32))


def _aged(samples: Samples, columns: ColumnOptions, unit: Unit | None) -> AgedSamples:
    assert samples.sheet is not None
    table = samples.sheet.table
    if (known := known_ages(table, columns.age_column, unit)) is None:
        raise table.error(
            "There is no column of ages as plain numbers.",
            code="missing-column",
            hint="Add a column named Age, name one with the age-column option, or give a sheet of ages.",
            field="age_column",
            choices=[name for name in table.header[:200] if name],
        )
    names, ages = np.array(samples.names, dtype=object), np.append(known.ages, np.nan)[samples.rows]
    if len(ageless := names[np.isnan(ages)]):
        message = f"Left out {counted(len(ageless), 'sample')} without an age: {listing(ageless)}."
        notify("samples-without-age", message, count=len(ageless), level="warning")
    kept = np.flatnonzero(~np.isnan(ages))
    if len(kept) < FEWEST_SAMPLES or not np.ptp(ages[kept]):
        raise InputError(
            f"A reference needs at least {FEWEST_SAMPLES} samples and two different ages, but there are "
            f"{counted(len(kept), 'sample')} with an age and {counted(len(set(ages[kept])), 'distinct age')}.",
            code="too-few-samples",
            hint="Check the ages, and that the sheet's names match the samples.",
        )
    if known.unit is None:
        raise unit_needed(f"The column {known.column!r} of {table.source}", "the cells' ages will be in it too")
    animals = np.where(found.codes >= 0, found.labels, names) if (found := animals_of(samples, columns)) else names
    return AgedSamples(names[kept].tolist(), ages[kept], known.unit, animals[kept].tolist(), samples.sources[kept])
