"""Chromosome names as different sources spell them."""

import re


def chromosome_key(name: str) -> str:
    """Equal for ``chr1`` and ``1``, and for ``chrM`` and ``MT``."""
    key = name.upper().removeprefix("CHR")
    return "MT" if key == "M" else key


def natural_key(name: str) -> list[tuple[int, int, str]]:
    """Sorts ``chr2`` before ``chr10``, and both before ``chrX``."""
    parts = re.findall(r"[0-9]{1,18}|[^0-9]+", name)
    return [(0, int(part), part) if part[0] in "0123456789" else (1, 0, part) for part in parts]
