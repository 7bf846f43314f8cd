"""The sheet that gives each cell, or each sample, a condition."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.inputs import ComparisonOptions
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, clipped, listing
from strandline.inputs.groups import Groups
from strandline.inputs.samples import Found, Mismatch, Unlisted, group_role, match_samples
from strandline.inputs.sheet_table import filtered_columns
from strandline.inputs.study_design import StudyDesign, study_design

_SAMPLE = "the sample"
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
    design = study_design(
        matched, group, options.adjust_for, spent=[grouping.column, *filtered_columns(options.sheet.keep)]
    )
    if not (design.units or design.pairs):
        numbered = pd.factorize(np.array(samples))[0].astype(str)
        design = replace(design, covariates=design.covariates.assign(**{_SAMPLE: numbered}), pairs=_SAMPLE)
    return Conditions(grouping.column, order, group, design)
