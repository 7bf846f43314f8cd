"""Which column of a samples sheet gives the populations, when the user names none."""

from collections.abc import Sequence

from strandline.analyses.haplotypes.reading.genotypes.headings import POPULATION_NAMES
from strandline.contract.errors import listing
from strandline.inputs.sheet_table import SheetTable

_NEARLY_POPULATION = (
    "populations", "population code", "population name", "superpopulation", "super pop", "subpopulation", "ethnicity",
    "ethnic group", "ancestry", "race", "origin", "country", "region", "cohort", "group", "breed", "column 2",
)  # fmt: skip


def population_column(sheet: SheetTable, busy: Sequence[str], *, expected: bool) -> str | None:
    """A sheet is `expected` to give populations unless it gives traits. Even so, ``sex`` or ``age`` is none.

    The `busy` columns have another job.
    """
    table = sheet.table
    if (column := sheet.role("population", None, POPULATION_NAMES)) is not None:
        return table.header[column]
    likely = table.matches(*_NEARLY_POPULATION)
    spent = {sheet.id_column} | set(table.matches(*busy)).difference(likely)
    others = [at for at in range(len(table.header)) if at not in spent and len(table.arrow(at).unique()) > 1]
    if not expected or not others:
        return None
    if len(others) == 1 and others[0] in likely:
        return table.header[others[0]]
    raise table.error(
        f"No column is called population. Should people be split by {listing(table.header[at] for at in others)}?",
        code="choose-column",
        hint="Name the column with the population option, or set pool to analyse everybody together.",
        field="population",
        choices=[table.header[at] for at in others[:200]],
    )
