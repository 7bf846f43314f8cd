"""The input types of the Strand-seq analyses."""

from typing import TYPE_CHECKING

from strandline.contract.inputs import Input, Source

if TYPE_CHECKING:
    import pandas as pd

    from strandline.analyses.strandseq.reading.track import Track


class Cells(Input):
    description = "One alignment file per cell, with duplicates marked; or a table of Watson and Crick reads per bin."
    formats = ("BAM, CRAM or SAM", "MosaiCatcher count table", "wide count table")
    many = True
    results_of = ("strandseq",)
    loadable = ("DataFrame",)


class _Table(Input):
    loadable = ("DataFrame",)

    @property
    def source(self) -> "Source | pd.DataFrame":
        return self.file if self.files else self.loaded


class NormalisationTrack(_Table):
    description = "For each bin, the factor that evens out its depth, or a mask. Real data should have one."
    formats = ("MosaiCatcher normalisation track",)

    def read(self) -> "Track":
        from strandline.analyses.strandseq.model.bins import check_bin_size
        from strandline.analyses.strandseq.reading.track import read_track

        track = read_track(self.source)
        check_bin_size(track.bins.size, track.source)
        return track


class StrandStates(_Table):
    description = "Each cell's strand states, phased (with WC and CW) or not."
    formats = ("MosaiCatcher strand states",)
    results_of = ("strandseq",)

    def read(self) -> "pd.DataFrame":
        from strandline.analyses.strandseq.reading.states import read_states

        return read_states(self.source) if self.result is None else self.result.table("strand_states")


class Variants(Input):
    description = "The sample's heterozygous SNVs. With BAM files, they phase the strand states and the variants."
    formats = ("VCF",)


class Intervals(_Table):
    description = "Intervals of the genome."
    formats = ("BED",)

    def read(self) -> "pd.DataFrame":
        from strandline.formats.bed import read_bed

        return read_bed(self.source)


class CellList(_Table):
    description = "The cells to analyse: their names or file names, one to a line."
    formats = ("text", "ASHLEYS labels")


class ExtraCopies(_Table):
    description = "For each cell, the strand (W or C) of an extra copy: a column `cell`, and one for each copy."
    formats = ("TranslocatoR table",)

    def read(self) -> "pd.DataFrame":
        from strandline.analyses.strandseq.reading.states import read_extra_copies

        return read_extra_copies(self.source)
