"""GL strings (Milius et al. 2013). Loosest binding first: ``^`` loci, ``|`` genotypes, ``+`` copies,
``~`` phase, ``/`` alleles.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from strandline.analyses.haplotypes.reading.genotypes.calls import MISSING_TOKENS, NULL, Call, Copy, PhaseCall
from strandline.analyses.haplotypes.reading.hla_names import SECOND_DRB
from strandline.contract.errors import clipped


class GlStringError(ValueError):
    pass


@dataclass(frozen=True)
class GlTyping:
    calls: dict[str, Call]
    phases: tuple[PhaseCall, ...]


def parse_gl_string(text: str, default_locus: str | None = None) -> GlTyping:
    """Loci go by the name before ``*``, without ``HLA-``; an allele without one is at `default_locus`."""
    text = "".join(text.split())
    if text.lower() in MISSING_TOKENS:
        return GlTyping({}, ())
    calls: dict[str, Call] = {}
    phases: tuple[PhaseCall, ...] = ()
    for block in text.split("^"):
        typing = _block(block, default_locus)
        if repeated := calls.keys() & typing.calls.keys():
            raise GlStringError(f"gives the locus {min(repeated)} more than once")
        calls |= typing.calls
        phases += typing.phases
    return GlTyping(calls, phases)


@lru_cache(maxsize=65_536)
def _block(text: str, default_locus: str | None) -> GlTyping:
    genotypes = []
    for genotype in text.split("|"):
        haplotypes = [_haplotype(part, default_locus) for part in genotype.split("+")]
        if len(haplotypes) > 2:
            raise GlStringError(f"has {len(haplotypes)} copies in {clipped(genotype)!r}, but a person has two")
        genotypes.append((haplotypes[0], haplotypes[-1]))
    loci = tuple(dict.fromkeys(locus for pair in genotypes for haplotype in pair for locus in haplotype))

    def copies(haplotype: dict[str, Copy]) -> tuple[Copy, ...]:
        return tuple(haplotype.get(locus, (NULL,) if locus in SECOND_DRB else ()) for locus in loci)

    options = tuple((copies(first), copies(second)) for first, second in genotypes)
    calls = {locus: tuple((first[at], second[at]) for first, second in options) for at, locus in enumerate(loci)}
    return GlTyping(calls, (PhaseCall(loci, options),) if len(loci) > 1 else ())


def _haplotype(text: str, default_locus: str | None) -> dict[str, Copy]:
    haplotype: dict[str, Copy] = {}
    for part in text.split("~"):
        if not part:
            raise GlStringError("has an operator with no allele beside it")
        if part.lower() in MISSING_TOKENS or part.upper().endswith("DRBX*NNNN"):
            continue
        if "?" in part:
            raise GlStringError("uses ?, which marks an uncertain locus and cannot be analysed")
        named = [name.rpartition("*") for name in part.split("/")]
        genes = {re.sub(r"^HLA-", "", gene.upper()) for gene, star, _ in named if star}
        if len(genes) > 1:
            raise GlStringError(f"lists alleles of different loci in {clipped(part)!r}")
        locus = genes.pop() if genes else default_locus
        if not locus or not all(allele for _, _, allele in named):
            raise GlStringError(f"has {clipped(part)!r} where a name such as HLA-A*01:01 belongs")
        if locus in haplotype:
            raise GlStringError(f"puts two copies of {locus} on one chromosome")
        haplotype[locus] = tuple(allele for _, _, allele in named)
    return haplotype
