"""The two long-lived processes: `strandline serve` and `strandline worker`."""

import logging
import os
import signal
import socket
import sys
import tempfile
import threading
import webbrowser
from contextlib import ExitStack
from types import FrameType

import uvicorn
from filelock import Timeout

from strandline.contract.errors import InputError
from strandline.server.accounts import credentials, people
from strandline.server.database import limit_idle_transactions
from strandline.server.lab import Lab
from strandline.server.logs import configure_logs
from strandline.server.projects.purge import Purger
from strandline.server.settings import GB, LOOPBACK, Settings
from strandline.server.worker.broker import Broker
from strandline.server.worker.worker import Worker

log = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class _Server(uvicorn.Server):
    stopping: threading.Event

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """uvicorn's own would raise the signal again at the end, before the worker has put its runs back."""
        self.force_exit, self.should_exit = self.should_exit, True
        self.stopping.set()


def serve(settings: Settings, *, browser: bool) -> None:
    from strandline.server.app import INTERFACE, create_app

    if settings.host not in LOOPBACK and settings.public_url is None:
        hint = "Give it with --public-url, such as https://strandline.example.org."
        raise InputError("A server that others can reach needs its public address.", code="bad-setting", hint=hint)
    configure_logs(settings)
    lab = Lab(settings)
    lab.folder.create()
    with ExitStack() as cleanup:
        try:
            cleanup.enter_context(lab.folder.lock("server").acquire(timeout=2))
        except Timeout:
            hint = "Use that one ('strandline link' signs you in), or give another --data-dir."
            raise InputError(f"A server already uses {lab.folder.root}.", code="already-running", hint=hint) from None
        listener = cleanup.enter_context(_listen(settings))
        lab.prepare()
        tempfile.tempdir = str(lab.folder.scratch)
        broker, purger = Broker(settings), Purger(lab)
        config = uvicorn.Config(
            create_app(lab, broker, purger),
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            lifespan="off",
            forwarded_allow_ips=settings.trusted_proxies,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=5,
        )
        server = _Server(config)
        server.stopping = threading.Event()
        for number in STOP_SIGNALS:
            signal.signal(number, server.handle_exit)
        if settings.broker_url is None:
            worker = Worker(lab, broker)
            server.stopping = worker.stopping
            cleanup.callback(worker.stop)
            worker.start()
        purger.start()
        if not INTERFACE.is_dir():
            log.warning("The web interface is not built, so only the API is served. Run: make install")
        _welcome(lab, listener.getsockname()[1], browser=browser)
        server.run([listener])


def work(settings: Settings) -> None:
    if settings.broker_url is None:
        hint = "Set STRANDLINE_BROKER_URL to the server's Redis. Without one, 'strandline serve' does the runs itself."
        raise InputError("A separate worker needs a broker.", code="bad-setting", hint=hint)
    configure_logs(settings)
    lab = Lab(settings).prepare()
    limit_idle_transactions(lab.engine, settings.lease_seconds)
    worker = Worker(lab, Broker(settings))
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: worker.stopping.set())
    worker.start()
    log.info("%s is ready, with %d slots and %.3g GB of memory", worker.id, worker.slots, worker.memory / GB)
    worker.stopping.wait()
    worker.stop()


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        message = f"Cannot listen on {settings.host}, port {settings.port}: {error.strerror}."
        # make sets this variable, and would take --port for an option of its own.
        how = ': make run ARGS="--port 8001"' if "MAKELEVEL" in os.environ else " with --port or --host."
        raise InputError(message, code="cannot-listen", hint=f"Choose another{how}") from None
    # Connections inherit this. Without it, each small response waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _welcome(lab: Lab, port: int, *, browser: bool) -> None:
    """A server with a public address prints no link, since its output ends up in logs."""
    site = lab.settings.address(port)
    lab.folder.address.write_text(site, encoding="utf-8")
    print(f"Strandline is at {site}, with its data in {lab.folder.root}", flush=True)
    with lab.folder.lock("prepare"), lab.transaction() as db:
        if lab.settings.public_url:
            if people.first_admin(db) is None:
                print("Make the first administrator with: strandline admin create USERNAME", flush=True)
            return
        link = credentials.issue_link(db, people.account_for_command(db, None), "sign-in", site)
    print(f"Sign in with this link, which works once: {link}", flush=True)
    if browser:
        threading.Thread(target=_open_in_browser, args=(link,), daemon=True).start()


def _open_in_browser(link: str) -> None:
    """Skips the text browsers that Python falls back on, which would take over the terminal."""
    if sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        webbrowser.open(link)
