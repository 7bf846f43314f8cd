"""Tell the genotype formats apart, and hand the files to their reader."""

from collections.abc import Sequence
from itertools import islice

from strandline.contract.errors import InputError, listing
from strandline.contract.inputs import Source
from strandline.formats.tables.workbook import is_workbook
from strandline.formats.text import read_lines


def detect_format(files: Sequence[Source]) -> tuple[str, dict[str, Source]]:
    """The format (bed, ped, vcf, arlequin, pypop or table) and the files by suffix; a lone file is under ""."""
    by_suffix = {file.suffix: file for file in files if file.suffix not in (".log", ".nosex")}
    if len(by_suffix) == sum(file.suffix in by_suffix for file in files):
        if by_suffix.keys() == {".bed", ".bim", ".fam"}:
            return "bed", by_suffix
        if by_suffix.keys() in ({".ped"}, {".ped", ".map"}, {".ped", ".info"}):
            return "ped", by_suffix
    if len(files) > 1 or files[0].suffix in (".bed", ".bim", ".fam", ".map", ".info", ".bcf"):
        raise InputError(
            f"{listing(file.file_name for file in files)} is not a set of genotypes that can be read.",
            code="wrong-genotype-files",
            hint="Give one table, VCF, .pop or .arp file; a .ped with its .map or .info; or a .bed, .bim and .fam. "
            "Convert BCF with: bcftools view -Oz.",
            field="genotypes",
        )
    return _by_content(files[0]), {"": files[0]}


def _by_content(file: Source) -> str:
    if is_workbook(file):
        return "table"
    head = [line.strip().lower() for line in islice(read_lines(file), 50)]
    if any(line.startswith(("##fileformat=vcf", "#chrom\tpos\t")) for line in head):
        return "vcf"
    if any(line.startswith("[profile]") for line in head):
        return "arlequin"
    # PyPop's optional block about the population is two lines, above a header with *_1 columns.
    if file.suffix == ".pop" and len(head) > 2 and "_1" not in head[0] and "_1\t" in head[2]:
        return "pypop"
    return "table"
