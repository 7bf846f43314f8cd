"""Genetic maps as HapMap, IMPUTE, Eagle, SHAPEIT and PLINK write them. Positions are from 1."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.inputs import Source
from strandline.formats.tables.table import TextTable, read_head, stream_table
from strandline.formats.tables.words import CHROMOSOME_HEADINGS
from strandline.genome.sequences import chromosome_key

_POSITION_HEADINGS = ("position", "pos", "position(bp)", "bp", "pposition")
_CENTIMORGAN_HEADINGS = ("cM", "Genetic_Map(cM)", "Map(cM)", "gposition", "centimorgans")
_CHROMOSOME_IN_NAME = re.compile(r"chr_?([0-9]+|[A-Z])(?![A-Z0-9])", re.IGNORECASE)
_OTHER_NAME = {"X": "23", "23": "X"}
"""Human files may call X 23. A map that has both, as that of cattle does, keeps them apart."""
_HINT = "Give the columns chr, pos and cM, or PLINK's four: chromosome, name, centimorgans and position."


@dataclass(frozen=True)
class GeneticMap:
    chromosomes: dict[str, tuple[FloatArray, FloatArray]]
    """For each chromosome's key, ascending positions and the centimorgans at them."""

    def centimorgans(self, chromosome: str, positions: IntArray) -> FloatArray | None:
        """None unless the map reaches most of the positions."""
        key = chromosome_key(chromosome)
        mapped = self.chromosomes.get(key) or self.chromosomes.get(_OTHER_NAME.get(key, key))
        if mapped is None or 2 * np.sum((mapped[0][0] <= positions) & (positions <= mapped[0][-1])) < len(positions):
            return None
        return np.interp(positions, *mapped)


def read_genetic_map(files: Sequence[Source]) -> GeneticMap:
    parts = defaultdict(list)
    for file in files:
        for table, names, points in _blocks(file):
            for name in dict.fromkeys(names.tolist()):
                rows = names == name
                parts[chromosome_key(name)].append((table.source, table.lines[rows], points[rows]))
    chromosomes = {}
    for key, blocks in parts.items():
        points = np.concatenate([points for *_, points in blocks])
        order = np.lexsort(points.T[::-1])
        positions, centimorgans = points[order].T
        if len(falls := np.flatnonzero(np.diff(centimorgans) < 0)):
            places = [(source, line) for source, lines, _ in blocks for line in lines.tolist()]
            source, line = places[order[falls[0] + 1]]
            raise InputError(
                f"The centimorgans fall from {centimorgans[falls[0]]:g} to {centimorgans[falls[0] + 1]:g} along the "
                "chromosome.",
                code="bad-genetic-map",
                source=source,
                line=line,
                hint="Give each position's distance from the chromosome's start, not a rate, and one map for each.",
            )
        chromosomes[key] = np.ascontiguousarray(positions), np.ascontiguousarray(centimorgans)
    if not any(np.ptp(centimorgans) for _, centimorgans in chromosomes.values()):
        raise InputError(
            "The centimorgans never rise, as in a PLINK map that was made without a genetic map.",
            code="bad-genetic-map",
            source=files[0].name,
            hint="Give a published genetic map, or none.",
        )
    return GeneticMap(chromosomes)


def _blocks(file: Source) -> Iterator[tuple[TextTable, np.ndarray, FloatArray]]:
    """Each row's chromosome, and its position and centimorgans."""
    head = read_head(file)
    has_header = not all(name[:1].isdigit() for name in head.header[-2:])
    if has_header:
        chromosome = head.find(*CHROMOSOME_HEADINGS)
        columns = [head.find(*_POSITION_HEADINGS), head.find(*_CENTIMORGAN_HEADINGS)]
    else:
        chromosome, columns = 0, [3, 2] if len(head.header) == 4 else [None]
    numbered = [column for column in columns if column is not None]
    if len(numbered) < 2:
        message = f"The columns {listing(head.header)} are not those of a genetic map."
        raise head.error(message, code="bad-genetic-map", hint=_HINT)
    named = _CHROMOSOME_IN_NAME.search(file.file_name)
    if chromosome is None and not named:
        message = f"Neither a column nor the name {clipped(file.file_name)!r} says which chromosome this map is of."
        raise head.error(message, code="bad-genetic-map", hint="Name the file like chr20.map, or add a column chr.")
    for table in stream_table(file, header=has_header):
        points = table.numbers(numbered)
        if (wrong := np.isnan(points).any(axis=1) | (points[:, 0] % 1 != 0)).any():
            message = "This row lacks a whole position in base pairs, or its centimorgans."
            raise table.error(message, code="bad-genetic-map", row=int(wrong.argmax()), hint=_HINT)
        names = np.full(len(table), named and named[1]) if chromosome is None else table.text(chromosome)
        yield table, names, points
