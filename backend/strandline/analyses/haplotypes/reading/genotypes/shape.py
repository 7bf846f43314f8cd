"""Tables that are not one header above one row per person, yet could be misread as such."""

import re

import numpy as np

from strandline.analyses.haplotypes.reading.genotypes.columns import LocusColumns
from strandline.analyses.haplotypes.reading.genotypes.contents import HLA_NAME
from strandline.analyses.haplotypes.reading.genotypes.headings import ID_NAMES, LOCUS_NAMES
from strandline.contract.errors import clipped
from strandline.contract.notices import notify
from strandline.formats.tables.table import TextTable, name_key

_SAMPLED_ROWS, _SAMPLED_COLUMNS = 500, 200


def without_subheader(table: TextTable) -> TextTable:
    """Drop a second header row that only numbers each locus's two columns, or underlines the header."""
    rule = table.cells[: len(table.header)].to_pylist()
    # Without a column of names, single dashes may be somebody who lacks every gene.
    dashes = len(table) > 1 and all(re.fullmatch(r"[-–—=_: ]*", cell) for cell in rule)
    if dashes and (max(map(len, rule)) > 1 or table.matches(*ID_NAMES) or not table.header[0]):
        table = _without_first_row(table)
    first = [name_key(cell) for cell in table.cells[: len(table.header)].to_pylist()]
    # A heading that is merged over both rows stands in each.
    first = ["" if cell == name_key(name) else cell for cell, name in zip(first, table.header, strict=True)]
    numbered = [cell for cell in first if re.fullmatch(r"(allele|al|a)?[12]", cell)]
    in_pairs = [cell[-1] for cell in numbered] == ["1", "2"] * max(1, len(numbered) // 2)
    if len(table) < 2 or not in_pairs:
        return table
    # A person too can be 1 2 at every locus, but has a name.
    if numbered[0].startswith("allele") or (not first[0] and len(numbered) == sum(map(bool, first))):
        return _without_first_row(table)
    return table


def _without_first_row(table: TextTable) -> TextTable:
    notify("second-header", f"{table.source}: line {table.lines[0]} was read as part of the header.")
    return table.take(np.arange(1, len(table)))


def check_shape(table: TextTable, loci: list[LocusColumns]) -> None:
    sample = table.take(np.arange(min(len(table), _SAMPLED_ROWS)))
    names = table.header[:_SAMPLED_COLUMNS]
    cells = sample.text(range(len(names)))
    like_data = sum(name in cells[:, at] or bool(HLA_NAME.fullmatch(name)) for at, name in enumerate(names) if name)
    presence = all(locus.style in ("presence", "dosage") for locus in loci) and len(set(names)) == len(names)
    if 2 * like_data > len(names) and not presence and not table.matches(*ID_NAMES):
        raise table.error(
            "This row seems to hold a person's typing, not the names of the columns.",
            code="no-loci",
            hint="Add a header row, such as id, A_1, A_2, B_1, B_2.",
        )
    used = {column for locus in loci for column in locus.columns}
    for column in sorted({0, *table.matches(*LOCUS_NAMES, *ID_NAMES)} - used):
        if len(values := sample.arrow(column).unique()) < _SAMPLED_ROWS:
            values = table.arrow(column).unique()
        snps = sum(bool(re.fullmatch(r"rs\d+", text)) for text in values[:_SAMPLED_ROWS].to_pylist())
        long = len(loci) == 1 and column in table.matches(*LOCUS_NAMES)
        if len(values) > 1 and (long or 2 * snps > min(len(values), _SAMPLED_ROWS)):
            raise table.error(
                f"The column {clipped(table.header[column])!r} names loci, so the rows are not people.",
                code="loci-in-rows",
                hint="Transpose it to one row per person, or call its columns id, locus and allele.",
            )
