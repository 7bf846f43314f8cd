"""The list of analyses. Importing it, and the declarations it names, loads no numpy, pandas or numba."""

import pkgutil
from functools import cache

from strandline.contract.declaration import Analysis
from strandline.contract.errors import InputError, clipped, listing

# Each analysis with its folder under analyses/, whose analysis.py declares it.
_FOLDERS: dict[str, str] = {
    "haplotypes": "haplotypes",
    "haplotype-linkage": "haplotypes",
    "haplotype-association": "haplotypes",
    "haplotype-windows": "haplotypes",
    "haplotype-imputation": "haplotypes",
    "haplotype-populations": "haplotypes",
    "haplotype-phase": "haplotypes",
    "splicing": "splicing",
    "modality": "distributions",
    "voyages": "distributions",
    "splicing-trends": "distributions",
    "modality-simulation": "distributions",
    "tss": "tss",
    "tss-changes": "tss",
    "tss-strains": "tss",
    "tss-classify": "tss",
    "tss-simulation": "tss",
    "age-reference": "age",
    "age": "age",
    "strandseq": "strandseq",
    "strandseq-inversions": "strandseq",
    "strandseq-links": "strandseq",
    "strandseq-power": "strandseq",
}

NAMES = tuple(_FOLDERS)


@cache
def find(name: str) -> Analysis:
    if name not in _FOLDERS:
        raise InputError(
            f"There is no analysis {clipped(name)!r}.",
            code="unknown-analysis",
            hint=f"The analyses are {listing(NAMES, len(NAMES))}.",
        )
    found: Analysis = pkgutil.resolve_name(f"strandline.analyses.{_FOLDERS[name]}.analysis:{name.replace('-', '_')}")
    return found


def analyses() -> list[Analysis]:
    return [find(name) for name in NAMES]
