"""Entry point: builds the parser from the catalog and turns errors into messages."""

import argparse
import atexit
import gc
import signal
import sys
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from strandline import catalog
from strandline.cli import analysis_command, example_command, outrigger, server_commands
from strandline.contract.errors import InputError, needing_hdf5, writing_to
from strandline.running.own_process import tune_process
from strandline.version import __version__


def build_parser(words: Collection[str] = catalog.NAMES) -> argparse.ArgumentParser:
    """Each command sets `handle`, a function of the parsed arguments.

    Only the analyses among `words` get their options, since describing all of them would double the start-up.
    """
    parser = argparse.ArgumentParser(
        prog="strandline",
        description="Genomic inference from files, in a browser, a shell or Python.",
        epilog="Run 'strandline COMMAND --help' for a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"strandline {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    server_commands.add(commands)
    for analysis in catalog.analyses():
        if analysis.name in words:
            analysis_command.add(commands, analysis)
        else:
            commands.add_parser(analysis.name, help=analysis.question.replace("%", "%%"))
    outrigger.add(commands)
    example_command.add(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    tune_process()
    # Importing makes half a million objects that live to the end. Collecting them is a fifth of a small run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    words = sys.argv[1:] if arguments is None else arguments
    parsed = build_parser(words).parse_args(words)
    try:
        # Whatever writes elsewhere names its own folder first.
        with _stopping_cleanly(), writing_to(None), needing_hdf5():
            parsed.handle(parsed)
    except InputError as error:
        print(f"strandline: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"strandline: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        print("strandline: This needs more memory than the machine has. [memory-limit]", file=sys.stderr)
        return 1
    except KeyboardInterrupt as interrupt:
        return 128 + (signal.SIGTERM if isinstance(interrupt, _Terminated) else signal.SIGINT)
    return 0


class _Terminated(KeyboardInterrupt):
    """So that whatever tidies up after Ctrl-C does so after a scheduler's SIGTERM too."""


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    def terminate(*_: object) -> None:
        # Schedulers signal a job's processes one by one and as a group. A second signal must not cut the tidying short.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise _Terminated

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGTERM) is terminate:
            signal.signal(signal.SIGTERM, before)
