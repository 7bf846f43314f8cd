"""The manual's table of controls: a row for each expected share."""

from tests.support import ROOT

PAGE = ROOT / "docs" / "controls.md"
HEADER = "| Analysis | Control | Trial | Data | Counted | Must be | Found |\n|---|---|---|---|---|---|---|\n"


def key(control, share):
    """A row but for what was found, so that changing a control leaves its old figure behind."""
    cells = [f"`{control.analysis}`", control.kind, control.trial, control.data, share, str(control.expects[share])]
    return "| " + " | ".join(cells)


def row(control, share, count, total):
    found = f"{count:,} of {total:,} ({count / max(total, 1):.1%})"
    return f"{key(control, share)} | {found}{'' if control.expects[share].hold(count, total) else ', **missed**'} |"


def read_rows():
    lines = PAGE.read_text(encoding="utf-8").partition(HEADER)[2].splitlines()
    return {line.rpartition(" | ")[0]: line for line in lines}


def write_rows(rows):
    introduction = PAGE.read_text(encoding="utf-8").partition(HEADER)[0]
    PAGE.write_text(introduction + HEADER + "".join(f"{line}\n" for line in rows), encoding="utf-8")
