"""One readable name for each thing.

Where an identifier is unfit to read (`event`, `haplotype`), each table that has it has the name beside it
(`event_name`, `haplotype_name`). Pickers, figures and later analyses show that name and make none of their own.
"""

from collections import Counter
from collections.abc import Iterable

from strandline.results.folder import ResultFolder


def name_column(column: str) -> str:
    return f"{column}_name"


def told_apart(names: Iterable[str]) -> list[str]:
    """The names of different things, with ``(2)``, ``(3)``, ... after those that an earlier one has."""
    given = list(names)
    taken, seen = set(given), Counter[str]()
    unique = []
    for name in given:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return unique


def stored_names(result: ResultFolder, table: str, column: str, values: Iterable[str]) -> dict[str, str]:
    """The names of those of `values` that have one. A result of release 0.2.0 has none."""
    if name_column(column) not in result.tables[table].column_names:
        return {}
    rows = result.arrow(table, [column, name_column(column)], {column: list(values)})
    return dict(zip(*rows.to_pydict().values(), strict=True))
