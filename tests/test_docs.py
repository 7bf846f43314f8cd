"""The docs' links lead somewhere, the names in them exist, and each code block is run or has a reason not to be."""

import json
import re
import shlex
import subprocess

import pytest

import strandline
from strandline import analyses, catalog
from strandline.analyses.strandseq.inputs import Cells
from strandline.cli.main import build_parser, main
from strandline.contract import declaration, parameters
from strandline.inputs.sheet import Sheet
from strandline.running.run import preview
from strandline.server.settings import Settings, load_settings
from tests.cli.test_outrigger import VALIDATE, psi, write_bam
from tests.manual import BLOCKS, PAGES, anchors, blocks_at, links, prose, run_blocks
from tests.server.harness import Site, ok
from tests.support import ROOT, codes, program, written

TESTED_ELSEWHERE = {
    ("deployment#from-a-wheel-with-no-node", ""): "tests/test_install.py",
    ("deployment#for-a-lab", "strandline worker"): "tests/drills/test_kills.py",
    ("deployment#behind-nginx-with-https", ""): "tests/server/test_deployment.py",
    ("backup#move-from-embedded-mode-to-postgresql", ""): "tests/drills/test_backup.py",
}
CANNOT_RUN = {
    ("README#strandline", "make test"): "It would start this suite from within itself.",
    ("deployment#for-a-lab", "[Service]"): "It needs systemd.",
    ("deployment#with-docker-compose", ""): "It needs a Docker engine.",
    ("backup#with-docker-compose", ""): "It needs a Docker engine.",
}
CLAIMED = {block for key in (*TESTED_ELSEWHERE, *CANNOT_RUN) for block in blocks_at(*key)}
CLAIMED |= {block for block in BLOCKS if block.language in ("bash", "tsv", "csv")}
CLAIMED |= {block for block in BLOCKS if block.language == "text" and block.place.startswith("methods/")}
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
LARGEST_PICTURE = 200_000


def claim(place, containing=""):
    """The blocks at a place, for a test that runs them."""
    CLAIMED.update(found := blocks_at(place, containing))
    return found


def tutorial(page):
    blocks = [block for block in BLOCKS if block.place.startswith(f"tutorials/{page.stem}#")]
    CLAIMED.update(steps := [block for block in blocks if block.language in ("sh", "python", "text")])
    return pytest.param(steps, id=page.stem)


def running(*claims):
    return pytest.mark.parametrize("blocks", [[block for found in claims for block in found]], ids=[claims[0][0].place])


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in (*Settings.model_fields, "config"):
        monkeypatch.delenv(f"STRANDLINE_{name.upper()}", raising=False)


def test_every_block_is_run_or_excused():
    assert not [f"{block.place}: {block.code[:40]}" for block in BLOCKS if block not in CLAIMED]
    assert all((ROOT / path).is_file() for path in TESTED_ELSEWHERE.values())


def test_every_link_leads_to_a_file_and_heading():
    assert not [
        f"{page.relative_to(ROOT)}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


def test_every_page_is_within_two_links_of_the_readme():
    listed = {target for target, _ in links(ROOT / "README.md") if target in MANUAL}
    reached = listed | {target for page in listed for target, _ in links(page)}
    assert not [str(page.relative_to(ROOT)) for page in MANUAL if page not in reached]


def test_every_picture_is_shown_described_and_small():
    shown = {target for page in PAGES for target, _ in links(page)}
    pictures = list((ROOT / "docs" / "images").iterdir())
    assert not [picture.name for picture in pictures if picture not in shown or picture.suffix not in (".png", ".svg")]
    assert not [picture.name for picture in pictures if picture.stat().st_size > LARGEST_PICTURE]
    assert not [page.name for page in PAGES if "![](" in page.read_text()]


def test_commands_that_are_not_run_here_still_parse():
    lines = [line for key in (*TESTED_ELSEWHERE, *CANNOT_RUN) for b in blocks_at(*key) for line in b.code.splitlines()]
    commands = [found[1] for line in lines if (found := re.search(r"(?:strandline|/backups web) (\w.*)", line))]
    assert len(commands) > 8
    parser = build_parser()
    for command in commands:
        parser.parse_args(shlex.split(command.replace("$(date +%F)", "today")))
    for program_name, *words in (words for block in BLOCKS if block.language == "bash" for words in block.commands):
        if program_name == "strandline":
            parser.parse_args(words)


@pytest.mark.parametrize("name", catalog.NAMES)
def test_the_options_and_tests_that_a_page_names_exist(name, capsys):
    with pytest.raises(SystemExit):
        main([name, "--help"])
    known = set(re.findall(r"--[\w-]+", capsys.readouterr().out))
    pages = [ROOT / "docs" / "analyses" / f"{name}.md", *(ROOT / "docs" / "methods").glob(f"{name}.md")]
    spans = [span for page in pages for span in re.findall(r"`([^`]+)`", prose(page))]
    named = {flag for span in spans if span.startswith("--") for flag in re.findall(r"--[\w-]+", span)}
    assert named - known <= {"--counts", "--logit"}, "those two are MethylDackel's"
    assert all((ROOT / path).exists() for span in spans for path in re.findall(r"\btests/\S+", span))


def test_the_error_codes_in_the_docs_exist():
    paths = [*(ROOT / "backend").rglob("*.py"), *(ROOT / "frontend" / "src").rglob("*.ts")]
    sources = "".join(path.read_text() for path in paths)
    tables = [table for page in PAGES for table in re.findall(r"^\| Code \|.*\n((?:\|.*\n)+)", page.read_text(), re.M)]
    named = {code for table in tables for row in table.splitlines() for code in row.split("|")[1].split("`")[1::2]}
    assert len(named) > 100
    assert not {code for code in named if not re.search(rf'"{code}"|f"{code.partition("-")[0]}-{{', sources)}


@pytest.mark.parametrize(
    "blocks",
    [pytest.param(claim(f"{name}#try-it"), marks=pytest.mark.xdist_group(name), id=name) for name in catalog.NAMES],
)
def test_try_it_runs_and_prints_what_the_page_shows(blocks, monkeypatch):
    run_blocks(blocks, monkeypatch)


@pytest.mark.parametrize("blocks", [tutorial(page) for page in MANUAL if page.parent.name == "tutorials"])
def test_a_tutorial_runs_from_top_to_bottom(blocks, monkeypatch):
    run_blocks(blocks, monkeypatch)


@pytest.mark.xdist_group("haplotypes")
@running(claim("README#strandline", "strandline"))
def test_the_readmes_samples_run(blocks, monkeypatch):
    assert len(run_blocks(blocks, monkeypatch)["result"].frequencies)


CELL = "chr1\t100\t100\t100\t1\t0\n"
LINES = "ChrPos\tPearsonR\tCoef\tIntercept\nchr1_100\t0.9\t0.01\t0.1\n"
GENE = 'chromosome\t.\t{}\t300\t900\t.\t+\t.\tgene_id "g"; transcript_id "t";\n'
JUNCTION = "chromosome\t901\t1000\t1\t1\t1\t20\t0\t30\n"
TRACKS = {f"S1_{name}.wig": f"variableStep chrom=c\n{at} 1\n{at + 9} 2\n" for name, at in (("a", 10), ("b", 50))}


def sample_file(place, slot, understood, **other_inputs):
    return pytest.param(claim(place), slot, understood, other_inputs, id=place)


@pytest.mark.parametrize(
    ("blocks", "slot", "understood", "other_inputs"),
    [
        sample_file("haplotypes#what-you-need", "genotypes", {"people": 2, "loci": 2}),
        sample_file(
            "splicing#groups-and-pools",
            "groups",
            ["motor neuron", "1"],
            junctions=dict.fromkeys(["A01.SJ.out.tab", "A02.SJ.out.tab"], JUNCTION),
            annotation={"genes.gtf": GENE.format("exon")},
        ),
        sample_file("modality#what-you-need", "psi", {"events": 2, "cells": 3}),
        sample_file("tss#what-you-need", "design", {"tracks": 2, "enriched": 1, "control": 0}, tracks=TRACKS),
        sample_file("tss-classify#what-you-need", "sites", {"sites": 2}, annotation={"genes.gtf": GENE.format("gene")}),
        sample_file("age-reference#what-you-need", "bulk", {"samples": 3, "ages": "2 to 20 months"}),
        sample_file(
            "age#sheet-optional",
            "samples",
            {"groups": 2, "animals": 2},
            cells=dict.fromkeys(["Y1-1.cov", "O2-3.cov"], CELL),
            reference={"lines.tsv": LINES},
        ),
        sample_file("strandseq#what-you-need", "cells", {"bin_size": 100_000}),
        sample_file("strandseq-links#what-you-need", "states", {"cells": 1, "phased": True}),
    ],
)
def test_sample_files_are_read_as_they_stand(blocks, slot, understood, other_inputs, tmp_path):
    """`understood` is some of the preview's headline figures, or a row of its first table."""
    (block,) = blocks
    declared = catalog.find(block.place.partition("#")[0])
    inputs = {
        key: [written(tmp_path, text, name) for name, text in files.items()] for key, files in other_inputs.items()
    }
    inputs[slot] = written(tmp_path, block.code, "sample.txt")
    seen = preview(declared, inputs, {"unit": "months"} if declared.name.startswith("age") else {})
    if isinstance(understood, dict):
        assert {headline.name: headline.value for headline in seen.summary if headline.name in understood} == understood
    else:
        assert understood in seen.tables[0].rows


@pytest.mark.xdist_group("splicing")
@running(claim("outrigger#the-outrigger-commands"))
def test_outriggers_three_commands_run(blocks, monkeypatch):
    write_bam("a.sorted.bam", 10)
    names = {"gencode.vM10.annotation.gtf": "genes.gtf", "GRCm38.primary_assembly.genome.fa": "genome.fa"}
    run_blocks([blocks[0].using({theirs: VALIDATE / ours for theirs, ours in names.items()})], monkeypatch)
    assert psi().to_dict("list") == {"a.sorted.bam": [0.75] * 3}


@running(claim("CONTRIBUTING#add-an-analysis"))
def test_the_steps_for_adding_an_analysis_give_one(blocks, tmp_path, monkeypatch):
    *modules, commands = blocks
    for module in modules:
        written(tmp_path / "analyses", module.code, re.match(r"# (\S+)", module.code)[1])
    monkeypatch.setattr(analyses, "__path__", [*analyses.__path__, str(tmp_path / "analyses")])
    ((name, folder),) = re.findall(r'Add `"(.+)": "(.+)"`', (ROOT / "CONTRIBUTING.md").read_text())
    monkeypatch.setitem(catalog._FOLDERS, name, folder)
    monkeypatch.setattr(catalog, "NAMES", (name,))
    run_blocks([commands], monkeypatch)
    result = strandline.open_result("example/result")
    assert result.shares.to_dict("list") == {"sequence": ["chromosome", "plasmid"], "gc": [0.5, 0.25]}
    assert (codes(result), list(result.figures)) == ({"short-sequences"}, ["histogram"])


@running(claim("architecture#the-declaration"))
def test_the_architectures_declaration_declares(blocks):
    names = {**vars(declaration), **vars(parameters), "Cells": Cells, "Sheet": Sheet, "Result": strandline.Result}
    exec(blocks[0].code, names)
    declared = names["read_depth"]
    assert [slot.required for slot in declared.inputs.values()] == [True, False]
    assert [parameter.name for parameter in declared.parameters] == ["min_reads", "seed"]


@running(claim("deployment#for-a-lab", "public_url ="))
def test_the_labs_settings_load(blocks, tmp_path):
    written(tmp_path, blocks[0].code, "settings.toml")
    assert load_settings(data_dir=tmp_path).broker_url == "redis://localhost:6379/0"


@running(claim("single-sign-on#set-it-up"))
def test_the_settings_for_single_sign_on_load(blocks, tmp_path):
    written(tmp_path, blocks[0].code, "settings.toml")
    assert load_settings(data_dir=tmp_path).oidc_groups == ["genomics-lab"]


@running(claim("backup#backup-and-restore"), claim("backup#restore"))
def test_a_backup_is_made_checked_and_restored(blocks, tmp_path, monkeypatch):
    assert main(["admin", "create", "rosalind", "--data-dir", "strandline"]) == 0
    run_blocks([block.using({"/backups/": "backups/", "/srv/": ""}) for block in blocks], monkeypatch)
    subprocess.run([program("sha256sum"), "--check", "SHA256SUMS"], cwd="backups/strandline-2027-01-31", check=True)
    assert main(["link", "--user", "rosalind", "--data-dir", "strandline-new"]) == 0


@pytest.mark.xdist_group("haplotypes")
@running(claim("rest#from-the-shell-or-python"), claim("rest#with-curl"), claim("rest#errors"))
def test_the_rest_samples_run_against_a_server(blocks, tmp_path, monkeypatch):
    written(tmp_path, "id,A_1,A_2,B_1,B_2\np1,01:01,02:01,08:01,44:02\np2,01:01,01:01,08:01,08:01\n", "typings.csv")
    with Site(tmp_path / "site", toys=False) as site:
        admin = site.start().admin
        ok(admin.post("/projects", json={"name": "HLA cohort"}))
        ours = {"https://strandline.example.org": site.url, "http://127.0.0.1:8000": site.url, "sl_...": admin.token}
        command, python, curl, error = (block.using(ours) for block in blocks)

        result = run_blocks([command, python], monkeypatch)["result"]
        assert result.frequencies.frequency.tolist() == pytest.approx([0.75, 0.25])
        program("curl"), program("jq")
        printed = subprocess.check_output(["bash", "-e", "-c", curl.code], text=True, timeout=300)
        assert printed.endswith((tmp_path / "result" / "frequencies.tsv").read_text())

        shown, problem = json.loads(error.code), admin.post("/analyses/haplotypes/runs", json={}).json()
        assert shown.keys() == problem.keys()
        # Python 3.13 renamed the status 422.
        for key in shown.keys() - {"title"}:
            assert str(problem[key]).startswith(str(shown[key]).removesuffix("..."))
