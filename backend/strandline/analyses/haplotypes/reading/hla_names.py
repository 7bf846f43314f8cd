"""HLA nomenclature: fields between colons, an expression suffix, and codes that stand for several alleles."""

import re
from collections import defaultdict
from collections.abc import Collection

_NAME = re.compile(r"((?:[\w-]+\*)?\d+(?::\d+)+)([NLSCAQ]?)[GPg]?")
_GROUP = re.compile(r"((?:[\w-]+\*)?\d{1,3})(?::?XX)?")
NMDP_CODE = re.compile(r"((?:[\w-]+\*)?\d+):(?!XX$)([A-Z]{2,5})")


def is_hla(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def cut(name: str, fields: int) -> str:
    """``02:01:01:02N`` to two fields is ``02:01N``. The G or P of a group goes; other names are unchanged."""
    parts = _NAME.fullmatch(name)
    return ":".join(parts[1].split(":")[:fields]) + parts[2] if parts else name


def has_mixed_resolution(names: Collection[str]) -> bool:
    """Whether some name is a longer form of another, so that one allele would count as two."""
    written = {cut(name, 9): name for name in names if is_hla(name)}
    if len(written) < sum(map(is_hla, names)):
        return True
    return any(cut(name, fields) in written for name in written for fields in range(2, name.count(":") + 1))


def group_members(names: Collection[str]) -> dict[str, tuple[str, ...]]:
    """For each name that gives only the first field (``44``, ``44:XX``), the full names in that group."""
    members: defaultdict[str, list[str]] = defaultdict(list)
    for name in sorted(filter(is_hla, names)):
        members[name.partition(":")[0]].append(name)
    groups = {name: parts[1] for name in names if (parts := _GROUP.fullmatch(name))}
    padded = {name: group.zfill(2) for name, group in groups.items()}
    return {name: tuple(members[group]) for name, group in padded.items() if group in members}
