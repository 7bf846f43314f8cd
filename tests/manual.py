"""The docs' code blocks, and ways to run them in this process.

A block's language says what it is: `sh` and `python` are run, and `text` is what they print, or a formula in a method.
`bash` needs the reader's own files or other programs, so it is only parsed. `tsv` and `csv` are lines of a file.
"""

import contextlib
import glob
import io
import re
import shlex
import textwrap
from dataclasses import dataclass, replace

from strandline.cli.main import main
from tests.support import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
_PARTS = re.compile(r"^#+ (?P<heading>[^\n]*)|^ *```(?P<language>\w*)\n(?P<code>.*?)^ *```", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Block:
    place: str
    """`page#heading`, as in a link. A tutorial's or a method's page has its folder before it."""
    language: str
    code: str

    def using(self, stand_ins):
        """With a test's own addresses and paths in place of the page's."""
        code = self.code
        for theirs, ours in stand_ins.items():
            code = code.replace(theirs, str(ours))
        return replace(self, code=code)

    @property
    def commands(self):
        lines = self.code.replace("\\\n", " ").replace("$(date +%F)", "2027-01-31").splitlines()
        return [words for line in lines if (words := shlex.split(line, comments=True))]


def anchor(heading):
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def anchors(page):
    return {anchor(part["heading"]) for part in _PARTS.finditer(page.read_text()) if part["heading"]}


def prose(page):
    return _PARTS.sub("", page.read_text())


def links(page):
    """The file and the heading that each link within the repository leads to."""
    found = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text())
    return [((page.parent / path).resolve() if path else page, heading) for path, heading in found]


def _blocks(page):
    heading = ""
    name = f"{page.parent.name}/{page.stem}" if page.parent.name in ("tutorials", "methods") else page.stem
    for part in _PARTS.finditer(page.read_text()):
        heading = part["heading"] or heading
        if part["code"] is not None:
            yield Block(f"{name}#{anchor(heading)}", part["language"] or "text", textwrap.dedent(part["code"]))


BLOCKS = [block for page in PAGES for block in _blocks(page)]


def blocks_at(place, containing=""):
    found = [block for block in BLOCKS if block.place == place and containing in block.code]
    assert found, f"The docs have no such block at {place}."
    return found


def run_blocks(blocks, monkeypatch):
    """Run shell and Python samples in order. A text block is what the command before it prints."""
    monkeypatch.setattr("plotly.graph_objects.Figure.show", lambda figure: None)
    names, printed = {}, ""
    for block in blocks:
        match block.language:
            case "python":
                exec(block.code, names)
            case "sh":
                printed = [_run_command(words, monkeypatch) for words in block.commands][-1]
            case _:
                _compare(block.code, printed)
    return names


def _run_command(words, monkeypatch):
    match words:
        case ["export", setting]:
            monkeypatch.setenv(*setting.split("=", 1))
        case ["source", ".venv/bin/activate"]:
            pass
        case ["strandline", *rest]:
            expanded = [found for word in rest for found in sorted(glob.glob(word)) or [word]]  # noqa: PTH207
            with contextlib.redirect_stdout(io.StringIO()) as output:
                assert main(expanded) == 0, words
            return output.getvalue()
        case _:
            raise AssertionError(f"Only a shell can run {words}.")
    return ""


def _compare(shown, printed):
    """Other versions of the libraries may move a number's last digits."""
    expected, found = shown.split(), printed.rpartition("Wrote ")[0].split()
    assert len(expected) == len(found), printed
    for ours, theirs in zip(found, expected, strict=True):
        if ours != theirs:
            assert "." in theirs, printed
            assert abs(float(ours.replace(",", "")) / float(theirs.replace(",", "")) - 1) < 0.01, printed
