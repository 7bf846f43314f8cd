"""How the genotypes were understood, and whether the study can take that many loci."""

from typing import Any

from strandline.analyses.haplotypes.preview import preview as genotype_preview
from strandline.contract.errors import InputError, counted
from strandline.results.preview import Preview

MAX_LOCI = 100


def preview(**arguments: Any) -> Preview:
    seen = genotype_preview(**arguments)
    loci = next(headline.value for headline in seen.summary if headline.name == "loci")
    require_loci(int(loci or 0), seen.choices.get("loci", []))
    return seen


def require_loci(loci: int, available: list[str]) -> None:
    if not 3 <= loci <= MAX_LOCI:
        raise InputError(
            f"The window study takes 3 to {MAX_LOCI} loci, and was given {counted(loci, 'locus', 'loci')}.",
            code="too-few-loci" if loci < 3 else "too-many-loci",
            hint="So few loci need no windows." if loci < 3 else "Choose a typical stretch, such as the loci 1-20.",
            field="loci",
            choices=available[:200] if loci < 3 else (),
        )
