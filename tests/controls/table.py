"""The manual's tables of controls: one for each analysis, with a row for each expected share."""

import re

from strandline import catalog
from tests.support import ROOT

PAGE = ROOT / "docs" / "controls.md"
HEADER = "| Control | Trial | Data | Counted | Must be | Found |\n|---|---|---|---|---|---|\n"
_SECTION = re.compile(r"(?m)^## .*\n\nThe controls of \[`(.+?)`\].*\n\n")


def key(control, share):
    """A row but for what was found, so that changing a control leaves its old figure behind."""
    cells = [control.kind, control.trial, control.data, share, str(control.expects[share])]
    return control.analysis, "| " + " | ".join(cells)


def row(control, share, count, total):
    found = f"{count:,} of {total:,} ({count / max(total, 1):.1%})"
    missed = "" if control.expects[share].hold(count, total) else ", **missed**"
    return f"{key(control, share)[1]} | {found}{missed} |"


def read_rows():
    _, *parts = _SECTION.split(PAGE.read_text(encoding="utf-8"))
    return {
        (analysis, line.rpartition(" | ")[0]): line
        for analysis, table in zip(parts[::2], parts[1::2], strict=True)
        for line in table.removeprefix(HEADER).strip().splitlines()
    }


def write_rows(rows):
    """`rows` is as `read_rows` gives it, in order."""
    parts = [_SECTION.split(PAGE.read_text(encoding="utf-8"))[0].rstrip() + "\n"]
    for name in dict.fromkeys(analysis for analysis, _ in rows):
        lines = "".join(f"{line}\n" for (analysis, _), line in rows.items() if analysis == name)
        parts.append(
            f"## {catalog.find(name).title}\n\nThe controls of [`{name}`](analyses/{name}.md).\n\n{HEADER}{lines}"
        )
    PAGE.write_text("\n".join(parts), encoding="utf-8")
