import numpy as np
import pytest

from strandline import InputError
from strandline.analyses.splicing.reading.gene_models import read_gene_models
from strandline.contract.notices import collect_notices
from strandline.formats.tables import columns
from tests.support import written


def line(kind, start, attributes, chrom="c", strand="+"):
    return f"{chrom}\tx\t{kind}\t{start}\t{start + 9}\t.\t{strand}\t.\t{attributes}\n"


def described(models):
    transcripts = models.transcripts.join(models.genes[["gene_id", "gene_name"]], on="gene")
    exons = models.exons.join(transcripts, on="transcript")
    return sorted(exons[["start", "transcript_id", "gene_id", "gene_name"]].to_numpy().tolist())


@pytest.fixture(params=[1, 1 << 20], autouse=True)
def block_bytes(request, monkeypatch):
    monkeypatch.setattr(columns, "BLOCK_BYTES", request.param)


def test_gtf_lines_in_any_order(tmp_path):
    texts = ['gene_id "g"; transcript_id "t";', "transcript_id u; gene_id h", 'gene_id "g"; transcript_id "t"; x 1;']
    lines = [line("exon", 100 * n, text) for n, text in enumerate(texts, 1)]
    lines += [line("gene", 50, 'gene_id "g"; gene_name "Named";'), line("exon", 400, texts[0], "Y")]
    with collect_notices() as notices:
        models = read_gene_models(written(tmp_path, "".join(lines) + line("exon", 500, texts[0], strand=".")))
    assert described(models) == [
        [100, "t", "g", "Named"],
        [200, "u", "h", "h"],
        [300, "t", "g", "Named"],
        [400, "t", "g", "g"],
    ]
    assert models.exons.transcript.tolist() == [0, 1, 0, 2]
    assert models.genes.loc[0, ["start", "end"]].tolist() == [50, 309]
    assert models.attributes.take(np.array([1, 2])).to_pylist() == texts[1:]
    assert [notice.code for notice in notices] == ["unstranded-exons"]


def test_gff3_parents_lead_to_the_gene(tmp_path):
    lines = [
        line("exon", 100, "Parent=t%2C1,t2"),
        line("mRNA", 100, "ID=t%2C1;Parent=g;Name=not the gene"),
        line("miRNA", 100, "ID=t2;Parent=primary;transcript_id=T2"),
        line("primary_transcript", 100, "ID=primary;Parent=g"),
        line("ncRNA_gene", 100, "ID=g;Name=Abc;gene_id=G"),
        line("transcript", 200, "ID=t3;geneID=H;gene_name=Def"),
        line("exon", 200, "Parent=t3"),
        line("exon", 300, "Parent=absent"),
    ]
    assert described(read_gene_models(written(tmp_path, "".join(lines)))) == [
        [100, "T2", "G", "Abc"],
        [100, "t,1", "G", "Abc"],
        [200, "t3", "H", "Def"],
        [300, "absent", "absent", "absent"],
    ]


def test_only_the_values_that_are_used_must_be_utf8(tmp_path):
    text = line("gene", 100, "ID=g;Name=Abc;Note=5´ part") + line("exon", 100, "Parent=g;Note=´")
    assert described(read_gene_models(written(tmp_path, text.encode("latin-1"))))[0][-1] == "Abc"
    with pytest.raises(InputError, match=r"Name 'A.*not-utf8"):
        read_gene_models(written(tmp_path, text.replace("Abc", "Aßc").encode("latin-1")))
