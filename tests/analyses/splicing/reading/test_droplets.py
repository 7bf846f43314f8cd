import anndata
import numpy as np
import pytest

import strandline
from strandline.analyses.splicing.model.matrix import ENTRY
from strandline.inputs.stored_psi import counts_molecules
from tests.analyses.splicing.helpers import gtf_lines, psi_frame
from tests.analyses.splicing.studies import EXONS
from tests.support import codes, written

INCLUDING, SKIPPING = "20M200N150M250N20M", "20M600N20M"
CELLS = {"AAAA-1": (9, 3), "CCCC-1": (3, 9), "GGGG-1": (1, 0)}


def droplets(cells=CELLS, tags="CB:Z:{}\tUB:Z:{}"):
    """Each skipping molecule is read three times."""
    molecules = [(cell, cigar) for cell, (a, b) in cells.items() for cigar in [INCLUDING] * a + [SKIPPING] * b]
    return "@SQ\tSN:c\tLN:1000\n" + "".join(
        f"r{n}.{copy}\t0\tc\t181\t255\t{cigar}\t*\t0\t0\t*\t*\t{tags.format(cell, n)}\n"
        for n, (cell, cigar) in enumerate(molecules)
        for copy in range(3 if cigar == SKIPPING else 1)
    )


@pytest.fixture
def analyse(tmp_path):
    def run(files=None, sheet=None, **options):
        paths = [written(tmp_path, text, name) for name, text in (files or {"a.sam": droplets()}).items()]
        annotation = written(tmp_path, gtf_lines([EXONS, EXONS[::2]]), "genes.gtf")
        return strandline.splicing(paths, annotation, groups=sheet and written(tmp_path, sheet, "sheet.csv"), **options)

    return run


def psi(result):
    return psi_frame(result).iloc[0].dropna().round(3).to_dict()


@pytest.mark.parametrize(("in_file", "in_sheet"), [("-1", "-1"), ("-1", ""), ("", "-1")])
def test_the_sheet_s_barcodes_are_kept_with_or_without_their_suffix(analyse, in_file, in_sheet):
    result = analyse(
        {"a.sam": droplets().replace("-1", in_file)}, f"barcode,group\nAAAA{in_sheet},x\nCCCC{in_sheet},y\n"
    )
    assert psi(result) == {f"AAAA{in_sheet}": 0.75, f"CCCC{in_sheet}": 0.25}
    assert (result.summary["samples"], counts_molecules(result)) == (2, True)
    assert {"0–18", "0–30"} <= set(result.figure("event_view").data[-3].text)


def test_runs_keep_their_cells_apart_unless_the_sheet_lists_the_runs(analyse):
    files = {f"{run}/outs/possorted_genome_bam.bam": droplets() for run in ("one", "two")}
    assert list(psi(analyse(files))) == ["one_AAAA-1", "one_CCCC-1", "two_AAAA-1", "two_CCCC-1"]
    assert psi(analyse(files, "cell,run,group\none_AAAA,one,x\none_CCCC,one,x\ntwo_AAAA,two,y\n", pool_by="run")) == {
        "one": 0.5,
        "two": 0.75,
    }
    assert psi(analyse(files, "sample,group\none,x\ntwo,y\n")) == {"one": 0.52, "two": 0.52}


def test_other_tags_and_none(analyse):
    files = {"a.sam": droplets(tags="XC:Z:{}\tXM:Z:{}")}
    assert psi(analyse(files, cell_tag="XC", umi_tag="XM"))["AAAA-1"] == 0.75
    by_reads = analyse(files, cell_tag="XC")
    assert (psi(by_reads)["AAAA-1"], "no-umis" in codes(by_reads), counts_molecules(by_reads)) == (0.5, True, False)
    assert list(psi(analyse(cell_tag="none"))) == ["a"]
    with pytest.raises(strandline.InputError, match="no-such-tag"):
        analyse(cell_tag="XC")


def test_anndata_has_every_cell_s_molecules(analyse, tmp_path):
    result = analyse(sheet="barcode,group,a/b\nAAAA,x,0.5\nCCCC,y,1.5\nGGGG,y,\n")
    data = anndata.read_h5ad(result.export("psi.h5ad", tmp_path / "psi.h5ad"))
    assert (data.X.toarray().ravel().tolist(), data.layers["reads"].toarray().ravel().tolist()) == (
        [0.75, 0.25, 1],
        [12, 12, 1],
    )
    np.testing.assert_array_equal(data.obs.a_b, [0.5, 1.5, np.nan])
    assert (data.obs.group.tolist(), data.var.event_name.tolist()) == (list("xyy"), ["g SE c:401-550"])


def test_more_cells_than_sixteen_bits_can_number(analyse, tmp_path):
    cells = np.iinfo(ENTRY["sample"]).max + 100
    matrix = "".join(f"3 {cell} 1\n" for cell in range(1, cells)) + f"1 {cells} 30\n2 {cells} 30\n3 {cells} 10\n"
    solo = {
        "matrix.mtx": f"%%MatrixMarket matrix coordinate integer general\n3 {cells} {cells + 2}\n{matrix}",
        "barcodes.tsv": "".join(f"c{cell}\n" for cell in range(cells)),
        "features.tsv": "".join(f"c\t{a}\t{b}\t1\t1\t1\t1\t0\t9\n" for a, b in ((201, 400), (551, 800), (201, 800))),
    }
    result = analyse(solo)
    assert psi(result) == {f"c{cells - 1}": 0.75}
    arcs = result.figure_numbers("event_view", sample=f"c{cells - 1}")
    assert arcs.reads.tolist() == [cells + 9, 30, 30, 10, 30, 30]
