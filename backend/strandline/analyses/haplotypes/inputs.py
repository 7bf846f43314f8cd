"""The inputs and the option groups of the haplotype analyses."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Literal

from pydantic import BeforeValidator

from strandline.contract.inputs import Input
from strandline.contract.parameters import Options, option
from strandline.inputs.sheet import IdColumn, Keep, Sheet

AREA = "Haplotypes"


class Genotypes(Input):
    description = "Unphased genotypes: HLA or KIR typings, SNPs or microsatellites."
    formats = (
        "table (CSV, TSV or Excel) with one or two columns per locus",
        "GL strings",
        "long table of person, locus and allele",
        "one file per person from OptiType, HLA*LA, arcasHLA, HLA-HD or T1K",
        "HATK .hped or .chped",
        "Hapl-o-Mat .glc",
        "VCF or BCF",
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


class KnownFrequencies(Input):
    description = "Haplotype frequencies of the people's population: a published table, or a run of haplotypes."
    formats = ("table of haplotype (alleles joined by ~) and frequency, or with one column per locus",)
    results_of = ("haplotypes",)
    loadable = ("DataFrame",)


class HlaTables(Input):
    description = (
        "The tables of IPD-IMGT/HLA that say what G and P groups, antigens and old names stand for, and its protein "
        "alignments."
    )
    formats = (
        "hla_nom_g.txt, hla_nom_p.txt, rel_dna_ser.txt, rel_ser_ser.txt, Nomenclature_2009.txt and A_prot.txt, as "
        "published",
    )
    many = True


Samples = Annotated[Sheet | None, option("A table with one row per person: their name and their population.")]
Codes = Annotated[NmdpCodes | None, option(NmdpCodes.description, title="NMDP codes", advanced=True)]
Nomenclature = Annotated[HlaTables | None, option(HlaTables.description, title="HLA tables", advanced=True)]


@dataclass(frozen=True)
class CohortFiles:
    """The inputs from which a cohort is read."""

    genotypes: Genotypes
    samples: Sheet | None = None
    nmdp_codes: NmdpCodes | None = None
    hla_tables: HlaTables | None = None


class GenotypeOptions(Options):
    """Which loci to read, and what their typings mean."""

    loci: Annotated[
        list[str] | None,
        option("The loci to analyse, in chromosome order: names, or places such as 1-100. Default: all."),
    ] = None
    region: Annotated[str | None, option("Part of a VCF or PLINK file, such as 20:1000000-1100000.")] = None
    null_loci: Annotated[
        list[str] | None,
        option(
            "Loci with an allele that gives no signal, such as DRB3, where an apparent homozygote may have one copy."
        ),
    ] = None
    missing: Annotated[
        list[str] | None,
        option(
            "Further spellings of “not typed”. If any is given, an unlisted 0 among numbers is an allele.",
            advanced=True,
        ),
    ] = None
    resolution: Annotated[
        Literal["1", "2", "3", "4", "G", "P", "g"] | None,
        BeforeValidator(lambda value: str(value) if isinstance(value, int) else value),
        option(
            "Cut HLA names to this many fields, or bring them to G, P or g groups. Default: each locus's coarsest.",
            advanced=True,
        ),
    ] = None
    coding: Annotated[
        Literal["auto", "presence", "dosage"],
        option("What one column of 0, 1 (and 2) means: a gene's presence, or copies of an allele.", advanced=True),
    ] = "auto"
    lone_allele: Annotated[
        Literal["auto", "unknown", "homozygous"],
        option("What one allele means beside an empty cell, a dot or any other “not typed”.", advanced=True),
    ] = "auto"
    damaged_cells: Annotated[
        Literal["refuse", "untyped"],
        option("What to do with alleles that a spreadsheet turned into times or dates.", advanced=True),
    ] = "refuse"
    empty_cells: Annotated[
        Literal["auto", "untyped", "absent"],
        option("What an empty cell means at a gene that can be absent: DRB3/4/5, KIR or a null locus.", advanced=True),
    ] = "auto"
    copy_number_known: Annotated[
        bool, option("At null loci, an allele written twice is surely two copies.", advanced=True)
    ] = False
    use_phase: Annotated[bool, option("Keep the phase that a VCF gives.", advanced=True)] = False
    founders_only: Annotated[
        bool, option("In a pedigree, estimate frequencies from the people without listed parents alone.", advanced=True)
    ] = True
    complete_cases: Annotated[
        bool, option("Leave out people with any missing allele, as PyPop does.", advanced=True)
    ] = False

    @property
    def missing_tokens(self) -> frozenset[str]:
        tokens = [token.lower() for token in self.missing or ()]
        # A list is cut at its commas, and so is a number with a decimal comma.
        return frozenset([*tokens, *(f"{a},{b}" for a, b in pairwise(tokens) if (a + b).isdigit())])


class CohortOptions(GenotypeOptions):
    """Also who is kept, and who belongs to which population."""

    population: Annotated[
        str | None,
        option(
            "The column, of the samples sheet or the genotype table, to split people by. Default: one named population."
        ),
    ] = None
    pool: Annotated[bool, option("Analyse everybody together, ignoring populations.", advanced=True)] = False
    id_column: IdColumn = None
    keep: Keep = None


class SearchOptions(Options):
    """How candidate pairs of haplotypes are found."""

    mode: Annotated[
        Literal["auto", "exact", "beam", "windows"],
        option("Consider every pair of haplotypes, the likeliest pairs, or pairs joined from windows.", advanced=True),
    ] = "auto"
    width: Annotated[int, option("Loci per window.", ge=2, le=64, advanced=True)] = 16
    overlap: Annotated[
        int, option("Loci that neighbouring windows share; less than the width.", ge=0, le=63, advanced=True)
    ] = 8


class TraitOptions(Options):
    trait: Annotated[str, option("The column of the trait: two classes, or a measurement.")]
    case: Annotated[str | None, option("The trait's value that marks a case; all others are controls.")] = None
    covariates: Annotated[list[str] | None, option("Columns to adjust for: measurements or categories.")] = None
    family_column: Annotated[
        str | None,
        option("The column that names each person's family, or none. Default: one called family or pedigree."),
    ] = None
    compare: Annotated[
        Literal["auto", "people", "transmissions"],
        option(
            "Compare people with each other, or what parents did and did not pass to affected children.", advanced=True
        ),
    ] = "auto"
    family: Annotated[
        Literal["auto", "binary", "quantitative"], option("The kind of trait.", title="Trait type", advanced=True)
    ] = "auto"

    @property
    def columns(self) -> list[str]:
        """The columns that are neither loci nor populations. A preview may not know the trait yet."""
        return [name for name in (self.trait, *(self.covariates or ()), self.family_column) if name]


class AssociationOptions(Options):
    condition: Annotated[
        list[str] | None, option("Alleles (DQB1*06:02) or whole loci (DRB1) to hold fixed in every test.")
    ] = None
    forward_selection: Annotated[
        float | None,
        option("Hold the strongest allele fixed and test again, for as long as its p is below this.", gt=0, le=0.1),
    ] = None
    effect: Annotated[
        Literal["additive", "dominant", "recessive"],
        option("Whether an allele or haplotype acts by its copies, from one copy on, or only with two.", advanced=True),
    ] = "additive"
    min_copies: Annotated[
        float, option("Fewest expected copies for a haplotype to be scored.", gt=0, advanced=True)
    ] = 5
    min_frequency: Annotated[
        float, option("Rarer haplotypes share one term in the regression.", ge=0, lt=1, advanced=True)
    ] = 0.02
    permutations: Annotated[
        int, option("Shuffles of the trait for permutation p-values; 0 for none.", ge=0, le=1_000_000, advanced=True)
    ] = 1_000
    window: Annotated[
        int, option("Loci in each sliding window; 0 for no sliding windows.", ge=0, le=16, advanced=True)
    ] = 3


class ImputationOptions(Options):
    ranks: Annotated[
        int, option("The most genotypes, and pairs of haplotypes, to list for a person.", ge=1, le=100)
    ] = 10
    best_donors: Annotated[int, option("The most donors to list for a patient.", ge=1, le=100_000)] = 100
    frequency_loci: Annotated[
        list[str] | None,
        option("The loci of the table's haplotypes, in order, if their alleles do not name them.", advanced=True),
    ] = None
    sample_size: Annotated[
        int | None,
        option(
            "The people from whom the frequencies were estimated. Default: as the table shows.", ge=1, advanced=True
        ),
    ] = None


class ChromosomeGenotypes(Input):
    description = "Genotypes of one set of people, sorted by position: one file, or one for each chromosome."
    formats = ("VCF", "BCF", "PLINK bed, bim and fam", "PLINK ped with map")
    many = True


class GeneticMaps(Input):
    description = "Centimorgans along the chromosomes, on the genotypes' genome build. It improves the phase slightly."
    formats = ("table of chr, pos and cM", "HapMap, IMPUTE, Eagle or SHAPEIT map", "PLINK map")
    many = True
