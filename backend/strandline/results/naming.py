"""One readable name for each thing.

Where an identifier is unfit to read (`event`, `haplotype`), each table that has it has the name beside it
(`event_name`, `haplotype_name`). Pickers, figures and later analyses show that name and make none of their own.
"""

from collections import Counter
from collections.abc import Iterable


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
