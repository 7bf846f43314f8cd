"""The sheet that gives each cell, or each sample, a condition."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.inputs import ComparisonOptions
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.notices import notify
from strandline.formats.tables.table import name_key
from strandline.inputs.groups import BATCH_NAMES, DONOR_NAMES, NO_ADJUSTMENT, Groups
from strandline.inputs.samples import Found, Grouping, Mismatch, Role, Samples, Unlisted, group_role, match_samples
from strandline.inputs.sheet_table import filtered_columns
from strandline.inputs.study_design import StudyDesign, study_design

_SAMPLE = "the sample"
_CULTURE_NAMES = ("culture", "culture id", "biological replicate", "replicate", "replicate id", "rep")
_UNLISTED = Mismatch(
    "cells-without-group", "{sheet} gives no group to {count}, whose exchanges are not compared: {names}.", "cell"
)


@dataclass(frozen=True)
class Conditions:
    """Each array has an entry for every cell."""

    column: str
    names: list[str]
    """The baseline first."""
    group: IntArray
    """-1 for a cell in no group."""
    design: StudyDesign
    """Where the sheet names no replicates, the samples are its donors."""

    @property
    def replicate(self) -> IntArray:
        design = self.design
        if design.pairs:
            return pd.factorize(design.covariates[design.pairs])[0]
        assert design.units
        return design.units.codes


def read_conditions(
    sheet: Groups, samples: list[str], cells: list[str], files: list[str], options: ComparisonOptions
) -> Conditions:
    """`files` are the cells' own, or empty. Where cells share a name, the sheet calls them ``sample:cell``."""
    names = (
        cells if len(set(cells)) == len(cells) else [f"{one}:{cell}" for one, cell in zip(samples, cells, strict=True)]
    )
    table = sheet.read(
        id_column=options.sheet.id_column, keep=options.sheet.keep, names=[*names, *set(samples)], file_names=files
    )
    found = Found(names, [[file] for file in files])
    if np.isin(samples, table.ids).sum() > np.isin(names, table.ids).sum():
        found = Found(samples)
    role = group_role(options.group_by, required=True)
    matched = match_samples(found, table, options.sheet, unlisted=Unlisted(kept=_UNLISTED, needs=role))
    # A cell that the user's filter removes is still analysed, but is in no group.
    matched = replace(matched, names=names, source_of=np.arange(len(names)))
    grouping = matched.groups(role)
    assert grouping is not None
    if not grouping.order:
        raise InputError(
            "The sheet gives no cell a group.",
            code="sheet-matches-nothing",
            field="groups",
            hint="Fill in the column of groups.",
        )
    baseline = options.baseline or grouping.order[0]
    if baseline not in grouping.order:
        message = f"The groups are {listing(grouping.order)}, and none is {clipped(baseline)!r}."
        raise InputError(
            message, code="unknown-group", field="baseline", choices=grouping.order, hint="Choose one of them."
        )
    order = [baseline, *(name for name in grouping.order if name != baseline)]
    group = pd.Index(order).get_indexer(pd.Index(grouping.labels))
    spent = [grouping.column, *filtered_columns(options.sheet.keep)]
    design = _design(matched, group, pd.factorize(np.array(samples))[0], options.adjust_for or [], spent)
    return Conditions(grouping.column, order, group, design)


def _design(cells: Samples, group: IntArray, sample: IntArray, adjust_for: list[str], spent: list[str]) -> StudyDesign:
    """The replicates are the donors, or else the cultures or the samples. Plates stand in where there are none."""

    def parts(*codes: IntArray) -> int:
        """Into how many sets these cut the groups."""
        return len(np.unique(np.column_stack([group, *codes])[group >= 0], axis=0))

    donors, plates = (_columns(cells, names, spent) for names in (DONOR_NAMES, BATCH_NAMES))
    cultures = next(iter(_columns(cells, _CULTURE_NAMES, [*spent, *adjust_for])), None)
    if NO_ADJUSTMENT in map(str.casefold, adjust_for) or any(len(column.order) > 1 for column in donors):
        cultures = None
    origin = cultures.codes if cultures else sample
    # Several cultures of each of several samples are no more independent than the samples are.
    if not parts() < parts(origin) < (group >= 0).sum() or parts() < parts(sample) <= parts(origin):
        cultures = None
    if cultures:
        grouped = group >= 0
        within = [one for one in plates if parts(one.codes, origin) == len(np.unique(one.codes[grouped]))]
        spent = [*spent, cultures.column, *(one.column for one in within)]
    design = study_design(cells, group, adjust_for, spent=spent)
    if design.pairs:
        return design
    if design.units:
        column = design.units.column
        if column in [one.column for one in plates] and parts(design.units.codes) > parts(origin):
            message = (
                f"The values of {column!r} outnumber the cultures or samples, so the intervals do not allow for "
                "differences between cultures. If there are replicate cultures, name them in a column culture."
            )
            notify("no-replicates", message, level="warning")
        return design
    if cultures:
        notify("replicates", f"The values of {cultures.column!r} in each group were compared as the replicates.")
        # Replicate 1 of one condition need have nothing to do with replicate 1 of another.
        codes, names = pd.factorize(np.where(group >= 0, cultures.labels + " " + group.astype(str), np.array(None)))
        return replace(design, units=Grouping(cultures.column, list(names), codes))
    return replace(design, covariates=design.covariates.assign(**{_SAMPLE: sample.astype(str)}), pairs=_SAMPLE)


def _columns(cells: Samples, names: tuple[str, ...], spent: list[str]) -> list[Grouping]:
    """The sheet's columns with one of these names that have no other job."""
    assert cells.sheet is not None
    table, taken = cells.sheet.table, set(map(name_key, spent))
    titles = [table.header[at] for at in table.matches(*names) if name_key(table.header[at]) not in taken]
    return [column for title in titles if (column := cells.groups(Role("adjust_for", title)))]
