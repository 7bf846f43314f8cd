"""Bring the HLA names of one locus into one notation, so that no allele counts under two names."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from scipy import special

from strandline.analyses.haplotypes.reading import hla_names
from strandline.analyses.haplotypes.reading.genotypes.calls import Copy
from strandline.analyses.haplotypes.reading.hla_names import (
    ALLELE_GROUPS,
    ALLELES,
    ANTIGENS,
    GROUP_NOTATIONS,
    OLD_NAMES,
    gene_of,
    group_letter,
    notation,
)
from strandline.analyses.haplotypes.reading.hla_tables import (
    G_TABLE,
    OLD_TABLE,
    P_TABLE,
    SEROLOGY_TABLE,
    Nomenclature,
    needs_table,
)
from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.notices import notify

Meaning = dict[str, Copy]
"""The alleles that each name may be: one for a certain typing, and none for one that says nothing."""

_STRAY_SHARE = 0.01
_FEWEST_FULL_NAMES = 0.1
"""As a share of the locus's copies. Fewer do not show which alleles the groups of all the others hold."""
_MOST_MISPLACED, _FEW_COPIES = 0.05, 3
_MANY_IN_GROUP, _BY_CHANCE = 20, 1e-4
"""That share is asked of a group too if it has so many copies, or so few full names that chance cannot explain it."""
_EXACT = {ALLELES, *GROUP_NOTATIONS.values()}
_TABLE_OF = {"G": G_TABLE, "P": P_TABLE, "g": G_TABLE}


@dataclass(frozen=True)
class WrittenLocus:
    name: str
    copies: Counter[str]
    """How often each name occurs."""
    refuse: Callable[..., InputError]
    """Makes an error at the first row with a name, from that name and the error's arguments."""
    all_in_groups: bool = False
    """The typer writes G groups, so a plain name is an allele that is in none."""


def one_notation(
    locus: WrittenLocus, tables: Nomenclature | None, resolution: str | None, *, keep_strays: bool = True
) -> Meaning:
    """Each name's alleles in the coarsest notation of the locus, or at `resolution`. Names left out stay as they are.

    A few names that nothing explains are strays. They are alleles of their own, or without `keep_strays` not typed.
    """
    names = [name for name in locus.copies if notation(name)]
    modern = any(map(hla_names.is_hla, names))
    if not (modern or gene_of(locus.name, min(names, default="")) in hla_names.MHC_ORDER):
        return {}
    meaning: Meaning = {name: (name,) for name in names}
    if tables:
        meaning = then(meaning, _successors(locus, names, tables))
    letters = {group_letter(name) for name in names_in(meaning) if hla_names.is_hla(name)}
    letters -= {""} if locus.all_in_groups else set()
    groups = letters - {""}
    chosen = resolution is not None
    if not chosen and len(letters) > 1:
        # A g group is the least that holds both a G group and a P group.
        resolution = min(groups) if len(groups) == 1 else "g"
    if resolution in GROUP_NOTATIONS or (len(letters) > 1 and (tables or resolution != "1")):
        if letters and letters != {resolution}:
            _require_groups(locus, meaning, tables, groups | ({str(resolution)} & GROUP_NOTATIONS.keys()))
            assert tables is not None
            assert resolution is not None
            meaning = then(meaning, _classes(locus.name, names_in(meaning), tables, resolution))
    else:
        meaning = then(meaning, _cut(locus.name, names_in(meaning), resolution))
    included = _vague_names(locus, meaning, tables, resolution, keep_strays)
    if not chosen:
        _require_full_names(locus, meaning, included)
        _require_full_names_in_groups(locus, meaning, included)
    return then(meaning, included)


def names_meant(name: str, among: Collection[str], locus: str, tables: Nomenclature | None = None) -> Copy:
    """Those of `among` that may be the same allele as `name`, in any notations and with or without a gene's prefix.

    Without `tables` only shortened names are understood, and a group is only itself.
    """

    def alleles(written: str) -> frozenset[str]:
        return tables.gene(gene_of(locus, written)).alleles(written) if tables else frozenset()

    def fields(written: str) -> tuple[list[str], str]:
        bare = written.rpartition("*")[2]
        if group_letter(bare):
            return bare.split(":", 1), ""
        digits = bare.rstrip("NLSCAQ") if hla_names.is_hla(bare) else bare
        return (hla_names.first_field(bare) or digits).split(":"), "N" * bare.endswith("N")

    own, (own_fields, own_null) = alleles(name), fields(name)

    def fits(other: str) -> bool:
        if "*" in name and "*" in other and gene_of(locus, name) != gene_of(locus, other):
            return False
        if own and (others := alleles(other)):
            return not own.isdisjoint(others)
        other_fields, null = fields(other)
        shared = min(len(own_fields), len(other_fields))
        return own_fields[:shared] == other_fields[:shared] and (null == own_null or shared == 1)

    return tuple(other for other in among if any(map(fits, other.split("/"))))


def names_in(meaning: Meaning) -> set[str]:
    return {name for names in meaning.values() for name in names}


def then(meaning: Meaning, further: Mapping[str, Copy]) -> Meaning:
    """One renaming after another. A list says nothing if one of its names says nothing."""
    parts = {written: [further.get(name, (name,)) for name in names] for written, names in meaning.items()}
    return {
        written: tuple(dict.fromkeys(new for part in found for new in part)) if all(found) else ()
        for written, found in parts.items()
    }


def _prefix(name: str) -> str:
    return "".join(name.rpartition("*")[:2]).replace("Cw*", "C*")


def _successors(locus: WrittenLocus, names: list[str], tables: Nomenclature) -> Meaning:
    old = [name for name in names if notation(name) == OLD_NAMES]
    found = {name: new for name in old if (new := tables.gene(gene_of(locus.name, name)).successor(name))}
    if found:
        message = f"At {locus.name}, names of before 2010 were read as their successors: {listing(sorted(found), 3)}."
        notify("old-names", message, count=len(found))
    return {name: (_prefix(name) + new,) for name, new in found.items()}


def _require_groups(locus: WrittenLocus, meaning: Meaning, tables: Nomenclature | None, letters: set[str]) -> None:
    kinds = {notation(new): written for written, names in meaning.items() for new in names if hla_names.is_hla(new)}
    written = kinds[min(kinds)]
    for letter in sorted(letters):
        if not tables or tables.gene(gene_of(locus.name, written)).lacks(_TABLE_OF[letter]):
            mixed = listing(f"{kind} ({example})" for kind, example in kinds.items())
            problem = (
                f"{locus.name} mixes {mixed}. A group holds more than the allele that it is named after."
                if len(kinds) > 1
                else f"To write {locus.name} as {GROUP_NOTATIONS[letter]}, its alleles' groups must be known."
            )
            raise locus.refuse(written, **needs_table(problem, _TABLE_OF[letter]))


def _classes(locus: str, names: set[str], tables: Nomenclature, resolution: str) -> Meaning:
    """Each name with colons as the classes, at a resolution, of the alleles that it stands for.

    Common alleles are in groups, and a short name's many rare extensions count only if somebody surely has them.
    """
    possible, likely, unknown = {}, {}, []
    for name in filter(hla_names.is_hla, names):
        gene, bare = tables.gene(gene_of(locus, name)), name.rpartition("*")[2]
        if not (alleles := gene.alleles(name)):
            unknown.append(name)
            # A name of another release most likely belongs where the other alleles of its protein do.
            alleles = gene.alleles(hla_names.cut(name, 9)) or gene.alleles(hla_names.cut(name, 2))
        classes = {_prefix(name) + gene.class_of(allele, resolution) for allele in alleles or {hla_names.cut(bare, 9)}}
        grouped = set(filter(group_letter, classes))
        own = hla_names.cut(name, int(resolution) if resolution.isdigit() else 9)
        possible[name], likely[name] = classes, classes if len(classes) == 1 else grouped or {own}
    sure = {only for name, classes in likely.items() if len(classes) == 1 for only in classes}
    meaning = {
        name: tuple(sorted((classes & sure) | (set() if likely[name] & sure else likely[name])))
        for name, classes in possible.items()
    }
    target = GROUP_NOTATIONS.get(resolution, f"names of {resolution} fields")
    changed = sum(new != (name,) for name, new in meaning.items())
    notify("one-notation", f"The names at {locus} were brought to {target}.", count=changed)
    if unknown:
        message = f"The HLA tables lack {listing(sorted(unknown))} at {locus}; each was put with its first two fields."
        notify("unknown-hla-names", message, count=len(unknown), level="warning")
    return meaning


def _cut(locus: str, names: set[str], resolution: str | None) -> Meaning:
    mixed = hla_names.has_mixed_resolution(names) or hla_names.has_mixed_old_lengths(names)
    if not (fields := int(resolution or 2 * mixed)):
        return {}
    # Cut to one field, 9201 would not be the 02 that it is.
    meaning: Meaning = {
        name: (hla_names.cut_old(hla_names.cut(name, fields), max(fields, 2), gene_of(locus, name)),) for name in names
    }
    if not resolution:
        message = f"{locus} has HLA names of mixed resolution. They were cut to two fields."
        notify("resolution-cut", message, count=len(names - names_in(meaning)))
    return meaning


def _vague_names(
    locus: WrittenLocus, meaning: Meaning, tables: Nomenclature | None, resolution: str | None, keep_strays: bool
) -> Meaning:
    """One-field names and antigens stand for the finer names of the locus that they include."""
    exact = {new for written, names in meaning.items() if notation(written) in _EXACT for new in names}
    exact |= set(filter(hla_names.is_hla, names_in(meaning)))
    vague = names_in(meaning) - exact
    found = _by_tables(locus.name, vague, exact, tables) if tables else {}
    by_field = {name: members for name, members in hla_names.group_members(vague | exact).items() if name in vague}
    if resolution == "1":
        fields = {name: _prefix(name) + field for name in vague if (field := hla_names.first_field(name))}
        by_field |= {name: (new,) for name, new in fields.items() if new in exact or name.endswith("XX")}

    unsure = {name for name in vague - found.keys() if exact and not name.endswith("XX")}
    copies = sum(count for name, count in locus.copies.items() if unsure.intersection(meaning.get(name, ())))
    if unsure and copies < _STRAY_SHARE * locus.copies.total():
        strays = unsure if keep_strays else unsure - by_field.keys()
        by_field = {name: members for name, members in by_field.items() if name not in strays}
        found |= {} if keep_strays else dict.fromkeys(strays, ())
        if strays:
            message = (
                f"At {locus.name}, {listing(sorted(strays))} is written unlike the other names, and was "
                f"{'kept as an allele of its own' if keep_strays else 'read as not typed'}. Correct it, or give "
                "hla-tables. For any allele of a group, write 44:XX."
            )
            notify("stray-names", message, count=copies)
    elif unread := sorted(name for name in unsure - by_field.keys() if notation(name) != ALLELE_GROUPS):
        raise _unread(locus, meaning, unread[0], min(exact), tables)
    found = by_field | found
    if groups := sorted(name for name, members in found.items() if members not in ((), (name,))):
        message = f"At {locus.name}, {listing(groups)} stood for any typed allele that it includes."
        notify("allele-groups", message, count=len(groups))
    return found


def _require_full_names(locus: WrittenLocus, meaning: Meaning, included: Meaning) -> None:
    """One 01:03 in a cohort of one-field names would make every 01 an 01:03."""
    full = sum(locus.copies[written] for written, names in meaning.items() if any(map(hla_names.is_hla, names)))
    if full >= _FEWEST_FULL_NAMES * locus.copies.total() and not _misplaces_many(locus, meaning, included):
        return
    for written, names in meaning.items():
        if members := [new for name in names for new in included.get(name, ()) if hla_names.is_hla(new)]:
            raise _ask_resolution(locus, written, members, f"{full:,} of the {locus.copies.total():,} names")


def _misplaces_many(locus: WrittenLocus, meaning: Meaning, included: Meaning) -> bool:
    """A vague name is misplaced if its allele has no full name here. That happens as often as a full name would be
    if it were itself made vague: when it is the only copy, and its group has others (Good 1953)."""
    copies = _copies_meant(locus, meaning)
    groups = {name: list(filter(hla_names.is_hla, names)) for name, names in included.items()}
    alone = {name for members in groups.values() if len(members) > 1 for name in members if copies[name] == 1}
    full = sum(copies[name] for name in set().union(*groups.values()))
    vague = sum(copies[name] for name, members in groups.items() if members)
    return len(alone) * vague > max(_FEW_COPIES, _MOST_MISPLACED * locus.copies.total()) * full


def _copies_meant(locus: WrittenLocus, meaning: Meaning) -> Counter[str]:
    copies: Counter[str] = Counter()
    for written, names in meaning.items():
        copies.update(dict.fromkeys(names, locus.copies[written]))
    return copies


def _require_full_names_in_groups(locus: WrittenLocus, meaning: Meaning, included: Meaning) -> None:
    """Likewise one 15:01 among many 15, however fully the other groups were typed."""
    copies = _copies_meant(locus, meaning)
    full_share = sum(count for name, count in copies.items() if hla_names.is_hla(name)) / max(copies.total(), 1)
    for group, names in included.items():
        members = list(filter(hla_names.is_hla, names))
        full = sum(copies[member] for member in members)
        in_all = full + copies[group]
        systematic = special.bdtr(full, in_all, full_share) < _BY_CHANCE and full <= _FEWEST_FULL_NAMES * in_all
        if members and (systematic or (copies[group] >= _MANY_IN_GROUP and full < _FEWEST_FULL_NAMES * in_all)):
            written = next(written for written, meant in meaning.items() if group in meant)
            share = f"{full:,} of the {in_all:,} names of the group {clipped(group)}"
            raise _ask_resolution(locus, written, members, share)


def _ask_resolution(locus: WrittenLocus, written: str, members: list[str], share: str) -> InputError:
    return locus.refuse(
        written,
        message=f"Only {share} at {locus.name} have two fields or more. "
        f"Every {clipped(written)} would be counted as one of those: {listing(members, 3)}.",
        code="ambiguous-resolution",
        field="resolution",
        hint="Set resolution to 1 to analyse the groups, or to 2 if they hold no other alleles.",
        choices=["1", "2"],
    )


def _by_tables(locus: str, vague: set[str], exact: set[str], tables: Nomenclature) -> Meaning:
    genes = {name: tables.gene(gene_of(locus, name)) for name in vague | exact}
    numbered = [name for name in vague if notation(name) == ANTIGENS]
    # Most numbers name both an antigen and a group of alleles. One that is only an antigen shows which are meant.
    serology = any(not genes[name].alleles(f"{name}:XX") and genes[name].alleles(name) for name in numbered)
    sets = {name: genes[name].alleles(name, as_antigen=serology) for name in vague}
    sets = {name: alleles for name, alleles in sets.items() if alleles}
    finer = {name: genes[name].alleles(name) for name in exact}

    def included(name: str) -> list[str]:
        def within(other: str) -> bool:
            if finer[other]:
                return not sets[name].isdisjoint(finer[other])
            return not serology and other.rpartition("*")[2].partition(":")[0] == hla_names.first_field(name)

        return sorted(other for other in exact if genes[other] is genes[name] and within(other))

    found = {name: included(name) for name in sets}
    # Splits share out their broad antigen, but DR1 is still DR1 beside its variant DR103.
    found = {name: typed for name, typed in found.items() if typed or not genes[name].is_associated(name)}
    # An antigen that includes no typed allele is an allele itself, unless narrower ones were typed.
    alone: dict[frozenset[str], str] = {}
    for name in sorted((name for name in found if not found[name]), key=lambda name: (len(sets[name]), name)):
        if not any(alleles <= sets[name] and genes[other] is genes[name] for alleles, other in alone.items()):
            alone[sets[name]] = name
    return {
        name: (*typed, *(own for alleles, own in alone.items() if alleles <= sets[name] and genes[own] is genes[name]))
        for name, typed in found.items()
    }


def _unread(locus: WrittenLocus, meaning: Meaning, name: str, beside: str, tables: Nomenclature | None) -> InputError:
    written = next(written for written, names in meaning.items() if name in names)
    old = notation(name) == OLD_NAMES
    table = OLD_TABLE if old else SEROLOGY_TABLE
    if tables and not tables.gene(gene_of(locus.name, name)).lacks(table):
        return locus.refuse(
            written,
            message=f"{clipped(written)!r} at {locus.name} is not in {table}.",
            code="bad-genotype",
            hint="Correct it, or add it to missing.",
            field="missing",
        )
    problem = (
        f"{locus.name} has {written}, {'a name of before 2010' if old else 'which may be a serological antigen'}, "
        f"beside names such as {beside}. One allele would count under two names."
    )
    otherwise = "" if old else f" If it means any allele of a group, write {name}:XX."
    return locus.refuse(written, **needs_table(problem, table, otherwise=otherwise))
