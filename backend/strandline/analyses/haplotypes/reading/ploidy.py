"""Who has one copy of the loci: men on X and Y, and everybody in mitochondria."""

from dataclasses import replace

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.reading.genotypes.calls import UNTYPED, Call, GenotypeCalls, LocusCalls
from strandline.contract.arrays import BoolArray, FloatArray, IntArray, TextArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify

SEX_NAMES = ("sex", "gender")
_MEN, _WOMEN = ("male", "m", "man", "1"), ("female", "f", "woman", "w", "2")
_PAR_ENDS, _PAR_STARTS = 2_781_479, 153_925_834
"""A human pseudoautosomal locus lies before the first or after the second, in GRCh37, GRCh38 and T2T-CHM13."""
_SURE_PAR_ENDS, _SURE_PAR_STARTS = 2_394_410, 155_701_383
"""Between these and those, it depends on the assembly: T2T-CHM13's second region is where GRCh38 has MECP2."""
_FEWEST_HETEROZYGOTES = 5
_MOST_ERRORS = 0.1
"""A man's heterozygous calls, as a share of a woman's."""
_PSEUDOAUTOSOMAL = "The loci lie in a pseudoautosomal region, so men were counted with two copies."


def with_ploidy(calls: GenotypeCalls, chromosome: str, sexes: TextArray | None) -> tuple[GenotypeCalls, IntArray]:
    """The calls with `haploid` set, and the rows to keep. `chromosome` is X, Y or MT."""
    everybody = np.ones(len(calls.people), dtype=bool)
    heterozygous = np.column_stack([_heterozygous(locus) for locus in calls.loci])
    if chromosome != "X":
        return _haploid(calls, everybody, heterozygous, chromosome), np.flatnonzero(everybody)
    men, known = _men(calls, sexes)
    if not known.any():
        _require_women(calls, heterozygous)
        return calls, np.flatnonzero(everybody)
    if not men.any() or _is_pseudoautosomal(calls, men, heterozygous):
        return replace(calls, haploid=None), np.flatnonzero(everybody)
    if not known.all():
        message = f"Left out {listing(calls.people[~known])}, whose sex, and so number of X chromosomes, is unknown."
        notify("unknown-sex", message, count=int((~known).sum()), level="warning")
    return _haploid(calls, men, heterozygous, chromosome), np.flatnonzero(known)


def _heterozygous(locus: LocusCalls) -> BoolArray:
    differ = [all(a and b and a != b for a, b in call) for call in locus.calls]
    return np.array(differ, dtype=bool)[locus.codes]


def _men(calls: GenotypeCalls, sexes: TextArray | None) -> tuple[BoolArray, BoolArray]:
    """Who is a man, and whose sex is known. A caller that writes haploid calls does so for every man."""
    written = np.char.lower((np.full(len(calls.people), "") if sexes is None else sexes).astype(str))
    if set(written) - {""} == {"0", "1"}:
        message = "Sex is written as 0 and 1, which does not say who has one X chromosome."
        raise InputError(message, code="sex-needed", field="samples", hint="Write male and female.")
    men = np.isin(written, _MEN)
    if calls.haploid is not None:
        return men | calls.haploid, np.ones(len(men), dtype=bool)
    return men, men | np.isin(written, _WOMEN)


def _expected_heterozygotes(calls: GenotypeCalls, rows: BoolArray) -> FloatArray:
    """At each locus, how many of these people would be if they had two copies in Hardy-Weinberg proportions."""

    def expected(locus: LocusCalls) -> float:
        people = np.bincount(locus.codes[rows], minlength=len(locus.calls))
        typed = [(copy, count) for call, count in zip(locus.calls, people, strict=True) for copy in call[0] if copy]
        copies = pd.Series([count for _, count in typed], dtype=float).groupby([str(c) for c, _ in typed]).sum()
        return float(copies.sum() / 2 * (1 - ((copies / max(copies.sum(), 1)) ** 2).sum()))

    return np.array([expected(locus) for locus in calls.loci])


def _require_women(calls: GenotypeCalls, heterozygous: BoolArray) -> None:
    """A man is written as a homozygote, but for errors. A few men leave no shortage of heterozygotes to test."""
    usual = _expected_heterozygotes(calls, np.ones(len(heterozygous), dtype=bool)).sum() / len(heterozygous)
    # Only human X has two copies at these tips. In another species, males leave too few heterozygotes there.
    if _all_at_tips(calls) and heterozygous.sum(axis=1).mean() >= usual * (1 - 2 / np.sqrt(len(heterozygous))):
        notify("pseudoautosomal", _PSEUDOAUTOSOMAL)
        return
    if (unproven := heterozygous.sum(axis=1) <= _MOST_ERRORS * usual).any():
        raise InputError(
            f"The loci are on chromosome X and nobody's sex is given, but {listing(calls.people[unproven], 3)} may "
            "have one copy: men look like homozygous women.",
            code="sex-needed",
            source=calls.source,
            field="samples",
            hint="Give a samples sheet with a column called sex, holding male and female.",
        )
    notify("sex-chromosome", "The loci are on chromosome X. Everybody is heterozygous there, and so has two copies.")


def _positions(calls: GenotypeCalls) -> IntArray:
    return np.array([locus.marker.position or _PAR_ENDS + 1 for locus in calls.loci])


def _all_at_tips(calls: GenotypeCalls) -> bool:
    positions = _positions(calls)
    return bool(((positions <= _SURE_PAR_ENDS) | (positions >= _SURE_PAR_STARTS)).all())


def _is_pseudoautosomal(calls: GenotypeCalls, men: BoolArray, heterozygous: BoolArray) -> bool:
    """The assembly is unknown, so the men's own calls decide. Only at the tips of X do two copies need no proof."""
    positions = _positions(calls)
    near_ends = (positions <= _PAR_ENDS) | (positions >= _PAR_STARTS)
    observed, expected = heterozygous[men].sum(axis=0), _expected_heterozygotes(calls, men)
    two_copies = (observed >= _FEWEST_HETEROZYGOTES) & (observed > expected / 2)
    one_copy = (expected >= _FEWEST_HETEROZYGOTES) & (observed < _MOST_ERRORS * expected)
    like_two = observed.sum() > expected.sum() / 2
    surely_two = like_two and observed.sum() >= _FEWEST_HETEROZYGOTES
    possible = near_ends.all() and not one_copy.any()
    undecided = possible and calls.haploid is None
    if (possible and two_copies.any()) or (undecided and (_all_at_tips(calls) or surely_two)):
        notify("pseudoautosomal", _PSEUDOAUTOSOMAL)
        return True
    if (two_copies & near_ends).any():
        names = [locus.marker.name for locus, two in zip(calls.loci, two_copies & near_ends, strict=True) if two]
        raise InputError(
            f"Men have two copies of {listing(names, 3)} but one of other loci: the end of a pseudoautosomal region "
            "lies between them.",
            code="choose-region",
            source=calls.source,
            field="region",
            hint="Choose a region on one side of it.",
        )
    if surely_two or (undecided and like_two):
        raise InputError(
            "The men are as often heterozygous on chromosome X as people with two copies would be.",
            code="sex-needed",
            source=calls.source,
            hint="Check the sex column and the men's heterozygous calls. If the region is pseudoautosomal, call its "
            "chromosome XY.",
        )
    if undecided:
        notify(
            "maybe-pseudoautosomal",
            "These positions are pseudoautosomal in some human assemblies only. The men's calls do not show two "
            "copies, so they were counted with one. If the region is pseudoautosomal, call its chromosome XY.",
            level="warning",
        )
    return False


def _haploid(calls: GenotypeCalls, single: BoolArray, heterozygous: BoolArray, chromosome: str) -> GenotypeCalls:
    if with_null := [locus.marker.name for locus in calls.loci if locus.marker.null]:
        message = f"A null allele at {listing(with_null)} cannot be estimated where some people have one {chromosome}."
        raise InputError(message, code="bad-parameter", field="null_loci", hint="Keep only the women, or no null loci.")
    if wrong := int(heterozygous[single].sum()):
        people = listing(calls.people[single & heterozygous.any(axis=1)])
        message = f"With one copy of {chromosome}, {people} cannot be heterozygous: {counted(wrong, 'call')} counted"
        notify("heterozygous-haploid", f"{message} as not typed.", count=wrong, level="warning")
    count = int(single.sum())
    notify("haploid", f"{counted(count, 'person', 'people')} counted with one copy of {chromosome}.", count=count)

    def once(call: Call) -> Call:
        a, b = call[0]
        return UNTYPED if a and b and a != b else ((a or b, a or b),)

    loci = []
    for locus in calls.loci:
        codes, kept = pd.factorize(locus.codes + single * len(locus.calls))
        written = [*locus.calls, *map(once, locus.calls)]
        loci.append(LocusCalls(locus.marker, [written[code] for code in kept], codes.astype(np.int32)))
    phases = {row: blocks for row, blocks in calls.phases.items() if not single[row]}
    return replace(calls, loci=loci, phases=phases, haploid=single)
