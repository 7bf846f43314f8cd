"""Which samples are analysed, which are pooled into one, and which group each belongs to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from strandline.analyses.splicing.model.matrix import MAX_SAMPLES
from strandline.analyses.splicing.reading.junction_files import JunctionFile, repeated_sample
from strandline.contract.arrays import BoolArray, IntArray, TextArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.inputs.groups import GROUP_NAMES, Groups
from strandline.inputs.sheet_table import SheetTable


@dataclass(frozen=True)
class Design:
    samples: list[str]
    sample_of: IntArray
    """For each sample or cell that was read, its place in `samples`; -1 if it is left out."""
    groups: list[str] | None = None
    """Each sample's group, "" for none."""
    group_order: tuple[str, ...] = ()
    group_column: str | None = None
    pooled: bool = False

    @property
    def group_numbers(self) -> IntArray:
        return pd.Index(self.group_order, dtype=object).get_indexer(pd.Index(self.groups or [""] * len(self.samples)))


@dataclass(frozen=True)
class SheetChoices:
    group_by: str | None = None
    pool_by: str | None = None
    id_column: str | None = None
    keep: Sequence[str] | None = None


def read_sheet(
    groups: Groups, choices: SheetChoices, names: Sequence[str], origins: Sequence[JunctionFile]
) -> SheetTable:
    file_names = [file.source.file_name for file in origins if file.sample is not None]
    return groups.read(id_column=choices.id_column, keep=choices.keep, names=names, file_names=file_names)


def lay_out(groups: Groups | None, choices: SheetChoices, names: list[str], origins: Sequence[JunctionFile]) -> Design:
    """`origins` gives the file of each of `names`."""
    if groups is not None:
        design = _from_sheet(read_sheet(groups, choices, names, origins), choices, names, origins)
    elif given := [option for option, value in vars(choices).items() if value]:
        raise InputError(
            f"The option {given[0].replace('_', '-')} needs a sheet of groups.",
            code="missing-input",
            field="groups",
            hint=Groups.description,
        )
    else:
        design = Design(names, np.arange(len(names)))
    if len(design.samples) > MAX_SAMPLES:
        raise InputError(
            f"There are {len(design.samples):,} samples or barcodes with reads; the limit is {MAX_SAMPLES:,}.",
            code="too-many-samples",
            field="groups",
            hint="Give a sheet of the barcodes that are cells, and pool them with the pool-by option.",
        )
    return design


def _from_sheet(sheet: SheetTable, choices: SheetChoices, names: list[str], origins: Sequence[JunctionFile]) -> Design:
    ids = _sheet_ids(sheet, names, origins)
    rows = sheet.rows_of(ids)
    pools = (
        None if choices.pool_by is None else _labels(sheet, sheet.table.require(choices.pool_by, field="pool_by"), rows)
    )
    column = sheet.role("group_by", choices.group_by, GROUP_NAMES, required=pools is None and bool(sheet.columns))
    groups = np.full(len(names), "", object) if column is None else _labels(sheet, column, rows)

    filtered = np.array([name in sheet.left_out for name in ids])
    unlisted = ((rows < 0) if pools is None else (pools == "")) & ~filtered
    dropped = unlisted & ((pools is not None) | np.array([file.kind == "STARsolo" for file in origins]))
    kept = ~(filtered | dropped)
    _report(sheet, np.array(names, object), rows, unlisted & ~dropped, dropped)
    if not kept.any():
        raise sheet.table.error("The sheet leaves no sample to analyse.", code="no-samples", hint="Check its rows.")

    labels = np.array(ids, object) if pools is None else _pool_names(pools, groups, kept)
    # Pools follow the sheet's order, and single samples the data's.
    order = np.flatnonzero(kept) if pools is None else np.flatnonzero(kept)[np.argsort(rows[kept], kind="stable")]
    sample_of = np.full(len(names), -1)
    sample_of[order], samples = pd.factorize(labels[order])
    design = Design(list(samples), sample_of, pooled=pools is not None)
    if column is None:
        return design
    per_sample = groups[order][np.unique(sample_of[order], return_index=True)[1]].tolist()
    present = set(per_sample) - {""}
    group_order = tuple(name for name in pd.unique(sheet.labels(column)) if name in present)
    return replace(design, groups=per_sample, group_order=group_order, group_column=sheet.table.header[column])


def _labels(sheet: SheetTable, column: int, rows: IntArray) -> TextArray:
    labels: TextArray = np.append(sheet.labels(column), "")[rows]
    return labels


def _sheet_ids(sheet: SheetTable, names: list[str], origins: Sequence[JunctionFile]) -> list[str]:
    """Each sample's name in the sheet: its own, or else the one that its file's name starts with."""
    listed, exact = {*sheet.ids, *sheet.left_out}, set(names)
    owners = sheet.owners("" if file.sample is None else file.source.file_name for file in origins)
    ids = [
        name if name in listed or owner is None or owner in exact else owner
        for name, owner in zip(names, owners, strict=True)
    ]
    if repeated := [name for name, count in Counter(ids).items() if count > 1]:
        first, second, *_ = (file for name, file in zip(ids, origins, strict=True) if name == repeated[0])
        raise repeated_sample(repeated[0], first.source.name, second.source.name)
    return ids


def _pool_names(pools: TextArray, groups: TextArray, kept: BoolArray) -> TextArray:
    """A pool with cells of several groups, such as a donor's cell types, becomes one sample per group."""
    if len(set(zip(pools[kept], groups[kept], strict=True))) == len(set(pools[kept])):
        return pools
    notify("pools-split", "Some pools hold cells of several groups, so cells were pooled within each group.")
    names: TextArray = np.where(groups == "", pools, pools + " / " + groups)
    return names


def _report(sheet: SheetTable, names: TextArray, rows: IntArray, ungrouped: BoolArray, dropped: BoolArray) -> None:
    source = sheet.table.source
    if count := int(ungrouped.sum()):
        message = (
            f"{source} does not list {counted(count, 'sample')}, kept without a group: {listing(names[ungrouped])}."
        )
        notify("samples-not-in-sheet", message, count=count, level="warning")
    if count := int(dropped.sum()):
        message = (
            f"Left out {counted(count, 'cell')} that {source} omits or gives no pool: {listing(names[dropped], 3)}."
        )
        notify("cells-left-out", message, count=count, level="warning")
    if len(absent := np.delete(sheet.ids, rows[rows >= 0])):
        message = f"{source} lists {counted(len(absent), 'sample')} for which there are no reads: {listing(absent)}."
        notify("samples-without-data", message, count=len(absent), level="warning")
