"""Arlequin project files (.arp) of diploid genotypes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.reading.genotypes.calls import Copy, GenotypeCalls, Marker, PhaseCall, paired_calls
from strandline.analyses.haplotypes.reading.genotypes.choice import LocusChoice
from strandline.contract.errors import InputError, clipped
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.tables.table import made_table
from strandline.formats.text import read_lines

_SETTING = re.compile(r"""(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s#]+))""")


@dataclass
class _Sample:
    name: str
    size: str | None
    lines: list[tuple[int, str]] = field(default_factory=list)


@dataclass(frozen=True)
class _Row:
    line: int
    population: str
    name: str
    count: int
    first: list[str]
    second: list[str]


def read_arlequin(source: Source, choice: LocusChoice) -> GenotypeCalls:
    settings, samples = _sections(source)
    if settings.get("genotypicdata") != "1" or settings.get("frequency", "ABS").upper() != "ABS":
        raise _error(source, None, "This project does not hold counts of diploid genotypes (GenotypicData=1).")
    rows = [row for sample in samples for row in _rows(source, sample, settings.get("locusseparator", "WHITESPACE"))]
    if not rows:
        raise _error(source, None, "This project has no SampleData.")
    width = len(rows[0].first)
    for row in rows:
        if len(row.first) != width or len(row.second) != width:
            found = f"{len(row.first)} and {len(row.second)} alleles"
            raise _error(source, row.line, f"This genotype's two lines have {found}, but there are {width} loci.")

    def copy(allele: str) -> Copy:
        return () if allele == settings.get("missingdata", "?") else (allele,)

    recessive = settings.get("recessiveallele", "null") if settings.get("recessivedata") == "1" else None
    first, second = (np.array(side, dtype=object) for side in ([r.first for r in rows], [r.second for r in rows]))
    chosen, available = choice.take(
        ((Marker(f"locus{at + 1}", null=recessive), at) for at in range(width)), source.name
    )
    loci = [paired_calls(marker, first[:, at], second[:, at], copy) for marker, at in chosen]

    phases = {}
    if settings.get("gameticphase", "1") == "1" and len(chosen) > 1:
        notify("phase-known", f"{source.name} has GameticPhase=1 (the default), so each line was read as a haplotype.")
        names = tuple(marker.name for marker, _ in chosen)
        for number, row in enumerate(rows):
            one, other = (tuple(copy(side[at]) for _, at in chosen) for side in (row.first, row.second))
            phases[number] = [PhaseCall(names, ((one, other),))]
    lines = np.array([row.line for row in rows])
    columns = made_table(pd.DataFrame({"population": [row.population for row in rows]}), source.name, lines)
    return GenotypeCalls(
        source=source.name,
        format="Arlequin",
        people=np.array([row.name for row in rows], dtype=object),
        loci=loci,
        available=available,
        counts=np.array([row.count for row in rows], dtype=np.float64),
        lines=lines,
        columns=columns,
        phases=phases,
    )


def _sections(source: Source) -> tuple[dict[str, str], list[_Sample]]:
    settings: dict[str, str] = {}
    samples: list[_Sample] = []
    inside = False
    for number, line in enumerate(read_lines(source), 1):
        if not inside:
            uncommented = re.sub(r"""("[^"]*"|'[^']*')|#.*""", r"\1", line)
            for key, *value in _SETTING.findall(uncommented):
                settings[key.lower()] = "".join(value)
            if not re.search(r"(?i)\bSampleData\s*=", uncommented):
                continue
            samples.append(
                _Sample(settings.pop("samplename", f"sample {len(samples) + 1}"), settings.pop("samplesize", None))
            )
            inside, line = True, line.partition("{")[2]
        text, closed, _ = line.partition("#")[0].replace("{", "").partition("}")
        if text.strip():
            samples[-1].lines.append((number, text.strip()))
        inside = not closed
    if inside:
        raise _error(source, None, f"The SampleData of {clipped(samples[-1].name)!r} has no closing brace.")
    return settings, samples


def _rows(source: Source, sample: _Sample, separator: str) -> Iterator[_Row]:
    def alleles(text: str) -> list[str]:
        if separator.upper() == "NONE":
            return list("".join(text.split()))
        if separator.upper() in ("WHITESPACE", "TAB") or not separator.strip():
            return text.split()
        return [allele.strip() for allele in text.removesuffix(separator).split(separator)]

    if len(sample.lines) % 2:
        raise _error(source, sample.lines[-1][0], f"A genotype of {clipped(sample.name)!r} lacks its second line.")
    people = 0
    for (line, head), (_, second) in zip(sample.lines[::2], sample.lines[1::2], strict=True):
        if not (parts := re.fullmatch(r"(\S+)\s+([0-9]{1,9})\s+(.+)", head)):
            raise _error(source, line, "A genotype should start here, with a name, a count and its first alleles.")
        people += int(parts[2])
        yield _Row(line, sample.name, parts[1], int(parts[2]), alleles(parts[3]), alleles(second))
    if sample.size not in (None, str(people)):
        message = f"{source.name}: {sample.name} has SampleSize={sample.size}, but its counts add up to {people:,}."
        notify("sample-size", message, level="warning")


def _error(source: Source, line: int | None, message: str) -> InputError:
    hint = "Each genotype takes two lines: name, count and first alleles, then second alleles."
    return InputError(message, code="bad-arlequin", source=source.name, line=line, hint=hint)
