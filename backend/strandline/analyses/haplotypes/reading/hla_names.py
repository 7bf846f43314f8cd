"""HLA nomenclature as far as a name itself shows it (Marsh et al. 2010): genes, fields, suffixes and notations."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

_PREFIX = r"(?:[\w-]+\*)?"
_NAME = re.compile(rf"({_PREFIX}\d+(?::\d+)+)([NLSCAQ]?)([GPg]?)")
_GROUP = re.compile(rf"({_PREFIX}\d{{1,3}})(?::?XX)?")
NMDP_CODE = re.compile(rf"({_PREFIX}\d+):(?!XX$)([A-Z]{{2,5}})")
OLD_NAME = re.compile(rf"({_PREFIX})(\d{{4,8}})([NLSCAQ]?[GPg]?)")
"""Until 2010 the fields had two digits each and no colons."""
ANTIGEN = re.compile(r"(?i)(?:HLA-)?(A|B|C|DR|DQ|DP)?w?(\d{1,3})(?: ?\(\d+\))?")
"""``62``, ``B62``, or ``B62(15)`` with its broad antigen."""

_HLA_ONLY = re.compile(r"(?i)hla|[\w-]+\*\d|\d+:\w|0\d{3}")
"""How names start that no other marker has. Antigens and one-field names are plain numbers, as any alleles can be."""

MHC_ORDER = (
    "F", "V", "G", "H", "K", "A", "J", "L", "E", "C", "B", "MICA", "MICB", "DRA", "DRB5", "DRB4", "DRB3", "DRB345",
    "DRB1", "DQA1", "DQB1", "DQA2", "DQB2", "DOB", "TAP2", "TAP1", "DMB", "DMA", "DOA", "DPA1", "DPB1", "DPB2",
)  # fmt: skip
"""Along chromosome 6, from the telomere."""
SECOND_DRB = ("DRB3", "DRB4", "DRB5")
"""A chromosome has at most one of these genes."""
_OLD_GENES = {"CW": "C", "DR": "DRB1", "DRB": "DRB1", "DQ": "DQB1", "DQB": "DQB1", "DQA": "DQA1", "DP": "DPB1"}
_OLD_GENES |= {"DPB": "DPB1", "DPA": "DPA1"}

ALLELES, ALLELE_GROUPS, OLD_NAMES, ANTIGENS = "alleles", "one-field names", "names without colons", "antigens"
GROUP_NOTATIONS = {"G": "G groups", "P": "P groups", "g": "g groups"}


def gene_of(locus: str, name: str = "") -> str:
    """The gene, as IPD-IMGT/HLA calls it, of an allele `name` that may have its own prefix."""
    written = name.rpartition("*")[0] or locus
    key = re.sub(r"[\W_]", "", re.sub(r"(?i)^hla[-_ .]?", "", written)).upper()
    return _OLD_GENES.get(key, key)


def chromosome_order(loci: Sequence[str], alleles: Iterable[str] | None = None) -> list[int]:
    """The places of `loci` with the MHC's genes in their order. Other loci stay where they are.

    A, B and C may only letter some markers. They are genes if a longer name or one of the loci's `alleles` is HLA's,
    or if the format is for HLA alone, and so no `alleles` are given.
    """
    places = [at for at, name in enumerate(loci) if gene_of(name) in MHC_ORDER]
    lettered = alleles is not None and all(len(loci[at]) == 1 for at in places)
    if not places or (lettered and not any(map(_HLA_ONLY.match, alleles or ()))):
        return list(range(len(loci)))
    moved = dict(zip(places, sorted(places, key=lambda at: MHC_ORDER.index(gene_of(loci[at]))), strict=True))
    return [moved.get(at, at) for at in range(len(loci))]


def is_hla(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def group_letter(name: str) -> str:
    """G, P or g for the name of such a group, else "". A G group has three fields and a g group two, in either case."""
    parts = _NAME.fullmatch(name)
    if not parts or parts[3] in ("", "P"):
        return parts[3] if parts else ""
    return "G" if name.count(":") > 1 else "g"


def notation(name: str) -> str:
    """How a name at an HLA gene is written; "" if it is none of the known ways."""
    if is_hla(name):
        return GROUP_NOTATIONS.get(group_letter(name), ALLELES)
    if _GROUP.fullmatch(name) and (name.endswith("XX") or "*" in name or name.startswith("0")):
        return ALLELE_GROUPS
    return OLD_NAMES if OLD_NAME.fullmatch(name) else ANTIGENS if ANTIGEN.fullmatch(name) else ""


def cut(name: str, fields: int) -> str:
    """``02:01:01:02N`` to two fields is ``02:01N``. The G or P of a group goes; other names are unchanged."""
    parts = _NAME.fullmatch(name)
    return ":".join(parts[1].split(":")[:fields]) + parts[2] if parts else name


def cut_old(name: str, fields: int, gene: str = "") -> str:
    """``020101`` to two fields is ``0201``. The first field of MICA and MICB has three digits."""
    parts = OLD_NAME.fullmatch(name)
    return parts[1] + parts[2][: 2 * fields + gene.startswith("MIC")] + parts[3].rstrip("GPg") if parts else name


def has_mixed_resolution(names: Collection[str]) -> bool:
    """Whether some name is a longer form of another, so that one allele would count as two."""
    written = {cut(name, 9): name for name in names if is_hla(name)}
    if len(written) < sum(map(is_hla, names)):
        return True
    return any(cut(name, fields) in written for name in written for fields in range(2, name.count(":") + 1))


def has_mixed_old_lengths(names: Collection[str]) -> bool:
    return any(name != cut_old(name, fields) in names for name in names for fields in (2, 3))


def first_field(name: str) -> str | None:
    """``44`` for ``44``, ``B*44`` and ``44:XX``; None if the name has more."""
    return parts[1].rpartition("*")[2].zfill(2) if (parts := _GROUP.fullmatch(name)) else None


def group_members(names: Collection[str]) -> dict[str, tuple[str, ...]]:
    """For each name that gives only the first field (``44``, ``44:XX``), the full names in that group."""
    members: defaultdict[str, list[str]] = defaultdict(list)
    for name in sorted(filter(is_hla, names)):
        members[name.partition(":")[0]].append(name)
    groups = {name: "".join(name.rpartition("*")[:2]) + field for name in names if (field := first_field(name))}
    return {name: tuple(members[group]) for name, group in groups.items() if group in members}
