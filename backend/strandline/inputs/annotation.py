"""The input type of gene annotations."""

from strandline.contract.inputs import Input


class Annotation(Input):
    description = "The genes of the genome build that the reads were aligned to."
    formats = ("GTF", "GFF3")
