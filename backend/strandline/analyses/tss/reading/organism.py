"""The genome and its genes, from two files or from one that holds both."""

from contextlib import suppress
from dataclasses import dataclass

from strandline.analyses.tss.inputs import Genes
from strandline.analyses.tss.reading.genes import Annotated, read_genes
from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.coverage import MOST_BASES, check_size
from strandline.formats.genbank import is_genbank
from strandline.formats.text import open_bytes
from strandline.inputs.genome import Genome


@dataclass(frozen=True)
class Organism:
    sequences: dict[str, bytes]
    """Empty without a genome."""
    annotated: Annotated | None

    @property
    def lengths(self) -> dict[str, int]:
        return {name: len(bases) for name, bases in self.sequences.items()}


def read_genome(genome: Genome | None) -> dict[str, bytes]:
    if genome is None:
        return {}
    sequences = {name: bases for name, bases in genome.read(most_bases=MOST_BASES).items() if bases}
    if not sequences:
        hint = "Check the file. From NCBI, download GenBank (full)."
        raise InputError("The genome has no bases.", code="empty-file", source=genome.file.name, hint=hint)
    check_size(genome.file.name, [len(bases) for bases in sequences.values()])
    return sequences


def read_organism(genome: Genome | None, annotation: Genes | None) -> Organism:
    """GenBank, or GFF3 with its sequences, also stands in for the input that was not given."""
    annotated, sequences = read_genes(annotation.file) if annotation else None, read_genome(genome)
    if genome and not annotated and _has_features(genome.file):
        with suppress(InputError):
            annotated = read_genes(genome.file)
            notify("one-file", f"Took the genes from {genome.file.name} too.")
    if annotation and annotated and not genome and _has_features(annotation.file):
        with suppress(InputError):
            found = read_genome(Genome(annotation.files))
            lengths = annotated.genes["replicon"].map({name: len(bases) for name, bases in found.items()})
            if (annotated.genes["start"] <= lengths).all():
                sequences = found
                notify("one-file", f"Took the genome's sequence from {annotation.file.name} too.")
    return Organism(sequences, annotated)


def _has_features(source: Source) -> bool:
    with open_bytes(source) as stream:
        return b"##gff" in stream.read(16) or is_genbank(source)
