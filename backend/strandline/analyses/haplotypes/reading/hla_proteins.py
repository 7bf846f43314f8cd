"""The amino acids of HLA alleles, from the protein alignments of IPD-IMGT/HLA."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from strandline.analyses.haplotypes.reading import hla_names
from strandline.analyses.haplotypes.reading.hla_tables import Nomenclature
from strandline.contract.arrays import IntArray, TextArray
from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from strandline.formats.text import read_lines

UNKNOWN, DELETED = "*", "."
_ROW = re.compile(r"\s*(?:HLA-)?(\w+)\*(\d[\w:]*)")
_MOST_COLUMNS = 5_000


@dataclass(frozen=True)
class Alignment:
    positions: IntArray
    """From 1 at the start of the mature protein; the leader's count back from -1. Insertions have none."""
    proteins: dict[str, str]
    """One letter for each position, by allele without its gene."""


class Proteins:
    def __init__(self, tables: Nomenclature) -> None:
        self._tables = tables
        self._alignments: dict[str, Alignment | None] = {}

    @property
    def any_given(self) -> bool:
        return any(name.endswith("_prot.txt") for name in self._tables.files)

    def residues(self, locus: str, alleles: Sequence[str]) -> tuple[IntArray, TextArray] | None:
        """The positions, and each allele's residue at each; None without an alignment of the locus's one gene.

        A residue is `UNKNOWN` if it was not sequenced, or differs among the alleles that the name stands for.
        Null alleles make no protein, and count for nothing.
        """
        genes = {hla_names.gene_of(locus, name) for name in alleles if hla_names.notation(name.partition("/")[0])}
        if len(genes) != 1 or (alignment := self._alignment(gene := genes.pop())) is None:
            return None
        shortened: defaultdict[str, set[str]] = defaultdict(set)
        for allele in alignment.proteins:
            for fields in (1, 2, 3, 4):
                shortened[hla_names.cut(allele, fields)].add(allele)
        letters = np.full((len(alleles), len(alignment.positions)), UNKNOWN)
        for row, written in enumerate(alleles):
            members: set[str] = set()
            for name in written.split("/"):
                bare = name.rpartition("*")[2]
                known = self._tables.gene(gene).alleles(name) or shortened[hla_names.first_field(bare) or bare]
                members |= {allele for allele in known if not allele.endswith("N")}
            if found := {alignment.proteins[allele] for allele in members if allele in alignment.proteins}:
                each = np.array(sorted(found)).view(np.uint32).reshape(len(found), -1)
                # Of the characters that occur, the one for "not sequenced" has the lowest code.
                highest = each.max(axis=0)
                agreed = ((each == highest) | (each == ord(UNKNOWN))).all(axis=0)
                letters[row, agreed] = highest[agreed].view("U1")
        return alignment.positions, letters.astype(object)

    def _alignment(self, gene: str) -> Alignment | None:
        """Earlier releases have DQB_prot.txt for DQB1, and one file for all the DRB genes."""
        if gene not in self._alignments:
            names = (gene, gene.rstrip("1345"), *["CLASSI"] * (len(gene) == 1))
            files = filter(None, (self._tables.files.get(f"{name}_prot.txt") for name in names))
            self._alignments[gene] = next(
                (found for file in files if (found := read_alignment(file, gene)).proteins), None
            )
        return self._alignments[gene]


def read_alignment(file: Source, gene: str) -> Alignment:
    """Each block is a line of numbers and a line for each allele, with - where it agrees with the first allele."""
    reference, reference_name, pieces = "", "", defaultdict[str, list[tuple[int, str]]](list)
    marks: list[tuple[int, int]] = []
    columns: list[int] = []
    anchors: dict[int, int] = {}
    for line in read_lines(file):
        if line.lstrip().startswith("Prot"):
            marks, columns = [(int(mark[0]), mark.start()) for mark in re.finditer(r"-?\d{1,6}", line)], []
        elif row := _ROW.match(line):
            reference_name = reference_name or row[0].strip()
            if row[0].strip() == reference_name:
                columns = [at for at in range(row.end(), len(line)) if not line[at].isspace()]
                for number, column in marks:
                    anchors.setdefault(number, len(reference) + int(np.searchsorted(columns, column)))
                reference += "".join(line[at] for at in columns)
                if len(reference) > _MOST_COLUMNS:
                    raise _not_an_alignment(file, f"It is more than {_MOST_COLUMNS:,} residues long.")
            if columns and hla_names.gene_of(row[1]) == gene:
                # Blocks of ten are set off by spaces, in the same columns on every line.
                padded = line.rstrip().ljust(columns[-1] + 1)
                pieces[row[2]].append((len(reference) - len(columns), "".join([padded[at] for at in columns])))
    if not anchors or not reference:
        raise _not_an_alignment(file, "It has no line that starts with Prot above lines of alleles.")

    template = np.array(list(reference))
    numbered = template != DELETED
    number = 1 if 1 in anchors else next(iter(anchors))
    counted = np.arange(numbered.sum()) - numbered[: anchors[number]].sum() + number + (number < 0)
    proteins = {}
    for allele, parts in pieces.items():
        letters = np.full(len(template), UNKNOWN)
        for start, text in parts:
            letters[start : start + len(text)] = list(text.replace(" ", UNKNOWN))
        letters = np.where(letters == "-", template, letters)
        letters[np.logical_or.accumulate(letters == "X")] = UNKNOWN  # A stop codon.
        proteins[allele] = "".join(letters[numbered].tolist())
    return Alignment(counted - (counted <= 0), proteins)


def _not_an_alignment(file: Source, reason: str) -> InputError:
    message, hint = f"This is not a protein alignment of IPD-IMGT/HLA. {reason}", "Give the file unchanged."
    return InputError(message, code="bad-hla-table", source=file.name, hint=hint)
