"""Which samples are analysed, which are pooled into one, which group each belongs to, and what is compared."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from strandline.analyses.splicing.inputs import StudyOptions
from strandline.analyses.splicing.model.changes import Comparison
from strandline.analyses.splicing.model.matrix import MAX_SAMPLES
from strandline.analyses.splicing.reading.junction_alignments import as_listed
from strandline.analyses.splicing.reading.junction_files import JunctionFile, repeated_sample
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, listing
from strandline.contract.notices import collect_notices, notify
from strandline.inputs.groups import BATCH_NAMES, DONOR_NAMES, NO_ADJUSTMENT, Groups
from strandline.inputs.samples import (
    Found,
    Grouping,
    Mismatch,
    Role,
    Samples,
    Unlisted,
    group_role,
    match_samples,
    needs_sheet,
    sheet_text,
)
from strandline.inputs.sheet_table import SheetTable
from strandline.inputs.study_design import StudyDesign, study_design
from strandline.results.naming import told_apart
from strandline.stats.proportions import Model

MAX_PAIRED_GROUPS, MAX_COMPARISONS = 10, 1000
OTHERS = "all others"
_UNGROUPED = Mismatch("samples-not-in-sheet", "{sheet} does not list {count}, kept without a group: {names}.")
_LEFT_OUT = Mismatch(
    "cells-left-out", "Left out {count} that {sheet} omits or gives no pool: {names}.", "cell", shown=3
)
_WITHOUT_READS = Mismatch("samples-without-data", "{sheet} lists {count} for which there are no reads: {names}.")


@dataclass(frozen=True)
class Study:
    samples: Samples
    groups: Grouping | None = None
    pooled: bool = False
    droplets: bool = False
    """The samples are single droplet cells."""

    @property
    def group_order(self) -> list[str]:
        return self.groups.order if self.groups else []

    def design(self, options: StudyOptions) -> StudyDesign | None:
        """None unless there are groups to compare."""
        if self.groups is None or len(self.groups.order) < 2:
            return None
        spent = [self.groups.column]
        return study_design(self.samples, self.groups.codes, options.adjust_for, spent=spent, by_replicates=True)

    def columns(self) -> pd.DataFrame:
        """The sheet's other columns for each sample, as text. A pool has a value only if its members agree in it."""
        if (sheet := self.samples.sheet) is None:
            return pd.DataFrame()
        header, kept = sheet.table.header, self.samples.source_of >= 0
        own = self.groups.column if self.groups else None
        wanted = [
            at for at, name in enumerate(header) if name and at != sheet.id_column and (name, own) != ("group", "group")
        ]
        cells = np.vstack([sheet.table.text(wanted), np.full((1, len(wanted)), "")])[self.samples.source_rows[kept]]
        frame = pd.DataFrame(cells, columns=told_apart(["group", *(header[at] for at in wanted)])[1:], dtype=str)
        if not (self.pooled and wanted):
            return frame
        pools = frame.groupby(self.samples.source_of[kept])
        return pools.first().where(pools.nunique() == 1, "")


def lay_out(groups: Groups | None, options: StudyOptions, names: list[str], origins: Sequence[JunctionFile]) -> Study:
    """`origins` gives the file of each of `names`."""
    barcodes = np.array([file.holds_barcodes for file in origins], bool)
    if groups is None:
        adjusted = [name for name in options.adjust_for or () if name.casefold() != NO_ADJUSTMENT]
        given = {"group_by": options.group_by, "pool_by": options.pool_by, "adjust_for": adjusted} | vars(options.sheet)
        if needing := [option for option, value in given.items() if value]:
            raise needs_sheet(needing[0])
    elif barcodes.any():
        listed = sheet_text(groups)
        names = [as_listed(name, listed) if barcode else name for name, barcode in zip(names, barcodes, strict=True)]
    pool = None if options.pool_by is None else Role("pool_by", options.pool_by)
    samples = match_samples(
        Found(names, [() if file.sample is None else (file.source.file_name,) for file in origins]),
        groups,
        options.sheet,
        unlisted=Unlisted(barcodes | bool(pool), _UNGROUPED, _LEFT_OUT, needs=pool),
        absent=_WITHOUT_READS,
    )
    _check(samples, origins)
    role = group_role(options.group_by, required=not pool and _may_hold_groups(samples.sheet))
    grouping = samples.groups(role)
    if pool and (pools := samples.groups(pool)):
        samples = samples.pooled(pools, within=grouping)
        grouping = grouping and samples.groups(group_role(grouping.column))
    if len(samples.names) > MAX_SAMPLES:
        raise InputError(
            f"There are {len(samples.names):,} samples or barcodes with reads; the limit is {MAX_SAMPLES:,}.",
            code="too-many-samples",
            field="groups",
            hint="Give a sheet of the barcodes that are cells, or pool them with the pool-by option.",
        )
    return Study(samples, grouping, bool(pool), droplets=bool(barcodes.any()) and not pool)


def _check(samples: Samples, origins: Sequence[JunctionFile]) -> None:
    if (sheet := samples.sheet) is None:
        return
    rows = samples.source_rows
    if len(repeats := np.flatnonzero(pd.Index(rows).duplicated() & (rows >= 0))):
        first, second, *_ = (origins[int(at)].source.name for at in np.flatnonzero(rows == rows[repeats[0]]))
        raise repeated_sample(sheet.ids[rows[repeats[0]]], first, second)
    if not samples.names:
        raise sheet.table.error("The sheet leaves no sample to analyse.", code="no-samples", hint="Check its rows.")


def _may_hold_groups(sheet: SheetTable | None) -> bool:
    """A sheet of pseudotime and coordinates, perhaps with donors and batches, has no groups to ask about."""

    def is_measurement(column: int) -> bool:
        assert sheet
        values = pd.to_numeric(pd.Series(sheet.table.text(column)).str.replace(",", "."), errors="coerce")
        return bool(2 * values[values % 1 > 0].nunique() > len(values))

    others = [at for at, name in enumerate(sheet.table.header) if name and at != sheet.id_column] if sheet else []
    rest = set(others).difference(sheet.table.matches(*DONOR_NAMES, *BATCH_NAMES) if sheet else ())
    return not all(map(is_measurement, rest or others))


def foreseen(
    groups: Groups | None, options: StudyOptions, files: Sequence[JunctionFile], known: Sequence[str] = ()
) -> tuple[list[str], Study]:
    """The names that the files will give, and their layout, so that a fault in the sheet need not wait for hours.

    Files that name their own samples are taken to hold the sheet's, of which some may be `known`.
    """
    names, origins = [file.sample for file in files if file.sample], [file for file in files if file.sample]
    with collect_notices():
        if groups is not None and (runs := [file for file in files if file.sample is None]):
            listed = sheet_text(groups)
            barcodes = [name for run in runs if run.tags for name in run.tags.seen]
            seen = {as_listed(name, listed) for name in [*known, *barcodes]} & listed
            ids = groups.read(id_column=options.sheet.id_column, keep=options.sheet.keep, names=seen).ids
            barcodes = pd.Index(ids).difference(names, sort=False).tolist()
            names, origins = names + barcodes, origins + runs[:1] * len(barcodes)
        study = lay_out(groups, options, names, origins)
        study.design(options)
    return names, study


def comparisons(study: Study, design: StudyDesign, options: StudyOptions) -> list[Comparison]:
    order, codes = study.group_order, design.groups
    paired = options.compare == "pairs" or (options.compare is None and len(order) <= MAX_PAIRED_GROUPS)
    if not paired and options.compare is None:
        notify("many-groups", f"There are {len(order):,} groups, so each was compared with all others together.")
    if (count := len(order) * (len(order) - 1) // 2 if paired else len(order)) > MAX_COMPARISONS:
        message = f"{len(order):,} groups make {count:,} comparisons; the limit is {MAX_COMPARISONS:,}."
        raise InputError(
            message, code="too-many-comparisons", field="group_by", hint="Choose a column of fewer groups."
        )

    def comparison(a: int | None, b: int) -> Comparison:
        first, second = (codes >= 0) & (codes != b) if a is None else codes == a, codes == b
        replicate_of, full, null = design.replicates(first, second)
        side: IntArray = np.select([first, second], [0, 1], -1)
        names = OTHERS if a is None else order[a], order[b]
        return Comparison(names, side, replicate_of, Model.of(full, null), adjusted=len(design.covariates.columns) > 0)

    numbers = range(len(order))
    found = [comparison(*pair) for pair in (combinations(numbers, 2) if paired else [(None, b) for b in numbers])]
    if untestable := [one.title for one in found if not _is_testable(one.model)]:
        message = (
            f"There are no p-values for {listing(untestable)}. Each side needs two replicates, which show how much "
            "they vary, and must not follow from what the test allows for."
        )
        notify("no-replicates", message, count=len(untestable), level="warning")
    return found


def _is_testable(model: Model) -> bool:
    replicated = np.bincount(model.side[model.stratum], minlength=2).min() >= 2
    return bool(replicated and model.nuisance < np.linalg.matrix_rank(model.x) < len(model.stratum))
