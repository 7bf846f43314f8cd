"""Tell the genotype formats apart, and hand the files to their reader."""

import re
from collections.abc import Sequence
from itertools import islice

from strandline.analyses.haplotypes.reading.genotypes.typers import typer_of
from strandline.contract.errors import InputError, listing
from strandline.contract.inputs import Source
from strandline.formats.tables.workbook import is_workbook
from strandline.formats.text import open_bytes, read_lines

_GLSC_LINE = re.compile(r"[^\s*]+(?:\s+[\w-]+\*\S+\+\S+){2,}")


def detect_format(files: Sequence[Source]) -> tuple[str, dict[str, Source]]:
    """The format and the files by suffix; a lone file is under "".

    The formats are bed, ped, hped, vcf, arlequin, pypop, glsc, typers and table.
    """
    by_suffix = {file.suffix: file for file in files if file.suffix not in (".log", ".nosex")}
    if len(by_suffix) == sum(file.suffix in by_suffix for file in files):
        if by_suffix.keys() == {".bed", ".bim", ".fam"}:
            return "bed", by_suffix
        if by_suffix.keys() in ({".ped"}, {".ped", ".map"}, {".ped", ".info"}):
            return "ped", by_suffix
    if len(files) > 1 and any(map(typer_of, files)):
        return "typers", {}
    if len(files) > 1 or files[0].suffix in (".bed", ".bim", ".fam", ".map", ".info"):
        plink = by_suffix.keys() & {".bed", ".bim", ".fam", ".ped", ".map", ".info"}
        raise InputError(
            f"{listing(file.file_name for file in files)} is not a set of genotypes that can be read.",
            code="wrong-genotype-files",
            hint="Give a .ped with its .map or .info, or a .bed, .bim and .fam, and nothing else."
            if plink
            else "Keep one table or VCF, and remove the others or join them into it. Only typers' files come in many.",
            field="genotypes",
        )
    return _by_content(files[0]), {"": files[0]}


def _by_content(file: Source) -> str:
    if is_workbook(file):
        return "table"
    with open_bytes(file) as stream:
        if stream.read(4) == b"BCF\x02":
            return "vcf"
    head = [line.strip().lower() for line in islice(read_lines(file), 50)]
    rows = list(filter(None, head))
    if any(line.startswith(("##fileformat=vcf", "#chrom\tpos\t")) for line in head):
        return "vcf"
    if any(line.startswith("[profile]") for line in head):
        return "arlequin"
    # PyPop's optional block about the population is two lines, above a header with *_1 columns.
    if file.suffix == ".pop" and len(head) > 2 and "_1" not in head[0] and "_1\t" in head[2]:
        return "pypop"
    if file.suffix in (".hped", ".chped"):
        return "hped"
    if rows and (file.suffix == ".glc" or _GLSC_LINE.fullmatch(rows[0][:2_000])):
        return "glsc"
    # OptiType's files, joined under one header, are a table of people.
    typer = typer_of(file)
    return "typers" if typer and not (typer == "OptiType" and len(rows) > 2) else "table"
