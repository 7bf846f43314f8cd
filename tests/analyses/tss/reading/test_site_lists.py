import pandas as pd
import pytest

from strandline.analyses.tss.reading.site_lists import read_sites
from strandline.contract.errors import InputError
from tests.support import written

SITES = [["c", 100, "+"], ["p", 7, "-"]]
MASTER = "SuperPos\tSuperStrand\tGenome\tdetected\tenriched\tstepHeight\tPos\tStrand\tLocus_tag\tcontigPos\tcontigID\n"


@pytest.mark.parametrize(
    "text",
    [
        "replicon\tposition\tstrand\theight\nc\t100\t+\t5\np\t7\t-\t2.5\n",
        "My sites\n\nStrand;Chromosome;TSS position;Reads\nforward;c;100;5\nMinus;p;7;2,5\n",
        "seqnames,start,end,strand,score\nc,100,100,1,5\np,7,7,-1,2.5\nC,100,100,1,3\nc,100,100,1,2\n",
        'track name="sites"\nc\t99\t100\ta\t5\t+\np\t6\t7\tb\t2.5\t-\n',
        "#chrom\tchromStart\tchromEnd\tname\tscore\tstrand\nc\t99\t120\ta\t5\t+\np\t0\t7\tb\t2.5\t-\n",
        "##gff-version 3\nc\tx\tTSS\t100\t100\t5\t+\t.\tID=a\nc\tx\tgene\t150\t900\t.\t+\t.\tID=g\n"
        "p\tx\tTSS\t7\t7\t2.5\t-\t.\tID=b\n",
        "c\tx\tTSS\t100\t100\t9\t+\t.\theight=5\np\tx\tTSS\t7\t7\t9\t-\t.\theight=2.5\n",
        MASTER + "100\t+\tA\t1\t1\t5\t100\t+\tg\t100\tnull|c\n200\t+\tA\t1\t0\t9\t200\t+\tg\t200\tnull|c\n"
        "907\t-\tA\t1\t1\t2.5\t907\t-\tg\t7\tp|p\n",
    ],
)
def test_every_format_gives_the_same_sites(tmp_path, text):
    listed = read_sites(written(tmp_path, text))
    assert listed.sites.drop(columns="line").to_numpy().tolist() == SITES
    assert listed.heights.tolist() == [[5], [2.5]]


def test_a_data_frame():
    listed = read_sites(pd.DataFrame(SITES, columns=["replicon", "position", "strand"]))
    assert listed.sites.drop(columns="line").to_numpy().tolist() == SITES


def test_conditions_that_share_a_name_go_by_row_order(tmp_path):
    rows = [(0, "NA", "g"), (1, ">100", "g"), (0, "NA", "h"), (1, ">100", "h")]
    text = MASTER + "".join(f"5\t+\tA\t{on}\t{on}\t{height}\t5\t+\t{gene}\t5\tc\n" for on, height, gene in rows)
    listed = read_sites(written(tmp_path, text))
    assert (listed.conditions, listed.detected.tolist(), listed.heights[0, 1]) == (["A 1", "A 2"], [[False, True]], 100)


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        ("replicon\tposition\tstrand\nc\t5\t+\nc\t0\t+\n", "bad-position", 3),
        ("replicon\tposition\tstrand\nc\t7.000\t+\n", "bad-position", 2),
        ("replicon\tposition\tstrand\nc\t5\tup\n", "bad-strand", 2),
        ("replicon\tposition\nc\t5\n", "missing-column", 1),
        ("replicon\tposition\tstrand\n", "empty-file", None),
        ("chrom\tstart\tend\tstrand\nc\t4\t5\t+\n", "ambiguous-coordinates", 1),
        ("c\t5\t5\ta\t0\t+\n", "ambiguous-coordinates", 1),
        ("c\t4\t5\n", "bad-strand", 1),
        ("c\tx\tTSS\t5\t5\t.\t.\t.\tID=a\n", "bad-strand", 1),
        ("c\tx\tgene\t5\t500\t.\t+\t.\tID=a\n", "not-a-site-list", None),
    ],
)
def test_faults_name_their_line(tmp_path, text, code, line):
    with pytest.raises(InputError) as caught:
        read_sites(written(tmp_path, text))
    assert (caught.value.code, caught.value.line) == (code, line)
