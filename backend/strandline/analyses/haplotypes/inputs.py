"""The inputs and the reading options that every haplotype analysis takes."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal

from strandline.contract.inputs import Input
from strandline.contract.parameters import option
from strandline.inputs.sheet import Sheet

AREA = "Haplotypes"


class Genotypes(Input):
    description = "Unphased genotypes of unrelated people: HLA or KIR typings, SNPs or microsatellites."
    formats = (
        "table (CSV, TSV or Excel) with one or two columns per locus",
        "GL strings",
        "VCF",
        "PLINK ped with map or info",
        "PLINK bed, bim and fam",
        "PyPop .pop",
        "Arlequin .arp",
    )
    many = True
    loadable = ("DataFrame",)


class NmdpCodes(Input):
    description = "Only for typings with NMDP letter codes, such as 02:AB: the table of what each code stands for."
    formats = ("text, each line ending in a code and its subtypes",)


class PermittedHaplotypes(Input):
    description = "Estimate only these haplotypes, such as the gene contents known from sequenced chromosomes."
    formats = ("table with a haplotype column (alleles joined by ~) or one column per locus",)
    loadable = ("DataFrame",)


Samples = Annotated[Sheet | None, option("A table with one row per person: their name and their population.")]
Codes = Annotated[NmdpCodes | None, option(NmdpCodes.description, title="NMDP codes", advanced=True)]

Loci = Annotated[
    list[str] | None, option("The loci to analyse, in chromosome order: names, or places such as 1-100. Default: all.")
]
Region = Annotated[str | None, option("Part of a VCF or PLINK file, such as 20:1000000-1100000.")]
NullLoci = Annotated[
    list[str] | None,
    option("Loci with an allele that gives no signal, such as DRB3, where an apparent homozygote may have one copy."),
]
Population = Annotated[
    str | None,
    option(
        "The column, of the samples sheet or the genotype table, to split people by. Default: one named population."
    ),
]
Pool = Annotated[bool, option("Analyse everybody together, ignoring populations.", advanced=True)]
Missing = Annotated[
    list[str] | None,
    option(
        "Further spellings of “not typed”. If any is given, an unlisted 0 among numbers is an allele.", advanced=True
    ),
]
Resolution = Annotated[
    int | None,
    option("Cut HLA names to this many fields. Default: two, at loci of mixed resolution.", ge=1, le=4, advanced=True),
]
Coding = Annotated[
    Literal["auto", "presence", "dosage"],
    option("What one column of 0, 1 (and 2) means: a gene's presence, or copies of an allele.", advanced=True),
]
LoneAllele = Annotated[
    Literal["auto", "unknown", "homozygous"], option("What one allele beside an empty cell means.", advanced=True)
]
EmptyCells = Annotated[
    Literal["auto", "untyped", "absent"],
    option("What an empty cell means at a gene that can be absent: DRB3/4/5, KIR or a null locus.", advanced=True),
]
CopyNumberKnown = Annotated[bool, option("At null loci, an allele written twice is surely two copies.", advanced=True)]
UsePhase = Annotated[bool, option("Keep the phase that a VCF gives.", advanced=True)]
FoundersOnly = Annotated[bool, option("In PLINK files, leave out people with a listed parent.", advanced=True)]
CompleteCases = Annotated[bool, option("Leave out people with any missing allele, as PyPop does.", advanced=True)]
Mode = Annotated[
    Literal["auto", "exact", "beam", "windows"],
    option("Consider every pair of haplotypes, the likeliest pairs, or pairs joined from windows.", advanced=True),
]
Width = Annotated[int, option("Loci per window.", ge=2, le=64, advanced=True)]
Overlap = Annotated[
    int, option("Loci that neighbouring windows share; less than the width.", ge=0, le=63, advanced=True)
]


@dataclass(frozen=True)
class Reading:
    """Where the genotypes are and how to read them: the arguments of an analysis that have these names."""

    genotypes: Genotypes
    samples: Sheet | None = None
    nmdp_codes: NmdpCodes | None = None
    loci: Sequence[str] | None = None
    region: str | None = None
    null_loci: Sequence[str] | None = None
    population: str | None = None
    pool: bool = False
    missing: Sequence[str] | None = None
    resolution: int | None = None
    coding: Literal["auto", "presence", "dosage"] = "auto"
    lone_allele: Literal["auto", "unknown", "homozygous"] = "auto"
    empty_cells: Literal["auto", "untyped", "absent"] = "auto"
    copy_number_known: bool = False
    use_phase: bool = False
    founders_only: bool = True
    complete_cases: bool = False
    id_column: str | None = None
    keep: Sequence[str] | None = None

    @property
    def missing_tokens(self) -> frozenset[str]:
        return frozenset(token.lower() for token in self.missing or ())

    @classmethod
    def of(cls, arguments: dict[str, Any]) -> "Reading":
        return cls(**{field.name: arguments[field.name] for field in fields(cls) if field.name in arguments})
