"""What the columns of a genotype table hold, judged from rows spread over it."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from strandline.formats.tables.table import TextTable

PRESENT, ABSENT = frozenset({"1", "+", "pos", "true", "yes"}), frozenset({"0", "-", "neg", "false", "no"})
_COUNTS = PRESENT | ABSENT | {"2"}
GENOTYPE = re.compile(r"([^/|,;\s]+)(?:\s*[/|,;]\s*|\s+)([^/|,;\s]+)|([ACGTNIDBacgtnidb0-])([ACGTNIDBacgtnidb0-])?")
"""Two alleles in one cell: ``A/G``, ``120 124``, ``AG``, or ``A`` for a homozygote."""
HLA_NAME = re.compile(r"(?:[\w-]+\*)?\d+(?::\w+)+")
_TWO_HLA_NAMES = r"\d+:[\w:]+[ ,;]+\d+:[\w:]+"
_CLEAR_GENOTYPE = re.compile(rf"(?i)[^/|\s]+\s*[/|]\s*[^/|\s]+|[ACGTIDB-][ ,;]?[ACGTIDB-]|{_TWO_HLA_NAMES}")
_TWO_ALLELES = re.compile(rf"(?i)[ACGTIDB-][/| ,;]?[ACGTIDB-]|[^:/|]+[/|][^:/|]+|.+\+.+|{_TWO_HLA_NAMES}")
# The + of a star allele, *36+*10, joins two copies on one chromosome, and that of 1.2E+05 nothing.
_GL = re.compile(r"(?!\*|-?[\d.,]+[eE]\+\d+$).*[\w*?]\s*[+^]\s*[\w*?].*|[\w-]+\*\d.*")
SNP, KIR = re.compile(r"(?i)rs\d"), re.compile(r"(?i)(kir)?[-_ ]?[23]d[lsp]")
"""How the names of such loci start."""
_SAMPLED_ROWS = 2_000
_SAMPLED_CHARACTERS = 500
_FEWEST_SERIALS = 20


class Contents:
    def __init__(self, table: TextTable, missing: frozenset[str]) -> None:
        rows = np.arange(0, len(table), -(-len(table) // _SAMPLED_ROWS))
        cells = table.take(rows).text(range(len(table.header)))
        self.values = [
            Counter({text: count for text, count in Counter(column).items() if text.lower() not in missing})
            for column in cells.T.tolist()
        ]

    def share(self, column: int, test: Callable[[str], object]) -> float:
        values = self.values[column]
        return sum(count for text, count in values.items() if test(text[:_SAMPLED_CHARACTERS])) / max(1, values.total())

    def is_counts(self, column: int, least_share: float = 0.9) -> bool:
        return self.share(column, lambda text: whole(text) in _COUNTS) > least_share

    def holds_two_alleles(self, column: int) -> bool:
        return self.share(column, _TWO_ALLELES.fullmatch) > 0.5

    def holds_gl_strings(self, column: int) -> bool:
        """A homozygote may be written as one bare allele."""
        clear = self.share(column, _GL.fullmatch)
        return clear > 0 and clear + self.share(column, re.compile(r"\d+(:\w+)+").fullmatch) > 0.5

    def holds_genotypes(self, column: int) -> bool:
        if _are_serial_numbers(self.values[column]):
            return False
        clear = self.share(column, _CLEAR_GENOTYPE.fullmatch)
        return clear > 0.5 or (clear > 0 and self.share(column, lambda t: len(t) < 3 and GENOTYPE.fullmatch(t)) > 0.9)


def whole(text: str) -> str:
    """``1`` for the ``1.0`` that a column with gaps turns into."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", text.lower())


def _are_serial_numbers(values: Counter[str]) -> bool:
    """In laboratory numbers such as ``123/19``, one part never repeats."""
    parts = [text.split("/") for text in values if re.fullmatch(r"[\w-]+/[\w-]+", text)]
    return len(parts) >= _FEWEST_SERIALS and any(len(set(side)) == values.total() for side in zip(*parts, strict=True))
