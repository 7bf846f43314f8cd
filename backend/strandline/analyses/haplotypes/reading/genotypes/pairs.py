"""Which two columns of a genotype table hold the two alleles of one locus."""

import re
from collections import Counter, defaultdict
from itertools import pairwise

from strandline.analyses.haplotypes.reading.genotypes.contents import KIR, Contents
from strandline.analyses.haplotypes.reading.genotypes.headings import NEVER_LOCI, NEVER_PAIRS, SIDE
from strandline.contract.errors import clipped
from strandline.formats.tables.table import TextTable, name_key

_MEASUREMENT = re.compile(r"-?\d*[.,]\d{2,}(?:[eE]-?\d+)?")
_NUMBERED_LOCI = re.compile(r"(?i)rs\d*|snp|gene|locus|marker")


def find_pairs(table: TextTable, contents: Contents) -> list[tuple[str, tuple[int, int]]]:
    """Two columns are one locus if their names say so and they hold single alleles."""
    header = table.header
    free = set(range(len(header)))
    found = []
    _check_repeated_sides(table)
    named = _named_pairs(header)
    loose = set(free).difference(*((first, second) for _, first, second, _ in named))
    other_counts = any(contents.is_counts(c) and name_key(header[c]) not in NEVER_LOCI and header[c] for c in loose)
    for name, first, second, firm in named:
        both = (first, second)
        if not free.issuperset(both) or name_key(name) in NEVER_PAIRS:
            continue
        if all(map(contents.holds_two_alleles, both)):
            continue
        if _are_separate(contents, both, name, other_counts) if not firm else _are_signed(contents, both):
            continue
        free.difference_update(both)
        found.append((name, both))
    return found


def _check_repeated_sides(table: TextTable) -> None:
    """Under ``Allele 1, Allele 2, Allele 1, Allele 2`` the columns of one name belong to different loci."""
    neighbours = Counter(pairwise(table.header))
    for (first, second), count in neighbours.items():
        if count > 1 and first.endswith("1") and second == first[:-1] + "2":
            raise table.error(
                f"The columns {clipped(first)!r} and {clipped(second)!r} occur {count} times.",
                code="repeated-locus",
                hint="Give one header row that names each locus in its own columns: A_1, A_2, B_1, B_2.",
            )


def _are_signed(contents: Contents, both: tuple[int, int]) -> bool:
    """``EV_1 EV_2`` with negative fractions are measurements, whatever their names suggest."""
    return any(contents.share(column, re.compile(r"-\d*[.,]\d*[1-9].*").fullmatch) > 0.1 for column in both)


def _are_separate(contents: Contents, both: tuple[int, int], name: str, other_counts: bool) -> bool:
    """``A1 A2`` is a locus, but ``KIR2DL1 KIR2DL2`` is two genes and ``dose1 dose2`` two measurements."""
    if KIR.fullmatch(name):
        return True
    if all(map(contents.is_counts, both)):
        return other_counts or bool(_NUMBERED_LOCI.fullmatch(name))
    if _NUMBERED_LOCI.fullmatch(name) and all(map(contents.holds_genotypes, both)):
        return True
    if not all(contents.values[column] for column in both):
        return True
    return all(contents.share(column, _MEASUREMENT.fullmatch) > 0.5 for column in both)


def _named_pairs(header: list[str]) -> list[tuple[str, int, int, bool]]:
    """Name, both columns, and whether the names leave no doubt. The surest kinds of pair come first."""
    same: defaultdict[str, list[int]] = defaultdict(list)
    sides: defaultdict[tuple[str, bool], dict[int, int]] = defaultdict(dict)
    stems = {}
    for column, name in enumerate(header):
        same[re.sub(r"\.\.\.\d+$", "", name).casefold()].append(column)
        if parts := SIDE.fullmatch(name):
            stems[column] = parts[1]
            side = "1a2b3c".index((parts[3] or parts[4]).lower()) // 2
            sides[parts[1].casefold(), bool(parts[2])][side] = column
    pairs = [
        (re.sub(r"\.\.\.\d+$", "", header[found[0]]), found[0], found[1], True)
        for name, found in same.items()
        if name and len(found) == 2
    ]
    # These come before the sides, or SNP_1 SNP_1.1 SNP_2 SNP_2.1 would pair SNP_1 with SNP_2.
    for (stem, firm), found in sides.items():
        if firm and len(found) == 1 and len(same.get(stem, ())) == 1:
            pairs.append((header[same[stem][0]], same[stem][0], min(found.values()), True))
    # A name merged over two cells of a spreadsheet leaves the second without one.
    merged = {at: name for at, name in enumerate(header[:-1]) if name and not header[at + 1]}
    for (stem, firm), found in sorted(sides.items(), key=lambda item: not item[0][1]):
        if found.keys() == {0, 1} and not merged.keys() >= set(found.values()):
            pairs.append((stems[found[0]], found[0], found[1], firm and stem not in ("snp", "gene")))
    return pairs + [(name, at, at + 1, False) for at, name in merged.items()]
