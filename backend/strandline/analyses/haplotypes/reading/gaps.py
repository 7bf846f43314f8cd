"""What it means where a typing names no allele: not typed, a gene that is absent, or a homozygote."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.inputs import GenotypeOptions
from strandline.analyses.haplotypes.reading import hla_names
from strandline.analyses.haplotypes.reading.genotypes.calls import (
    MISSING_TOKENS,
    NULL,
    Call,
    Copy,
    GenotypeCalls,
    LocusCalls,
)
from strandline.analyses.haplotypes.reading.genotypes.choice import is_optional, locus_key, may_be_absent
from strandline.contract.arrays import BoolArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify

BASES = frozenset("ACGT")

# A spreadsheet takes 00:00 for midnight, and writes it 0:00.
_SURE_NULL = frozenset({"00:00", "0:00", "nnnn", "drbx*nnnn", "hla-drbx*nnnn"})
_NULL_TOKENS = _SURE_NULL | {"null", "absent"}
_PADDED_ZEROS = frozenset({"0.0", "00", "000"})
_EMPTY = _PADDED_ZEROS | {"", "-", "--", "---", ".", "0", "0000", "na", "n/a", "#n/a", "<na>", "nan"}
"""An empty cell as people and programs write it. Unlike ``?`` or ``not typed``, these do not say why it is empty."""
_DECISIVE_LOG_ODDS = 3
_MOST_FAILURES, _FEW_PEOPLE = 0.2, 10
"""Typing seldom fails in a larger share of the people who are typed elsewhere, unless these are few."""


@dataclass(frozen=True)
class Gaps:
    """One locus's written names, sorted by what they mean."""

    locus: LocusCalls
    """With the empty cells filled in that stand for something, and `marker.null` set at a null-capable locus."""
    alleles: Counter[str]
    untyped: set[str]
    nulls: set[str]


def find_gaps(calls: GenotypeCalls, rules: GenotypeOptions) -> list[Gaps]:
    uses = [_uses(locus) for locus in calls.loci]
    missing = MISSING_TOKENS | (rules.missing_tokens or _zero_if_missing(calls, uses))
    declared = _declared_null_loci(calls, rules.null_loci)
    found = []
    for locus, used in zip(calls.loci, uses, strict=True):
        marker = locus.marker
        untyped = (used.keys() - {*marker.alleles, marker.null}) & _untyped(used, missing)
        nulls = {name for name in used if name == marker.null or name.lower() in _NULL_TOKENS} - untyped
        locus = replace(locus, marker=replace(marker, null=_null_allele(calls, locus, nulls, declared)))
        alleles = Counter({name: count for name, count in used.items() if name not in untyped and name not in nulls})
        found.append(Gaps(locus, alleles, untyped, nulls))
    found = _with_absent_genes(calls, found, rules)
    if rules.lone_allele == "auto":
        _check_lone_alleles(calls, found)
    return [_with_homozygotes(gaps) for gaps in found] if rules.lone_allele == "homozygous" else found


def _uses(locus: LocusCalls) -> Counter[str]:
    used: Counter[str] = Counter()
    for call, rows in zip(locus.calls, np.bincount(locus.codes, minlength=len(locus.calls)).tolist(), strict=True):
        for first, second in call:
            for name in first + second:
                used[name] += rows
    return used


def _rows_where(locus: LocusCalls, test: Callable[[Copy, Copy], object]) -> int:
    return int(np.array([any(test(*pair) for pair in call) for call in locus.calls])[locus.codes].sum())


def _zero_if_missing(calls: GenotypeCalls, uses: list[Counter[str]]) -> frozenset[str]:
    """``0`` is an allele in tables coded 0 and 1, and "not typed" in the others."""
    open_loci = [(locus, used) for locus, used in zip(calls.loci, uses, strict=True) if not locus.marker.alleles]
    with_zero = [(locus, used) for locus, used in open_loci if "0" in used and locus.marker.null != "0"]
    names = [{name for name in used if name.lower() not in MISSING_TOKENS} for _, used in open_loci]
    if all(known <= {"0", "1", "0.0", "1.0"} for known in names):
        return frozenset()
    if not with_zero:
        return _PADDED_ZEROS
    # A failed typing usually loses both alleles; an allele called 0 is usually beside another one.
    half = sum(_rows_where(locus, lambda a, b: (a == ("0",)) != (b == ("0",))) for locus, _ in with_zero)
    both = sum(_rows_where(locus, lambda a, b: a == b == ("0",)) for locus, _ in with_zero)
    numbered = all("1" in used and all(len(name) < 3 for name in used) for _, used in with_zero)
    mostly_zero = any(
        used["0"] > used["1"] > 0 and used["0"] + used["1"] == used.total() - sum(used[t] for t in ("", "NA", "?"))
        for _, used in with_zero
    )
    if (half and mostly_zero) or (numbered and 2 * half > both and half > 0.1 * len(calls.people) * len(with_zero)):
        raise calls.error(
            with_zero[0][0],
            "0",
            "Is 0 an allele here, or does it mean that an allele was not typed?",
            code="ambiguous-zero",
            hint="Set missing to 0 if it means not typed, or to NA if 0 is an allele.",
            field="missing",
            choices=["0", "NA"],
        )
    count = sum(used["0"] for _, used in with_zero)
    notify("zero-is-missing", f"0 was read as not typed ({counted(count, 'allele')}).", count=count)
    return _PADDED_ZEROS | {"0"}


def _untyped(used: Counter[str], missing: frozenset[str]) -> set[str]:
    """Among bases N is no call and ``-`` a deletion; elsewhere N can be an allele and ``-`` cannot."""
    untyped = {name for name in used if name.lower() in missing}
    others = {name.upper() for name in used} - {name.upper() for name in untyped} - {"N", "-"}
    if any(map(hla_names.is_hla, others)) or (len(others) > 2 and others - {"0"} <= BASES):
        untyped.add("0")
        others.discard("0")
    if others and set("".join(others)) <= BASES:
        untyped |= {"N", "n"}
        if len(others) == 1:
            return untyped
    return untyped if others <= {"+"} else untyped | {"-"}


def _declared_null_loci(calls: GenotypeCalls, names: Sequence[str] | None) -> set[str] | None:
    if not names:
        return None
    known = {locus_key(name) for name in (*calls.available, *(locus.marker.name for locus in calls.loci))}
    if unknown := [name for name in names if locus_key(name) not in known]:
        raise InputError(
            f"There is no locus {listing(unknown)} to have a null allele.",
            code="unknown-locus",
            source=calls.source,
            hint=f"The loci are {listing(calls.available, 12)}.",
            field="null_loci",
            choices=calls.available[:200],
        )
    return set(map(locus_key, names))


def _null_allele(calls: GenotypeCalls, locus: LocusCalls, tokens: set[str], declared: set[str] | None) -> str | None:
    """The null allele's name, if the locus has one."""
    name = locus.marker.name
    if locus.marker.null or locus_key(name) in (declared or ()):
        return locus.marker.null or NULL
    if not tokens:
        return NULL if hla_names.gene_of(name) in (*hla_names.SECOND_DRB, "DRB345") else None
    # Databases write NULL for "no value", so that word alone settles it only at genes known to be optional.
    if declared is None and (may_be_absent(name) or {t.lower() for t in tokens} & _SURE_NULL):
        notify("null-locus", f"{name} has {listing(sorted(tokens))}, so it was analysed as a locus with a null allele.")
        return NULL
    token = min(tokens)
    raise calls.error(
        locus,
        token,
        f"{name} has {token!r}, but it is not one of the null loci.",
        code="undeclared-null",
        hint=f"If the gene can be absent, add {name} to null-loci. If {token} means not typed, add it to missing.",
        field="null_loci",
        choices=[locus.marker.name for locus in calls.loci[:200]],
    )


def _with_absent_genes(calls: GenotypeCalls, found: list[Gaps], rules: GenotypeOptions) -> list[Gaps]:
    """Most people lack DRB3, DRB4 or DRB5, and most laboratories then leave its cells empty."""
    empty = {at: tokens for at, gaps in enumerate(found) if (tokens := _maybe_absent(gaps, found, rules))}
    if rules.empty_cells == "auto" and (unclear := [at for at in empty if not found[at].nulls]):
        raise calls.error(
            found[unclear[0]].locus,
            min(empty[unclear[0]]),
            f"Many people lack {listing(found[at].locus.marker.name for at in unclear)}, yet no cell there says that "
            "the gene is absent. Does an empty cell mean absent, or not typed?",
            code="ambiguous-empty-cell",
            hint="Set empty-cells to absent or untyped. If both occur, write NULL for absent and ? for not typed.",
            field="empty_cells",
            choices=["absent", "untyped"],
        )
    if rules.empty_cells != "absent" or not empty:
        return found
    # Somebody who has no result at any other locus was not typed at these either.
    others = [_rows_typed(gaps) for at, gaps in enumerate(found) if at not in empty]
    typed = np.any([*others, *(_rows_typed(found[at]) for at in empty)], axis=0) if others else True
    names = listing(found[at].locus.marker.name for at in empty)
    notify("empty-is-absent", f"At {names}, an empty cell was read as an absent gene.", count=len(empty))
    return [
        _as_absent(gaps, empty[at], typed, rules.copy_number_known) if at in empty else gaps
        for at, gaps in enumerate(found)
    ]


def _maybe_absent(gaps: Gaps, found: list[Gaps], rules: GenotypeOptions) -> set[str]:
    """The tokens that may mean an absent gene. HLA-HD writes "Not typed" for one, which shows in how often it does."""
    if not gaps.alleles or gaps.locus.marker.presence or gaps.locus.marker.alleles:
        return set()
    if not (is_optional(gaps.locus.marker.name) or (gaps.locus.marker.null and rules.empty_cells == "absent")):
        return set()
    tokens = {name for name in gaps.untyped if name.lower() not in rules.missing_tokens}
    typed = np.any([_rows_typed(other) for other in found], axis=0)
    failed = np.count_nonzero(typed & ~_rows_typed(gaps))
    habit = not gaps.nulls and failed > max(_FEW_PEOPLE, _MOST_FAILURES * typed.sum())
    return {name for name in tokens if habit or name.lower() in _EMPTY}


def _rows_typed(gaps: Gaps) -> BoolArray:
    named = [any(set(first + second) - gaps.untyped for first, second in call) for call in gaps.locus.calls]
    return np.array(named, dtype=bool)[gaps.locus.codes]


def _as_absent(gaps: Gaps, tokens: set[str], typed: BoolArray | bool, copy_number_known: bool) -> Gaps:
    """One allele beside an empty cell is one copy or two, unless the laboratory counts copies."""
    locus, empty = gaps.locus, {(token,) for token in tokens}

    def filled(copy: Copy, other: Copy) -> Copy:
        return copy if copy not in empty else (NULL,) if other in empty or copy_number_known else other

    absent: list[Call] = [tuple((filled(a, b), filled(b, a)) for a, b in call) for call in locus.calls]
    codes, kept = pd.factorize(np.where(typed, locus.codes + len(absent), locus.codes))
    written = [*locus.calls, *absent]
    marker = replace(locus.marker, null=locus.marker.null or NULL)
    locus = LocusCalls(marker, [written[code] for code in kept], codes.astype(np.int32))
    return replace(gaps, locus=locus, nulls=gaps.nulls | {NULL})


def _check_lone_alleles(calls: GenotypeCalls, found: list[Gaps]) -> None:
    """Some laboratories leave a homozygote's second cell empty, and not every typist keeps to the habit."""
    with_blanks = [gaps for gaps in found if _blanks(gaps)]
    lone = [_lone_alleles(gaps, 1) for gaps in with_blanks]
    if not (count := sum(lone)):
        return
    # An allele that failed is as likely to be missing from the first cell.
    one_sided = count > 1 and count > 4 * sum(_lone_alleles(gaps, 0) for gaps in with_blanks)
    if one_sided and _log_odds_of_failure(with_blanks, lone) < _DECISIVE_LOG_ODDS:
        raise InputError(
            f"{counted(count, 'typing')} have one allele and an empty cell or a mark for one. "
            "Is such a person homozygous, or is the second allele unknown?",
            code="ambiguous-lone-allele",
            source=calls.source,
            hint="Set lone-allele to homozygous or unknown. If both occur, write a homozygote's allele twice.",
            field="lone_allele",
            choices=["homozygous", "unknown"],
        )
    message = f"In {counted(count, 'typing')} with one allele and an empty cell, the other allele was read as unknown."
    hint = "If such a person is homozygous, set lone-allele to homozygous."
    notify("lone-alleles", f"{message} {hint}", count=count, level="warning")


def _blanks(gaps: Gaps) -> set[Copy]:
    return {(token,) for token in gaps.untyped if token.lower() in _EMPTY}


def _lone_alleles(gaps: Gaps, blank_side: int) -> int:
    blanks = _blanks(gaps)
    return _rows_where(
        gaps.locus, lambda *pair: pair[blank_side] in blanks and _names_allele(gaps, pair[1 - blank_side])
    )


def _names_allele(gaps: Gaps, copy: Copy) -> bool:
    return bool(copy) and copy[0] in gaps.alleles


def _log_odds_of_failure(found: list[Gaps], lone: list[int]) -> float:
    """If the lone alleles are homozygotes, the other typings have too few for Hardy-Weinberg proportions."""
    terms = [_homozygote_deficit(gaps, count) for gaps, count in zip(found, lone, strict=True) if count]
    lacking, predicted, variance = map(float, np.sum(terms, axis=0))
    return predicted * (predicted - 2 * max(lacking, 0)) / (2 * max(variance, predicted, 1))


def _homozygote_deficit(gaps: Gaps, lone: int) -> tuple[float, float, float]:
    """How many are lacking, how many would be if each lone allele were one, and the variance of the first."""
    copies = np.array(list(gaps.alleles.values()))
    share = float(np.square(copies / copies.sum()).sum())
    whole = _rows_where(gaps.locus, lambda a, b: _names_allele(gaps, a) and _names_allele(gaps, b))
    twice = _rows_where(gaps.locus, lambda a, b: a == b and _names_allele(gaps, a))
    return whole * share - twice, lone * (1 - share), whole * share * (1 - share)


def _with_homozygotes(gaps: Gaps) -> Gaps:
    blanks = {(token,) for token in gaps.untyped}
    written = [tuple((b if a in blanks else a, a if b in blanks else b) for a, b in call) for call in gaps.locus.calls]
    return replace(gaps, locus=replace(gaps.locus, calls=written))
