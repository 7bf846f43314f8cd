"""The nomenclature tables of IPD-IMGT/HLA (Barker et al. 2023), by which every written name is a set of alleles."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from strandline.analyses.haplotypes.reading import hla_names
from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.text import read_lines

G_TABLE, P_TABLE, SEROLOGY_TABLE = "hla_nom_g.txt", "hla_nom_p.txt", "rel_dna_ser.txt"
SPLITS_TABLE, OLD_TABLE = "rel_ser_ser.txt", "Nomenclature_2009.txt"
_TABLES = {name.lower(): name for name in (G_TABLE, P_TABLE, SEROLOGY_TABLE, SPLITS_TABLE, OLD_TABLE)}
_FEWEST_FIELDS = {G_TABLE: 3, P_TABLE: 3, SEROLOGY_TABLE: 5, SPLITS_TABLE: 4}
_HEADER_LINES = 8

Alleles = frozenset[str]
"""Full names without their gene, such as ``02:01:01:02N``."""


def needs_table(problem: str, table: str, *, otherwise: str = "") -> dict[str, str]:
    """The arguments of the error that asks for one of the tables."""
    folder = "" if table == OLD_TABLE else "wmda/"
    return {
        "message": problem,
        "code": "needs-hla-tables",
        "field": "hla_tables",
        "hint": f"Give IPD-IMGT/HLA's {folder}{table}, from github.com/ANHIG/IMGTHLA, as hla-tables.{otherwise}",
    }


class Nomenclature:
    """Whichever of the tables and protein alignments were given. Each is read when it is first needed."""

    def __init__(self, files: Sequence[Source]) -> None:
        self.files: dict[str, Source] = {}
        # The published folder keeps earlier layouts of some tables further down.
        for file in sorted(files, key=lambda file: file.name.count("/")):
            if name := _published_name(file):
                self.files.setdefault(name, file)
        if not self.files:
            raise InputError(
                f"{listing(file.file_name for file in files)} is not among the tables of IPD-IMGT/HLA.",
                code="bad-hla-table",
                field="hla_tables",
                hint=f"Give {listing(_TABLES.values())} or alignments such as A_prot.txt, under those names.",
            )
        self._rows: dict[str, dict[str, list[list[str]]]] = {}
        self._genes: dict[str, Gene] = {}
        releases = sorted({release for file in self.files.values() if (release := _header(file, "version"))})
        self.release = ", ".join(release.removeprefix("IPD-IMGT/HLA").strip() for release in releases) or "unknown"
        notify("hla-release", f"The tables of IPD-IMGT/HLA are of release {self.release}.")

    def gene(self, name: str) -> "Gene":
        """`name` is as `hla_names.gene_of` gives it."""
        if name not in self._genes:
            self._genes[name] = Gene(name, self)
        return self._genes[name]

    def rows(self, table: str, gene: str) -> list[list[str]]:
        """The fields after the gene's name; no rows if the table was not given."""
        if table not in self._rows:
            self._rows[table] = defaultdict(list)
            for written, *fields in _fields(self.files[table], table) if table in self.files else ():
                self._rows[table][written].append(fields)
            self._rows[table] = {hla_names.gene_of(key.rstrip("*")): rows for key, rows in self._rows[table].items()}
        return self._rows[table].get(gene, [])


def _published_name(file: Source) -> str | None:
    """A browser saves a second copy as ``hla_nom_g (1).txt``, but the file's first line still names it."""
    if file.suffix not in (".txt", ""):
        return None
    for name in (re.sub(r" ?\(\d+\)", "", file.plain_name), _header(file, "file")):
        if name.lower().endswith("_prot.txt"):
            return name.partition("_")[0].upper() + "_prot.txt"
        if name.lower() in _TABLES:
            return _TABLES[name.lower()]
    return None


def _header(file: Source, key: str) -> str:
    start = f"# {key}:"
    try:
        lines = list(islice(read_lines(file), _HEADER_LINES))
    except InputError:  # A whole release holds other files too; a table's own faults show when it is read.
        return ""
    return next((clipped(line[len(start) :].strip(), 40) for line in lines if line.startswith(start)), "")


def _fields(file: Source, table: str) -> Iterator[list[str]]:
    for number, line in enumerate(read_lines(file), 1):
        if table == OLD_TABLE:
            if parts := re.fullmatch(r"\s*(\w+)\*(\w+)\s+\w+\*(\S+)\s*", line):
                yield list(parts.groups())
        elif line.strip() and not line.startswith("#"):
            if len(fields := [field.strip() for field in line.split(";")]) < _FEWEST_FIELDS[table]:
                raise InputError(
                    f"A line of {table} has at least {_FEWEST_FIELDS[table]} fields between semicolons, but this one "
                    f"has {len(fields)}.",
                    code="bad-hla-table",
                    source=file.name,
                    line=number,
                    hint="Download the raw file again, and give it unchanged.",
                )
            yield fields


def _antigens_in(fields: Sequence[str]) -> set[str]:
    """Without 0 (not expressed) and ? (unknown). Releases from 2026 write 0103 for the antigen that was 103."""
    return {antigen.lstrip("0") for field in fields for antigen in field.split("/")} - {"", "?"}


class Gene:
    """What names mean at one gene. They may have their prefix; the names that are returned have none."""

    def __init__(self, name: str, tables: Nomenclature) -> None:
        self.name, self._tables = name, tables
        # Of an old name. The first field of MICA and MICB always has three.
        self._protein_digits = 5 if name.startswith("MIC") else 4

    def lacks(self, table: str) -> bool:
        return not self._tables.rows(table, self.name)

    def alleles(self, name: str, *, as_antigen: bool = False) -> Alleles:
        """The alleles that a name stands for; none if the tables do not know it.

        A bare ``15`` is the group of that first field if there is one, unless it is read `as_antigen`.
        """
        kind, bare = hla_names.notation(name), name.rpartition("*")[2]
        if kind == hla_names.OLD_NAMES:
            successor = self.successor(name)
            return self.alleles(successor) if successor else frozenset()
        if kind == hla_names.ANTIGENS and (parts := hla_names.ANTIGEN.fullmatch(bare)):
            antigen, group = self._antigens.get(parts[2]), self._extensions.get(parts[2].zfill(2))
            return frozenset((antigen or group if as_antigen or parts[1] else group or antigen) or ())
        if letter := hla_names.group_letter(bare):
            return frozenset(self._members(letter).get(bare[:-1] + letter, ()))
        return frozenset(self._extensions.get(hla_names.first_field(bare) or bare, ()))

    def successor(self, name: str) -> str | None:
        """The present name for an old one, to as many fields: ``0201`` is ``02:01``, and ``9201`` ``02:101``."""
        parts = hla_names.OLD_NAME.fullmatch(name)
        if not parts or (protein := self._successors.get(parts[2][: self._protein_digits])) is None:
            return None
        digits = parts[2][self._protein_digits :]
        # Until 2002 the third field had one digit.
        return ":".join([protein, *re.findall("..", "0" * (len(digits) % 2) + digits)]) + parts[3]

    def is_associated(self, name: str) -> bool:
        """Whether an antigen is a variant of another, as DR103 is of DR1, rather than one of its splits."""
        parts = hla_names.ANTIGEN.fullmatch(name)
        variants = _antigens_in([row[2] for row in self._tables.rows(SPLITS_TABLE, self.name)])
        return parts is not None and parts[2] in variants

    def class_of(self, allele: str, resolution: str) -> str:
        """What an allele is called at a resolution: 1 to 4, G, P or g. One that is in no group keeps its name."""
        if resolution.isdigit():
            return hla_names.cut(allele, int(resolution))
        if resolution == "G":
            return self._groups[G_TABLE].get(allele, allele)
        protein = hla_names.cut(allele, 2)
        if resolution == "P":
            return protein if allele.endswith("N") else self._p_of_protein.get(protein, protein)
        return self._g_of_protein.get(protein, protein)

    @cached_property
    def _groups(self) -> dict[str, dict[str, str]]:
        """For each of the two tables, each allele's group, or its own name if it is in none."""
        return {
            table: {
                allele: group or allele
                for members, group, *_ in self._tables.rows(table, self.name)
                for allele in members.split("/")
            }
            for table in (G_TABLE, P_TABLE)
        }

    @cached_property
    def _p_of_protein(self) -> dict[str, str]:
        return {hla_names.cut(allele, 2): group for allele, group in self._groups[P_TABLE].items() if allele != group}

    @cached_property
    def _g_of_protein(self) -> dict[str, str]:
        """A g group (Schmidt et al. 2009) is a P group with the null alleles of its G groups.

        Two fields name a protein, so a G group that holds one allele of a protein brings all of them.
        """
        of_protein = {protein: group[:-1] + "g" for protein, group in self._p_of_protein.items()}
        for group, members in sorted(self._members("G").items()):
            proteins = [hla_names.cut(allele, 2) for allele in members]
            joined = next(filter(None, map(of_protein.get, proteins)), hla_names.cut(group, 2) + "g")
            of_protein |= {protein: joined for protein in proteins if protein not in of_protein}
        return of_protein

    def _members(self, letter: str) -> dict[str, list[str]]:
        if letter not in self._known_members:
            members: defaultdict[str, list[str]] = defaultdict(list)
            for allele in self._all:
                members[self.class_of(allele, letter)].append(allele)
            self._known_members[letter] = {name: found for name, found in members.items() if name.endswith(letter)}
        return self._known_members[letter]

    @cached_property
    def _known_members(self) -> dict[str, dict[str, list[str]]]:
        return {}

    @cached_property
    def _all(self) -> list[str]:
        with_serology = (allele for allele, *_ in self._tables.rows(SEROLOGY_TABLE, self.name))
        return list(dict.fromkeys([*self._groups[G_TABLE], *self._groups[P_TABLE], *with_serology]))

    @cached_property
    def _extensions(self) -> dict[str, list[str]]:
        """The alleles that each shortened name stands for. One without N says that the allele is expressed."""
        extensions: defaultdict[str, list[str]] = defaultdict(list)
        for allele in self._all:
            names = {hla_names.cut(allele, fields) for fields in (1, 2, 3, 4)}
            names |= set() if allele.endswith("N") else {name.rstrip("LSCAQ") for name in names}
            for name in names:
                extensions[name].append(allele)
        return dict(extensions)

    @cached_property
    def _antigens(self) -> dict[str, Alleles]:
        """The alleles that carry each antigen, surely, possibly or by assumption. A broad one includes its splits."""
        carriers: defaultdict[str, set[str]] = defaultdict(set)
        for allele, *antigens in self._tables.rows(SEROLOGY_TABLE, self.name):
            for antigen in _antigens_in(antigens):
                carriers[antigen].add(allele)
        relations = self._tables.rows(SPLITS_TABLE, self.name)
        # Twice, since a split may have associated antigens of its own.
        for broad, *narrower in [*relations, *relations]:
            for antigen in _antigens_in(narrower):
                carriers[broad] |= carriers[antigen]
        return {antigen: frozenset(alleles) for antigen, alleles in carriers.items() if alleles}

    @cached_property
    def _successors(self) -> dict[str, str]:
        """By the first digits, which name the protein."""
        rows = reversed(self._tables.rows(OLD_TABLE, self.name))
        return {old[: self._protein_digits]: hla_names.cut(new, 2).rstrip("NLSCAQ") for old, new in rows}
