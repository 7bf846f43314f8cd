"""What each written allele name means, once its spellings and resolutions are brought together."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Any

from strandline.analyses.haplotypes.inputs import GenotypeOptions
from strandline.analyses.haplotypes.reading import hla_names
from strandline.analyses.haplotypes.reading.gaps import BASES, find_gaps
from strandline.analyses.haplotypes.reading.genotypes.calls import NULL, Copy, GenotypeCalls, LocusCalls, PhaseCall
from strandline.analyses.haplotypes.reading.hla_notation import Meaning, WrittenLocus, names_in, one_notation, then
from strandline.analyses.haplotypes.reading.hla_tables import Nomenclature
from strandline.analyses.haplotypes.reading.nmdp import read_nmdp_codes
from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.tables.autocorrected import RETYPE, is_date_or_time
from strandline.formats.tables.words import CELL_ERRORS

_USUAL_SHARE = 0.8
_NUMBER = re.compile(r"\d+(?:\.\d+)?")


@dataclass(frozen=True)
class Naming:
    """How allele names are to be read."""

    nmdp_codes: Source | None = None
    tables: Nomenclature | None = None
    as_written: bool = False
    """Only spellings and NMDP codes are resolved, for a caller that matches the names against a list of its own."""
    keep_strays: bool = True


@dataclass(frozen=True)
class Interpreted:
    calls: GenotypeCalls
    """With final allele names, `marker.null` set at null-capable loci, and no missing tokens."""
    missing_tokens: list[str]
    null_tokens: list[str]


def interpret(calls: GenotypeCalls, naming: Naming, rules: GenotypeOptions) -> Interpreted:
    loci, meanings = [], {}
    missing_seen, null_seen = set(calls.missing_tokens), set()
    for gaps in find_gaps(calls, rules):
        locus, marker = gaps.locus, gaps.locus.marker
        literal: Meaning = {name: (name,) for name in gaps.alleles}
        meaning = literal if marker.alleles else _alleles(calls, locus, gaps.alleles, naming, rules)
        notations = () if marker.alleles else _notations(locus, gaps.alleles)
        meaning |= dict.fromkeys(gaps.untyped, ()) | dict.fromkeys(gaps.nulls, (marker.null or NULL,))
        meanings[marker.name] = meaning
        missing_seen |= gaps.untyped
        null_seen |= gaps.nulls
        renamed = [tuple((_renamed(a, meaning), _renamed(b, meaning)) for a, b in call) for call in locus.calls]
        loci.append(LocusCalls(marker, renamed, locus.codes, notations))
    phases = {row: [_renamed_phase(block, meanings) for block in blocks] for row, blocks in calls.phases.items()}
    return Interpreted(replace(calls, loci=loci, phases=phases), sorted(missing_seen), sorted(null_seen))


def _alleles(
    calls: GenotypeCalls, locus: LocusCalls, used: Counter[str], naming: Naming, rules: GenotypeOptions
) -> Meaning:
    """Each written name's alleles, once spellings and notations of one allele have been brought together."""
    at = locus.marker.name
    damaged = _damaged(calls, locus, used, rules)
    used = Counter({name: count for name, count in used.items() if name not in damaged})
    _check_words(calls, locus, used)
    meaning: Meaning = {name: (spelling,) for name, spelling in _spellings(used, at).items()}
    meaning = then(meaning, _nmdp_alleles(calls, locus, meaning, naming.nmdp_codes))
    if not naming.as_written:
        spelled: Counter[str] = Counter()
        for name, count in used.items():
            spelled.update(dict.fromkeys(meaning[name], count))

        def refuse(name: str, message: str, **about: Any) -> InputError:
            return calls.error(locus, next(text for text, names in meaning.items() if name in names), message, **about)

        written = WrittenLocus(at, spelled, refuse, locus.marker.all_in_groups)
        resolution = None if rules.resolution is None else str(rules.resolution)
        meaning = then(meaning, one_notation(written, naming.tables, resolution, keep_strays=naming.keep_strays))
        if alike := _lookalikes(names_in(meaning)):
            message = f"At {at}, {'; '.join(map(' and '.join, alike[:5]))} may be the same allele."
            if not naming.keep_strays:
                hint = "Write each allele in one way: a spelling can go with the trait, and pass for a finding."
                raise calls.error(locus, alike[0][0], message, code="similar-alleles", hint=hint)
            notify("similar-alleles", f"{message} They were kept apart.", count=len(alike), level="warning")
    _warn_of_odd_names(meaning, used, at)
    return meaning | dict.fromkeys(damaged, ())


def _notations(locus: LocusCalls, used: Counter[str]) -> list[str]:
    """How each typing is written, by its first name; nothing unless the locus has HLA names in several notations."""
    kinds = {name: hla_names.notation(name) for name in used}
    if not any(map(hla_names.is_hla, used)) or len(set(kinds.values()) - {""}) < 2:
        return []
    return [next((kinds[name] for copy in call[0] for name in copy if name in kinds), "") for call in locus.calls]


def _damaged(calls: GenotypeCalls, locus: LocusCalls, used: Counter[str], rules: GenotypeOptions) -> list[str]:
    """Among HLA names any decimal number is a time, as a part of a day: ``02:60`` becomes 0.125."""
    among_hla, at = any(map(hla_names.is_hla, used)), locus.marker.name
    damaged = [
        name
        for name in used
        if is_date_or_time(name) or name.lower() in CELL_ERRORS or (among_hla and re.fullmatch(r"\d[.,]\d*[1-9]", name))
    ]
    if damaged and rules.damaged_cells != "untyped":
        raise calls.error(
            locus,
            damaged[0],
            f"The allele {clipped(damaged[0])!r} at {at} looks like a name that a spreadsheet turned into "
            + ("an error." if damaged[0].startswith("#") else "a time or date."),
            code="spreadsheet-damage",
            hint=f"{RETYPE} If the original is lost, set damaged-cells to untyped.",
            field="damaged_cells",
            choices=["untyped"],
        )
    if damaged:
        message = f"At {at}, the damaged {listing(map(repr, damaged))} was read as not typed."
        notify("damaged-cells", message, count=sum(used[name] for name in damaged), level="warning")
    return damaged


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


def _spellings(used: Counter[str], at: str) -> dict[str, str]:
    spelled = {name: _plain(name) for name in used}
    # The gene ends at the first star: a tandem such as *36+*10 has another.
    genes = {name.partition("*")[0] if "*" in name else "" for name in used}
    if len(genes) > 1 and len(set(map(hla_names.gene_of, genes)) - {""}) <= 1:
        spelled = {name: text.split("*", 1)[-1] for name, text in spelled.items()}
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
    coded = {name: parts for name in sorted(names_in(meaning)) if (parts := hla_names.NMDP_CODE.fullmatch(name))}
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


def _lookalikes(names: set[str]) -> list[list[str]]:
    alike: defaultdict[str, list[str]] = defaultdict(list)
    for name in sorted(names):
        if parts := re.fullmatch(r"([\w-]+\*)?([\d:]+)", name):
            alike[(parts[1] or "") + parts[2].replace(":", "").lstrip("0")].append(name)
    return [group for group in alike.values() if len(group) > 1]


def _warn_of_odd_names(meaning: Meaning, used: Counter[str], at: str) -> None:
    """``02:01?`` among HLA names, or ``OL`` among repeat lengths, is more likely a remark than an allele."""
    for kind, usual in (("HLA names", hla_names.is_hla), ("numbers", _NUMBER.fullmatch)):
        unusual = [name for name in used if not all(map(usual, meaning[name]))]
        odd = [name for name in unusual if not re.fullmatch(r"(?i)[\w*-]*\d(?::?XX)?|.*new", name)]
        if odd and sum(used[name] for name in unusual) <= (1 - _USUAL_SHARE) * used.total():
            message = f"At {at}, {listing(map(repr, odd))} counted as an allele, though the others are {kind}."
            notify("odd-alleles", f"{message} Correct it, or list it in missing.", count=len(odd), level="warning")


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
