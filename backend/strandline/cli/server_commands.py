"""Commands that run or look after a server. They import it only when called, which keeps `--help` quick."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from strandline.cli.terminal import Commands, progress_bar
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.progress import listen_to_progress

if TYPE_CHECKING:
    from strandline.server.lab import Lab
    from strandline.server.settings import Settings

_FLAG_SETTINGS = ("data_dir", "host", "port", "public_url", "slots")


def add(commands: Commands) -> None:
    serve = _command(commands, "serve", _serve, "Start the server, with its web interface and REST API.")
    serve.add_argument("--port", type=int, help="Default: 8000.")
    serve.add_argument("--host", help="The address to listen on. Default: 127.0.0.1, this machine only.")
    serve.add_argument("--public-url", metavar="URL", help="The address that people type; needed with --host.")
    serve.add_argument("--no-browser", action="store_true", help="Do not open the sign-in link.")

    worker = _command(commands, "worker", _work, "Do a lab server's runs. Start as many workers as you like.")
    worker.add_argument("--slots", type=int, metavar="N", help="Runs at a time.")
    about = "Start nothing; succeed if a worker on this machine is alive and can take runs."
    worker.add_argument("--check", dest="handle", action="store_const", const=_check_worker, default=_work, help=about)

    tokens = _group(commands, "token", "Make API tokens.")
    token = _command(tokens, "create", _create_token, "Print a new API token.")
    token.add_argument("--name", default="Command line", help="What it is for, as the web interface lists it.")
    link = _command(commands, "link", _create_link, "Print a new link that signs in once.")
    link.add_argument("--password", action="store_true", help="The link sets a new password.")
    for parser in (token, link):
        parser.add_argument("--user", metavar="USERNAME", help="Default: the first administrator.")

    admins = _group(commands, "admin", "Make administrators.")
    admin = _command(
        admins, "create", _create_admin, "Make an administrator, and print a link that sets their password."
    )
    admin.add_argument("username")
    admin.add_argument("--name", help="The name that others see.")

    backup = _command(commands, "backup", _back_up, "Copy the database, files and results. The server may be running.")
    backup.add_argument("folder", type=Path, metavar="BACKUP", help="A new folder.")
    restore = _command(commands, "restore", _restore, "Fill a new data folder and an empty database from a backup.")
    restore.add_argument("folder", type=Path, metavar="BACKUP", help="A folder that 'strandline backup' wrote.")


def _group(commands: Commands, name: str, about: str) -> Commands:
    return commands.add_parser(name, help=about, description=about).add_subparsers(metavar="ACTION", required=True)


def _command(
    commands: Commands, name: str, handle: Callable[[argparse.Namespace], None], about: str
) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=about, description=about)
    parser.add_argument("--data-dir", type=Path, metavar="DIR", help="Default: strandline in your user data folder.")
    parser.add_argument("--config", type=Path, metavar="FILE", help="Default: settings.toml in the data folder.")
    parser.set_defaults(handle=handle)
    return parser


def _settings(parsed: argparse.Namespace) -> "Settings":
    from strandline.server.settings import load_settings

    return load_settings(parsed.config, **{name: vars(parsed).get(name) for name in _FLAG_SETTINGS})


def _lab(parsed: argparse.Namespace) -> "Lab":
    from strandline.server.lab import Lab

    return Lab(_settings(parsed))


def _serve(parsed: argparse.Namespace) -> None:
    from strandline.server.serve import serve

    serve(_settings(parsed), browser=not parsed.no_browser)


def _work(parsed: argparse.Namespace) -> None:
    from strandline.server.serve import work

    work(_settings(parsed))


def _check_worker(parsed: argparse.Namespace) -> None:
    import socket

    from strandline.server.admin.status import live_workers

    lab = _lab(parsed).existing()
    with lab.reaching_database(), lab.transaction() as db:
        obstacles = [worker.obstacle for worker in live_workers(db) if worker.host == socket.gethostname()]
    if not obstacles:
        raise InputError("No worker on this machine is alive.", code="no-worker")
    if all(obstacles):
        raise InputError(f"No worker on this machine can take runs. {obstacles[0]}", code="no-worker")


def _create_token(parsed: argparse.Namespace) -> None:
    from strandline.server.accounts import credentials, people

    lab = _lab(parsed).prepare()
    with lab.folder.lock("prepare"), lab.transaction() as db:
        _, secret = credentials.issue(db, people.account_for_command(db, parsed.user), "token", parsed.name, days=None)
    print(secret)


def _create_link(parsed: argparse.Namespace) -> None:
    from strandline.server.accounts import credentials, people

    lab = _lab(parsed).prepare()
    with lab.folder.lock("prepare"), lab.transaction() as db:
        account = people.account_for_command(db, parsed.user)
        link = credentials.issue_link(db, account, "set-password" if parsed.password else "sign-in", lab.address())
    print(link)


def _create_admin(parsed: argparse.Namespace) -> None:
    from strandline.server.accounts import credentials, people

    lab = _lab(parsed).prepare()
    with lab.transaction() as db:
        account = people.named(db, parsed.username) or people.create_account(db, parsed.username, parsed.name)
        account.admin = account.active = True
        link = credentials.issue_link(db, account, "set-password", lab.address())
    print(f"{account.username} is an administrator. This link sets their password, once:", file=sys.stderr)
    print(link)


def _back_up(parsed: argparse.Namespace) -> None:
    from strandline.server.admin.backup import back_up

    with progress_bar() as progress, listen_to_progress(progress):
        copied = back_up(_lab(parsed), parsed.folder)
    counts = [counted(copied.files, "file"), counted(copied.runs, "run"), counted(copied.accounts, "account")]
    print(f"Wrote {parsed.folder}: {listing(counts)}, {copied.size / 1e6:,.1f} MB, each read back and checked.")
    if copied.unknown:
        print(f"Left out {listing(copied.unknown)}, which the database does not list.", file=sys.stderr)
    if copied.damaged:
        found = f"{counted(len(copied.damaged), 'missing or damaged file')}: {', '.join(copied.damaged)}"
        hint = "The rest is backed up. Keep your earlier backups."
        raise InputError(f"The data folder has {found}.", code="damaged-data", hint=hint)
    if len(copied.unknown) > copied.files + copied.runs:
        message = "Most of the data folder is unknown to this database, and is not in the backup."
        raise InputError(message, code="wrong-database", hint="Check database_url. Keep your earlier backups.")


def _restore(parsed: argparse.Namespace) -> None:
    from strandline.server.admin.backup import restore

    lab = _lab(parsed)
    with progress_bar() as progress, listen_to_progress(progress):
        restore(lab, parsed.folder)
    print(f"Restored into {lab.folder.root}")
