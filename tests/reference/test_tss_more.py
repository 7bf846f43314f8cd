"""Aligned reads, GenBank, changes and strains on public data, against other programs' output."""

import numpy as np
import pandas as pd
import pytest

import strandline
from strandline.analyses.tss.inputs import Genes
from strandline.analyses.tss.reading.aligned import _weights
from strandline.analyses.tss.reading.organism import read_genome, read_organism
from strandline.analyses.tss.reading.tracks import read_track
from strandline.contract.inputs import Source
from strandline.formats.alignments import Flag, read_alignments
from strandline.inputs.genome import Genome
from tests.support import real_data


def data(*parts):
    return real_data("tss", "more", *parts)


def test_the_weights_of_alignments_give_reademption_s_fragment_coverage():
    (records,) = read_alignments(Source.of(data("reademption", "library_one_alignments_final.bam")))
    records = records[records.sequence == 0]
    columns = {"start": records.start, "end": records.end, "weight": _weights(records), "name": records.name_hashes()}
    mates = pd.DataFrame(columns).assign(
        hit=records.number_tag("HI", missing=0), reverse=records.has(Flag.REVERSE) != records.has(Flag.SECOND_READ)
    )
    fragments = mates.groupby(["name", "hit"]).agg(
        {"start": "min", "end": "max", "weight": "first", "reverse": "first"}
    )
    ours, theirs = np.zeros((2, 2, 1140))
    for start, end, weight, reverse in fragments.itertuples(index=False):
        ours[int(reverse), start:end] += weight
    for row, strand in zip(theirs, ("forward", "reverse"), strict=True):
        track = read_track(Source.of(data("reademption", f"library_one_{strand}.wig")))
        for start, end, value in zip(track.start, track.end, track.value, strict=True):
            row[start:end] = value
    assert np.count_nonzero(theirs) == 950
    assert (ours == theirs)[theirs > 0].all()
    # In two pairs each mate runs 5 nt past the other's 5′ end, and READemption cuts those ends off.
    assert np.count_nonzero(ours[theirs == 0]) == 20


def test_one_genbank_file_gives_the_genome_the_genes_and_the_circle():
    organism = read_organism(None, Genes((Source.of(data("genbank", "NC_005816.gb")),)))
    (bases,) = read_genome(Genome((Source.of(data("genbank", "NC_005816.fna")),))).values()
    assert organism.sequences == {"NC_005816.1": bases}
    assert organism.annotated.regions.to_numpy().tolist() == [[9609, True]]
    assert organism.annotated.genes["biotype"].tolist() == ["protein_coding"] * 10


def test_changes_agree_with_deseq2():
    changes = strandline.tss_changes(data("tier", "counts.tsv.gz"), data("tier", "libraries.tsv")).changes
    published = pd.read_csv(data("tier", "deseq2_dWT_1h_over_0h.tsv.gz"), sep="\t")
    both = changes.query("comparison == 'dWT_1h vs dWT_0h'").merge(published)
    theirs = both["padj"] < 0.05
    assert (len(both), theirs.sum()) == (3540, 955)
    assert both["log2_fold_change"].corr(both["log2FoldChange"]) > 0.9999
    assert ((both["wald_q"] < 0.05) != theirs).sum() <= 19
    assert (both["q"][theirs] < 0.05).mean() > 0.95
    assert theirs[both["q"] < 0.05].mean() > 0.9


def test_strains_agree_with_tsspredator():
    folder = data("campylobacter")
    result = strandline.tss_strains(sorted(folder.glob("*.sites.tsv")), sorted(folder.glob("*.fa.gz")))
    ours = result.strains.query("strain == 'NC_003912'")
    both = ours.merge(pd.read_csv(folder / "tsspredator_mapping.tsv", sep="\t").dropna())
    same = (both["other_position"] == both["position_in_NC_002163"]) & (
        both["other_strand"] == both["strand_in_NC_002163"]
    )
    assert (len(ours), len(both)) == (2461, 2110)
    assert same.sum() >= 2092
    substituted = result.figure_numbers("substitutions", strain="NC_003912").set_index("position").loc[-13:-7].sum()
    rates = [substituted[f"{state}_substituted"] / substituted[f"{state}_sites"] for state in ("silent", "detected")]
    assert rates[0] > 3 * rates[1]


@pytest.mark.slow
def test_the_default_passes_tsspredator_on_a_gc_rich_genome():
    folder = data("caulobacter")
    summary = strandline.tss_simulation(folder / "NC_011916.fa.gz", folder / "Zhou_2015.CcrTSS.bed").summary
    assert summary["step_f1"] > summary["tsspredator_f1"]
