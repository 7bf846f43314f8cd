"""`make controls` runs every control in full and writes the manual's table. ARGS=tss picks by the name's start."""

import sys

from strandline import catalog
from tests.controls.harness import KINDS, all_controls
from tests.controls.table import key, read_rows, row, write_rows


def main(starts):
    controls = sorted(all_controls(), key=lambda one: (catalog.NAMES.index(one.analysis), KINDS.index(one.kind)))
    missed = 0
    for control in controls:
        if control.name.startswith(tuple(starts) or ""):
            sums = control.run(control.full)
            missed += sum(not control.expects[share].hold(*counted) for share, counted in sums.items())
            measured = {key(control, share): row(control, share, *counted) for share, counted in sums.items()}
            print(*measured.values(), sep="\n", flush=True)
            rows = read_rows() | measured
            declared = [key(one, share) for one in controls for share in one.expects]
            write_rows({known: rows[known] for known in declared if known in rows})
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
