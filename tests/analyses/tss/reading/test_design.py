from dataclasses import astuple

import pandas as pd
import pytest

from strandline.analyses.tss.reading.design import design_grid, entries_of, libraries_of
from strandline.analyses.tss.reading.file_names import propose_roles
from strandline.analyses.tss.reading.replicon_names import RepliconNames
from strandline.contract.errors import InputError
from strandline.contract.notices import collect_notices
from tests.support import written

# Each study's names, with condition, library, replicate and strand; "?" is a question for the user.
STUDIES = [
    {"enriched_forward.wig": "all enriched 1 forward", "control_reverse.wig.gz": "all control 1 reverse"},
    {"sample.fwd.bw": "sample enriched 1 forward", "sample.rev.bw": "sample enriched 1 reverse"},
    {"WT_TEX_R2_plus.wig": "WT enriched 2 forward", "WT_noTEX_R2_minus.wig": "WT control 2 reverse"},
    {
        "WT_TEX_plus.wig": "WT enriched 1 forward",
        "WT_TEX_minus.wig": "WT enriched 1 reverse",
        "WT_noTEX_plus.wig": "WT control 1 forward",
    },
    {"WT_TEX_plus.wig": "WT enriched 1 ?", "WT_TEX_minus.wig": "WT control 1 ?"},
    {"WT_TEX_plus_minus.wig": "WT enriched 1 reverse", "WT_TEX_minus_plus.wig": "WT control 1 forward"},
    {"heat_TEX+_rep1_fwd.wig": "heat enriched 1 forward", "heat_TEX-_rep1_fwd.wig": "heat control 1 forward"},
    {"heat+TEX_f.wig": "heat enriched 1 forward", "heat-TEX_r.wig": "heat control 1 reverse"},
    {"heat-TEX-rep1-fwd.wig": "heat enriched 1 forward", "heat-noTEX-rep1-rev.wig": "heat control 1 reverse"},
    {"heat-TEX-fwd.wig": "heat enriched 1 forward", "heat-fwd.wig": "heat ? 1 forward"},
    {"control_TEX_fwd.wig": "control enriched 1 forward", "control_minusTEX_fwd.wig": "control control 1 forward"},
    {"ML_B1_TEX_div_by_4126.0_multi_by_1000000.0_forward.wig": "ML_B1 enriched 1 forward"},
    {
        "WT_1_TEX_+.wig": "WT enriched 1 forward",
        "WT_2_TEX_-.wig": "WT enriched 2 reverse",
        "WT_1_noTEX_+.wig": "WT control 1 forward",
    },
    {"day_1_TEX_fwd.wig": "day_1 enriched 1 forward", "day_2_TEX_fwd.wig": "day_2 enriched 1 forward"},
    {
        "TEX_study/heat/enriched_fwd.wig": "heat enriched 1 forward",
        "TEX_study/cold/control_fwd.wig": "cold control 1 forward",
    },
    {"heatTexRep2Fwd.wig": "heat enriched 2 forward", "context_reverse.wig": "context ? 1 reverse"},
    {"heat_fwd.wig": "heat ? 1 forward", "cold_fwd.wig": "cold ? 1 forward"},
    {"a_TEX_fwd_rev.wig": "a_fwd_rev enriched 1 ?"},
    {"WT_TEX(+)_fwd.wig": "WT enriched 1 forward", "WT_TEX(-)_fwd.wig": "WT control 1 forward"},
    {"WT (+)TEX plus.wig": "WT enriched 1 forward", "WT (-)TEX minus.wig": "WT control 1 reverse"},
    {"WT_TEX_+_fwd.wig": "WT enriched 1 forward", "WT_TEX_–_fwd.wig": "WT control 1 forward"},
    {"WT + TEX fwd.wig": "WT enriched 1 forward", "WT - TEX fwd.wig": "WT control 1 forward"},
    {"WT - TEX - fwd.wig": "WT enriched 1 forward", "WT - noTEX - fwd.wig": "WT control 1 forward"},
    {"WT_TEX_p_fwd.wig": "WT_p enriched 1 forward", "WT_TEX_m_fwd.wig": "WT_m ? 1 forward"},
    {"WT_TEX_(+).wig": "WT enriched 1 forward", "WT_TEX_(-).wig": "WT enriched 1 reverse"},
    {"WT_enrichment_fwd.wig": "WT enriched 1 forward", "WT_no_enrichment_fwd.wig": "WT control 1 forward"},
    {"WT_TEX_fwd.wig": "WT enriched 1 forward", "WT_TEX_mock_fwd.wig": "WT_mock ? 1 forward"},
    {"TEX_yes_fwd.wig": "yes enriched 1 forward", "TEX_no_fwd.wig": "no ? 1 forward"},
    {"TEX_treated_fwd.wig": "all enriched 1 forward", "TEX_nontreated_fwd.wig": "nontreated ? 1 forward"},
    {"heat_TEX_fwd.wig": "heat enriched 1 forward", "control_TEX_fwd.wig": "control enriched 1 forward"},
    {
        "mut_1_1_TEX_fwd.wig": "mut_1 enriched 1 forward",
        "mut_2_1_TEX_fwd.wig": "mut_2 enriched 1 forward",
        "mut_2_2_TEX_fwd.wig": "mut_2 enriched 2 forward",
    },
    {"heat/heat_TEX_fwd.wig": "heat enriched 1 forward", "cold/cold_TEX_fwd.wig": "cold enriched 1 forward"},
    {f"{gene}_TEX_fwd.wig": f"{gene} enriched 1 forward" for gene in ("norM", "dCovR", "bamA", "TssB", "dRev", "repA")},
    {f"{gene}_control_plus.wig": f"{gene} control 1 forward" for gene in ("tapA", "rppH", "dRppH", "Δtex", "recF")},
    {"wt_RppH_repA_f.wig": "wt enriched A forward", "wt_noRppH_repB_norm_r.wig": "wt control B reverse"},
    {"GSM1_WT_-TEX_forward.wig": "WT control 1 forward", "GSM2_WT_+TEX_forward.gr": "WT enriched 1 forward"},
    {"WT_TEX_plus_R2.sorted.bam": "WT enriched 2 both", "WT_TEX_minus_Aligned.out.bam": "WT control 1 both"},
]


@pytest.mark.parametrize("study", STUDIES, ids=lambda study: next(iter(study)))
def test_roles_from_names(study):
    aligned = [name for name in study if name.endswith(".bam")]
    roles = [
        " ".join(part or "?" for part in astuple(role)[:4]) for role in propose_roles(list(study), aligned=aligned)
    ]
    assert roles == list(study.values())


def files(folder, *names):
    return [written(folder, "", name) for name in names]


def summary(pairs):
    return [(p.forward.condition, p.forward.library, p.forward.name, p.reverse.name, p.unit) for p in pairs]


@pytest.mark.parametrize(("word", "proposed"), [("hour", ["hour_1", "hour_2"]), ("WT", ["WT", "WT"])])
def test_a_bare_number_is_asked_about(tmp_path, word, proposed):
    def conditions(*answer):
        return [pair.forward.condition for pair in libraries_of(entries_of(tracks, *answer))]

    tracks = files(tmp_path, *(f"{word}_{number}_TEX_{strand}.wig" for number in (1, 2) for strand in ("fwd", "rev")))
    with pytest.raises(InputError, match=r"count replicates or conditions\?.*\[unclear-numbers\]"):
        conditions(None)
    assert conditions(None, "replicates") == [word, word]
    assert conditions(None, "conditions") == [f"{word}_1", f"{word}_2"]
    assert conditions(design_grid(entries_of(tracks, None))) == proposed


def test_a_sheet_outranks_names_and_may_share_a_control(tmp_path):
    tracks = files(tmp_path, "a.wig", "b.wig", "c_fwd.wig", "c_rev.wig", "d_fwd.wig.gz", "d_rev.wig.gz")
    sheet = """File;Condition;Library;Strand;Unit
        raw/a.wig;Heat;TEX+;-;0,5\nb;heat;Enriched;+;\nc_fwd.wig;cold;enriched;;\nc_rev.wig;cold;enriched;;
        d_fwd.wig;heat;TEX-;;\nd_rev.wig;heat;-TEX;;\nd_fwd.wig;cold;control;;\nd_rev.wig;cold;no TEX;;"""
    entries = entries_of(tracks, written(tmp_path, sheet))
    assert summary(libraries_of(entries)) == [
        ("Heat", "enriched", "b.wig", "a.wig", 0.5),
        ("Heat", "control", "d_fwd.wig.gz", "d_rev.wig.gz", None),
        ("cold", "enriched", "c_fwd.wig", "c_rev.wig", None),
        ("cold", "control", "d_fwd.wig.gz", "d_rev.wig.gz", None),
    ]
    assert entries_of(tracks, design_grid(entries)) == entries


@pytest.mark.parametrize(
    ("library", "strand"), [("TEX(-)", "–1"), ("TEX–", "(-)"), ("(−) TEX", "-1.0"), ("TEX⁻", "Minus"), ("no-TEX", "r")]
)
def test_a_minus_sign_in_a_sheet_is_never_lost(tmp_path, library, strand):
    sheet = pd.DataFrame({"file": ["a_fwd.wig"], "library": library, "orientation": strand})
    (entry,) = entries_of(files(tmp_path, "a_fwd.wig"), sheet)
    assert (entry.library, entry.strand) == ("control", "reverse")


@pytest.mark.parametrize(
    ("names", "sheet", "code"),
    [
        (["a.wig", "b.wig"], None, "unclear-strand"),
        (["a_fwd.wig", "a_rev.wig", "b_fwd.wig", "b_rev.wig"], None, "unclear-library"),
        (["control_fwd.wig", "control_rev.wig"], None, "no-enriched-library"),
        (["tex_fwd.wig", "tex_fwd.bw", "tex_rev.wig"], None, "repeated-role"),
        (["a_fwd.wig"], {"file": ["b_fwd.wig"]}, "unknown-track"),
        (["a_fwd.wig"], {"file": ["a_fwd.wig"], "library": ["both"]}, "bad-design"),
        (["a_fwd.wig"], {"file": ["a_fwd.wig"], "unit": [0]}, "bad-design"),
        (["a.wig"], {"file": ["a.wig"] * 2, "strand": ["+", "-"]}, "repeated-role"),
    ],
)
def test_what_is_unclear_is_asked(tmp_path, names, sheet, code):
    with pytest.raises(InputError, match=rf"\[{code}\]"):
        libraries_of(entries_of(files(tmp_path, *names), sheet and pd.DataFrame(sheet)))


@pytest.mark.parametrize(
    ("known", "names", "matched"),
    [
        (["U00096.2"], ["gi|48994873|gb|U00096.2|"], ["U00096.2"]),
        (["NC_1.3", "NC_2.1"], ["NC_2", "NC_1.3", "spike"], ["NC_2.1", "NC_1.3", None]),
        (["contig.1", "contig.2"], ["contig.1", "contig.3"], ["contig.1", None]),
        (["Chromosome"], ["chromosome"], ["Chromosome"]),
        (["only"], [""], ["only"]),
    ],
)
def test_replicon_names(known, names, matched):
    found = RepliconNames(known, "the genome", {}).match(names, "file")
    assert [found.get(name) for name in names] == matched


def test_a_column_that_may_hold_a_role_is_not_passed_over_in_silence(tmp_path):
    with collect_notices() as notices:
        entries_of(files(tmp_path, "a_fwd.wig"), pd.DataFrame({"file": ["a_fwd.wig"], "TEX used": "no"}))
    assert [notice.code for notice in notices] == ["unread-columns"]
