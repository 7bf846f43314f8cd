"""What each written allele name means, once its spellings and resolutions are brought together."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from strandline.analyses.haplotypes.inputs import CohortFiles, GenotypeOptions
from strandline.analyses.haplotypes.reading import hla_names
from strandline.analyses.haplotypes.reading.gaps import BASES, find_gaps
from strandline.analyses.haplotypes.reading.genotypes.calls import NULL, Copy, GenotypeCalls, LocusCalls, PhaseCall
from strandline.analyses.haplotypes.reading.genotypes.choice import locus_key
from strandline.analyses.haplotypes.reading.nmdp import read_nmdp_codes
from strandline.contract.errors import clipped, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.tables.autocorrected import RETYPE, is_date_or_time
from strandline.formats.tables.words import CELL_ERRORS

_STRAY_SHARE = 0.01
_USUAL_SHARE = 0.8
_NUMBER = re.compile(r"\d+(?:\.\d+)?")

Meaning = dict[str, Copy]


@dataclass(frozen=True)
class Interpreted:
    calls: GenotypeCalls
    """With final allele names, `marker.null` set at null-capable loci, and no missing tokens."""
    missing_tokens: list[str]
    null_tokens: list[str]


def interpret(calls: GenotypeCalls, files: CohortFiles, rules: GenotypeOptions) -> Interpreted:
    loci, meanings = [], {}
    missing_seen, null_seen = set(), set()
    for gaps in find_gaps(calls, rules):
        locus, marker = gaps.locus, gaps.locus.marker
        literal: Meaning = {name: (name,) for name in gaps.alleles}
        meaning = literal if marker.alleles else _alleles(calls, locus, gaps.alleles, files, rules)
        meaning |= dict.fromkeys(gaps.untyped, ()) | dict.fromkeys(gaps.nulls, (marker.null or NULL,))
        meanings[marker.name] = meaning
        missing_seen |= gaps.untyped
        null_seen |= gaps.nulls
        renamed = [tuple((_renamed(a, meaning), _renamed(b, meaning)) for a, b in call) for call in locus.calls]
        loci.append(LocusCalls(marker, renamed, locus.codes))
    phases = {row: [_renamed_phase(block, meanings) for block in blocks] for row, blocks in calls.phases.items()}
    return Interpreted(replace(calls, loci=loci, phases=phases), sorted(missing_seen), sorted(null_seen))


def _alleles(
    calls: GenotypeCalls, locus: LocusCalls, used: Counter[str], files: CohortFiles, rules: GenotypeOptions
) -> Meaning:
    """Each written name's alleles, once spellings of one allele have been brought together."""
    at = locus.marker.name
    _check_damage(calls, locus, used)
    _check_words(calls, locus, used)
    meaning: Meaning = {name: (spelling,) for name, spelling in _spellings(used, at).items()}
    meaning = _then(meaning, _nmdp_alleles(calls, locus, meaning, files.nmdp_codes.file if files.nmdp_codes else None))

    names = _names(meaning)
    fields = rules.resolution or (2 if hla_names.has_mixed_resolution(names) else None)
    if fields:
        meaning = _then(meaning, {name: (hla_names.cut(name, fields),) for name in names})
    if fields and not rules.resolution:
        message = (
            f"{at} has HLA names of mixed resolution. They were cut to two fields, so that no allele counts twice."
        )
        notify("resolution-cut", message, count=len(names - _names(meaning)))
    meaning = _then(meaning, _allele_groups(meaning, used, at))
    _warn_of_lookalikes(_names(meaning), at)
    _warn_of_odd_names(meaning, used, at)
    return meaning


def _check_damage(calls: GenotypeCalls, locus: LocusCalls, used: Counter[str]) -> None:
    """Among HLA names any decimal number is a time, as a part of a day: ``02:60`` becomes 0.125."""
    among_hla = any(map(hla_names.is_hla, used))
    for name in used:
        if (
            is_date_or_time(name)
            or name.lower() in CELL_ERRORS
            or (among_hla and re.fullmatch(r"\d[.,]\d*[1-9]", name))
        ):
            raise calls.error(
                locus,
                name,
                f"The allele {clipped(name)!r} at {locus.marker.name} looks like a name that a spreadsheet turned into "
                + ("an error." if name.startswith("#") else "a time or date."),
                code="spreadsheet-damage",
                hint=RETYPE,
            )


def _check_words(calls: GenotypeCalls, locus: LocusCalls, used: Counter[str]) -> None:
    """Among HLA names, ``X``, ``blank`` or ``neg`` is no allele, and laboratories mean different things by it."""
    words = [name for name in used if not re.search(r"(?i)\d|new", name)]
    if words and any(map(hla_names.is_hla, used)):
        raise calls.error(
            locus,
            words[0],
            f"{clipped(words[0])!r} at {locus.marker.name} is not an HLA name.",
            code="bad-genotype",
            hint="If it means not typed, add it to missing. Write NULL for an absent gene, and a homozygote's "
            "allele twice.",
            field="missing",
        )


def _allele_groups(meaning: Meaning, used: Counter[str], at: str) -> Meaning:
    """``44:XX`` is any allele of its group. So is a bare ``44``, unless such names are too few to be a habit."""
    groups = hla_names.group_members(_names(meaning))
    bare = {name for name in groups if not name.endswith("XX")}
    copies = sum(count for name, count in used.items() if bare.intersection(meaning[name]))
    if bare and copies < _STRAY_SHARE * used.total():
        message = f"At {at}, {listing(sorted(bare))} has one field only and was kept as an allele of its own."
        notify("stray-names", f"{message} For any allele of a group, write {min(bare)}:XX.", count=copies)
        groups = {name: members for name, members in groups.items() if name not in bare}
    if groups:
        message = f"At {at}, {listing(sorted(groups))} stood for any typed allele of that group."
        notify("allele-groups", message, count=len(groups))
    return groups


def _spellings(used: Counter[str], at: str) -> dict[str, str]:
    spelled = {name: _plain(name) for name in used}
    genes = {name.rpartition("*")[0] for name in used}
    if len(genes) > 1 and len({locus_key(gene) for gene in genes} - {""}) <= 1:
        spelled = {name: text.rpartition("*")[2] for name, text in spelled.items()}
    if unpadded := [name for name, text in spelled.items() if re.match(r"\d:\d\d", text)]:
        spelled |= {name: "0" + spelled[name] for name in unpadded}
        message = (
            f"At {at}, put back the leading zero of {listing(unpadded, 3)}. Spreadsheets take HLA names for times."
        )
        notify("leading-zero", message, count=len(unpadded), level="warning")
    # A and a are two alleles in Mendel's notation, but a and g beside A and G are bases.
    letters = {text.upper() for text in spelled.values()}
    bases = len(letters) > 1 and letters <= BASES | {"-"}
    commonest: dict[str, str] = {}
    for name, _ in used.most_common():
        text = spelled[name]
        if bases or (hla_names.is_hla(text.upper()) and not hla_names.is_hla(text)):
            spelled[name] = text.upper()
        elif len(text) > 2:
            spelled[name] = commonest.setdefault(text.casefold(), text)
    return spelled


def _plain(name: str) -> str:
    """``12.0`` is ``12``, the repeat ``9,3`` is ``9.3``, and East Asian keyboards have wide digits and colons."""
    name = re.sub(r"^(\d+),(\d)$", r"\1.\2", unicodedata.normalize("NFKC", name))
    return re.sub(r"^(\d+)\.0$", r"\1", name)


def _nmdp_alleles(calls: GenotypeCalls, locus: LocusCalls, meaning: Meaning, table: Source | None) -> Meaning:
    coded = {name: parts for name in sorted(_names(meaning)) if (parts := hla_names.NMDP_CODE.fullmatch(name))}
    known = read_nmdp_codes(table, {parts[2] for parts in coded.values()}) if table and coded else {}
    if unknown := [name for name, parts in coded.items() if parts[2] not in known]:
        raise calls.error(
            locus,
            next(written for written, names in meaning.items() if unknown[0] in names),
            f"{locus.marker.name} has the NMDP code {listing(unknown)}, which stands for a list of alleles"
            + (f" but is not in {table.name}." if table else "."),
            code="nmdp-code",
            hint="Give the NMDP table of codes as nmdp-codes, or write the alleles out with / between them.",
            field="nmdp_codes",
        )
    return {
        name: tuple(
            "".join(parts[1].rpartition("*")[:2]) + item if ":" in item else f"{parts[1]}:{item}"
            for item in known[parts[2]]
        )
        for name, parts in coded.items()
    }


def _warn_of_lookalikes(names: set[str], at: str) -> None:
    alike: defaultdict[str, list[str]] = defaultdict(list)
    for name in sorted(names):
        if re.fullmatch(r"[\d:]+", name):
            alike[name.replace(":", "").lstrip("0")].append(name)
    if found := [" and ".join(group) for group in alike.values() if len(group) > 1]:
        message = f"At {at}, {'; '.join(found[:5])} were kept apart, but may be the same allele."
        notify("similar-alleles", message, count=len(found), level="warning")


def _warn_of_odd_names(meaning: Meaning, used: Counter[str], at: str) -> None:
    """``02:01?`` among HLA names, or ``OL`` among repeat lengths, is more likely a remark than an allele."""
    for kind, usual in (("HLA names", hla_names.is_hla), ("numbers", _NUMBER.fullmatch)):
        unusual = [name for name in used if not all(map(usual, meaning[name]))]
        odd = [name for name in unusual if not re.fullmatch(r"(?i)[\w*-]*\d(?::?XX)?|.*new", name)]
        if odd and sum(used[name] for name in unusual) <= (1 - _USUAL_SHARE) * used.total():
            message = f"At {at}, {listing(map(repr, odd))} counted as an allele, though the others are {kind}."
            notify("odd-alleles", f"{message} Correct it, or list it in missing.", count=len(odd), level="warning")


def _names(meaning: Meaning) -> set[str]:
    return {name for names in meaning.values() for name in names}


def _then(meaning: Meaning, further: Mapping[str, Copy]) -> Meaning:
    return {
        written: tuple(new for name in names for new in further.get(name, (name,)))
        for written, names in meaning.items()
    }


def _renamed(copy: Copy, meaning: Meaning) -> Copy:
    if len(copy) == 1:
        return meaning[copy[0]]
    return tuple(sorted({new for name in copy for new in meaning[name]})) if all(map(meaning.get, copy)) else ()


def _renamed_phase(block: PhaseCall, meanings: dict[str, Meaning]) -> PhaseCall:
    kept = [at for at, name in enumerate(block.loci) if name in meanings]

    def haplotype(copies: tuple[Copy, ...]) -> tuple[Copy, ...]:
        return tuple(_renamed(copies[at], meanings[block.loci[at]]) for at in kept)

    options = tuple((haplotype(first), haplotype(second)) for first, second in block.options)
    return PhaseCall(tuple(block.loci[at] for at in kept), options)
