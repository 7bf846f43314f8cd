"""The files that HLA typers write, one for each person: OptiType, HLA*LA, arcasHLA, HLA-HD and T1K."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import PurePosixPath

import numpy as np

from strandline.analyses.haplotypes.reading import hla_names
from strandline.analyses.haplotypes.reading.genotypes.calls import (
    NULL,
    UNTYPED,
    Call,
    Copy,
    GenotypeCalls,
    Marker,
    locus_calls,
)
from strandline.analyses.haplotypes.reading.genotypes.choice import LocusChoice, is_optional
from strandline.contract.arrays import TextArray
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.file_jobs import map_files
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.text import read_lines

_CLASSICAL = ("A", "C", "B", *hla_names.SECOND_DRB, "DRB1", "DQA1", "DQB1", "DPA1", "DPB1")
_MOST_LINES = 2_000
_RESULT_NAME = re.compile(
    r"(?i)[._]?(?:result\.tsv|R1_bestguess(?:_G)?\.txt|genotype\.json|final\.result\.txt|genotype\.tsv)$"
)
_TIME_STAMP = re.compile(r"\d{4}(?:_\d\d){5}")
_ALLELE = re.compile(r"(?:HLA-)?([\w-]+\*[\w:]+)")

Rows = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class Typed:
    typer: str
    calls: dict[str, Call]
    """By gene. One that the typer looked for and did not find has no genotypes."""


def typer_of(file: Source) -> str | None:
    """The typer that wrote a file, judged by its first lines. Logs, plots and working files are of none."""
    if file.plain_name.endswith(("partial_genotype.json", "genes.json")):
        return None
    try:
        lines = [line.strip("\r\n") for line in islice(filter(str.strip, read_lines(file)), 3)]
    except InputError:
        return None
    first = lines[0].split("\t") if lines else [""]
    if first[1:7] == ["A1", "A2", "B1", "B2", "C1", "C2"] and not first[0] and "Objective" in first:
        return "OptiType"
    if first[:3] == ["Locus", "Chromosome", "Allele"]:
        return "HLA*LA"
    if re.match(r'\s*\{\s*(?:\}|"\w+"\s*:\s*\[\s*(?:"\w+\*|$))', " ".join(lines)):
        return "arcasHLA"
    if len(first) >= 8 and first[1] in ("0", "1", "2") and (first[2] == "." or first[2].startswith(first[0] + "*")):
        return "T1K"
    if len(first) >= 2 and (first[1] == "Not typed" or first[1].startswith((f"HLA-{first[0]}*", "Couldn't read"))):
        return "HLA-HD"
    return None


def read_typers(files: Sequence[Source], choice: LocusChoice) -> GenotypeCalls:
    """By default the classical genes, in the order of the chromosome."""
    # HLA*LA writes its calls twice.
    paths = {file.name for file in files}
    files = sorted((f for f in files if f.name.replace("guess.txt", "guess_G.txt") not in paths - {f.name}), key=_name)
    found = list(map_files(read_typed, files, None, stage="Reading the typers' files"))
    if others := [file.name for file, typed in zip(files, found, strict=True) if typed is None]:
        notify("other-files", f"Passed over {listing(others, 3)}, which no typer's result is.", count=len(others))
    files, people = [file for file, typed in zip(files, found, strict=True) if typed], [t for t in found if t]
    typers = sorted({typed.typer for typed in people})
    genes = list(dict.fromkeys(gene for typed in people for gene, call in typed.calls.items() if call))
    genes = [genes[at] for at in hla_names.chromosome_order(genes)]
    if not genes:
        message = f"No gene was typed in {listing((file.name for file in files), 3)}."
        raise InputError(message, code="no-people", field="genotypes", hint="Check the typer's log.")
    # HLA*LA names two alleles of DRB3 and DRB4 even in people who lack the gene.
    usual = [g for g in genes if g in _CLASSICAL and not ("HLA*LA" in typers and g in hla_names.SECOND_DRB)] or genes
    if not choice.loci and len(usual) < len(genes):
        left = [gene for gene in genes if gene not in usual]
        notify("other-genes", f"Left out {listing(left, 12)}; name them in loci to analyse them.", count=len(left))
        choice = replace(choice, loci=usual)
    source = files[0].name if len(files) == 1 else counted(len(files), "file")
    chosen, available = choice.take(
        ((Marker(gene, all_in_groups=typers == ["HLA*LA"]), gene) for gene in genes), source
    )
    loci = []
    for marker, gene in chosen:
        optional = is_optional(gene)
        calls = [_call(typed, gene, optional) for typed in people]
        loci.append(locus_calls(replace(marker, null=NULL if optional else None), calls, lambda call: call))
    if optional_genes := [gene for _, gene in chosen if is_optional(gene)]:
        notify("empty-is-absent", f"At {listing(optional_genes)}, no allele was read as an absent gene.")
    sources = np.array([file.name for file in files], dtype=object)
    form = f"{listing(typers)}, one file per person"
    return GenotypeCalls(source, form, _people(files), loci, available, np.ones(len(files)), files=sources)


def _name(file: Source) -> str:
    return file.name


def _call(typed: Typed, gene: str, optional: bool) -> Call:
    """A gene that many lack is absent if it was looked for in vain, in a sample that had reads enough."""
    if call := typed.calls.get(gene):
        return call
    shows_absence = typed.calls.get("DRB1") if gene in hla_names.SECOND_DRB else any(typed.calls.values())
    return (((NULL,), (NULL,)),) if optional and gene in typed.calls and shows_absence else UNTYPED


def _people(files: Sequence[Source]) -> TextArray:
    """Each file's name without the typer's ending, or else the nearest folder whose name tells them apart."""
    levels = [
        (
            _RESULT_NAME.sub("", file.plain_name) if _RESULT_NAME.search(file.plain_name) else _stem(file),
            *_folders(file),
        )
        for file in files
    ]
    for level in range(min(map(len, levels))):
        names = [parts[level] for parts in levels]
        if len(set(names)) == len(names) and all(name and not _TIME_STAMP.fullmatch(name) for name in names):
            return np.array(names, dtype=object)
    stems = [parts[0] or _stem(file) for parts, file in zip(levels, files, strict=True)]
    if len(set(stems)) == len(stems):
        return np.array(stems, dtype=object)
    repeated = Counter(stems).most_common(1)[0][0]
    raise InputError(
        f"{listing(file.name for file, stem in zip(files, stems, strict=True) if stem == repeated)} do not name "
        "different people.",
        code="repeated-id",
        field="genotypes",
        hint="Give each person one file, named after them or in a folder that is.",
    )


def _stem(file: Source) -> str:
    return PurePosixPath(file.plain_name).stem


def _folders(file: Source) -> tuple[str, ...]:
    """The nearest first. HLA*LA's own, ``hla``, names nobody."""
    return tuple(name for name in PurePosixPath(file.name).parts[-2::-1] if name != "hla")


def read_typed(file: Source, _: None) -> Typed | None:
    if (typer := typer_of(file)) is None:
        if _RESULT_NAME.search(file.plain_name) and "partial" not in file.plain_name:
            raise _not_as_written(file, None, "This file is named like a typer's result, but does not hold one.")
        return None
    lines = list(islice(enumerate(read_lines(file), 1), _MOST_LINES + 1))
    if len(lines) > _MOST_LINES:
        raise _not_as_written(file, _MOST_LINES, f"One person's result has at most {_MOST_LINES:,} lines.")
    rows = [(number, [field.strip() for field in line.split("\t")]) for number, line in lines if line.strip()]
    return Typed(typer, _READERS[typer](file, rows))


def _copy(file: Source, line: int | None, text: str) -> Copy:
    """T1K and HLA*LA list the alleles that they cannot tell apart."""
    names = [_ALLELE.fullmatch(name.strip()) for name in re.split("[,;]", text)]
    if not all(names):
        raise _not_as_written(file, line, f"{clipped(text)!r} stands where an allele such as A*01:01 belongs.")
    return tuple(name[1] for name in names if name)


def _genotype(file: Source, line: int | None, alleles: Sequence[str]) -> Call:
    """One allele is a homozygote, or at a gene that can be absent one copy or two."""
    if len(alleles) > 2:
        raise _not_as_written(file, line, f"{listing(alleles)} are more than the two alleles of a person.")
    return ((_copy(file, line, alleles[0]), _copy(file, line, alleles[-1])),) if alleles else ()


def _at_least(file: Source, rows: Rows, fields: int) -> Rows:
    for line, row in rows:
        if len(row) < fields:
            raise _not_as_written(file, line, f"This line has {counted(len(row), 'field')}, but should have {fields}.")
    return rows


def _optitype(file: Source, rows: Rows) -> dict[str, Call]:
    """Further rows are worse solutions."""
    line, best = _at_least(file, rows[1:2], 7)[0] if len(rows) > 1 else (1, [""] * 7)
    return {
        gene: _genotype(file, line, [name for name in best[at : at + 2] if name])
        for gene, at in zip("ABC", (1, 3, 5), strict=True)
    }


def _hla_la(file: Source, rows: Rows) -> dict[str, Call]:
    header = rows[0][1]
    coverage = header.index("AverageCoverage") if "AverageCoverage" in header else None
    genes: dict[str, list[tuple[int, str]]] = {}
    for line, row in _at_least(file, rows[1:], (coverage or 2) + 1):
        covered = coverage is None or not re.fullmatch(r"0(\.0*)?", row[coverage])
        genes.setdefault(hla_names.gene_of(row[0]), []).extend([(line, row[2])] * covered)
    for gene, found in genes.items():
        if len(found) == 1:
            raise _not_as_written(file, found[0][0], f"{clipped(gene)} lacks the line of its second chromosome.")
    return {
        gene: _genotype(file, found[0][0] if found else None, [a for _, a in found]) for gene, found in genes.items()
    }


def _arcas(file: Source, rows: Rows) -> dict[str, Call]:
    try:
        genes = json.loads(" ".join(" ".join(row) for _, row in rows))
    except (ValueError, RecursionError):
        raise _not_as_written(file, None, "This JSON is cut short or damaged.") from None
    if not all(isinstance(names, list) and all(isinstance(name, str) for name in names) for names in genes.values()):
        raise _not_as_written(file, None, "Each gene should have a list of its alleles.")
    # It leaves out a gene without reads, so another person's file is the only sign that it was looked for.
    unlisted: dict[str, Call] = dict.fromkeys(hla_names.SECOND_DRB, ())
    return unlisted | {hla_names.gene_of(gene): _genotype(file, None, names) for gene, names in genes.items()}


def _hla_hd(file: Source, rows: Rows) -> dict[str, Call]:
    """Equally good pairs follow each other on a line."""
    calls: dict[str, Call] = {}
    for line, (gene, *fields) in _at_least(file, rows, 2):
        fields = list(filter(None, fields))
        typed = bool(fields) and not fields[0].startswith(("Not typed", "Couldn't read"))
        if typed and len(fields) % 2:
            raise _not_as_written(file, line, f"The alleles of {clipped(gene)} are not in pairs.")
        pairs = [[name for name in fields[at : at + 2] if name != "-"] for at in range(0, len(fields) * typed, 2)]
        calls[hla_names.gene_of(gene)] = tuple(found for pair in pairs for found in _genotype(file, line, pair))
    return calls


def _t1k(file: Source, rows: Rows) -> dict[str, Call]:
    """Its makers advise ignoring an allele of quality 0. Beside a good one, it leaves the second allele unknown."""
    calls: dict[str, Call] = {}
    for line, row in _at_least(file, rows, 8):
        named = [(row[at], not re.match(r"-|0(\.0*)?$", row[at + 2])) for at in (2, 5) if row[at] != "."]
        call = _genotype(file, line, [name for name, good in named if good])
        doubtful = call and not all(good for _, good in named)
        calls[hla_names.gene_of(row[0])] = ((call[0][0], ()),) if doubtful else call
    return calls


_READERS: dict[str, Callable[[Source, Rows], dict[str, Call]]] = {
    "OptiType": _optitype,
    "HLA*LA": _hla_la,
    "arcasHLA": _arcas,
    "HLA-HD": _hla_hd,
    "T1K": _t1k,
}


def _not_as_written(file: Source, line: int | None, message: str) -> InputError:
    hint = "Give the file as the typer wrote it, or leave it out."
    return InputError(message, code="bad-typer-file", source=file.name, line=line, hint=hint)
