"""A Strandline installation of real processes, and the people who call it."""

import os
import secrets
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil

from strandline.server.accounts import credentials, people
from strandline.server.lab import Lab
from strandline.server.settings import Settings
from tests.server.services import Redis, free_port, until

TOYS = Path(__file__).parent / "toys"
FINISHED = ("succeeded", "failed", "cancelled")


def ok(response, status=None):
    assert response.status_code == status if status else response.is_success, response.text
    return response.json() if "json" in response.headers.get("content-type", "") and response.content else response


def refused(response, status, code):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json"), (
        response.text
    )
    assert response.json()["code"] == code, response.text
    return response.json()


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Caller(httpx2.Client):
    def __init__(self, url, token=None, **options):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=f"{url}/api/v1", headers=headers, timeout=300, trust_env=False, **options)
        self.token = token

    @property
    def me(self):
        return ok(self.get("/account"))

    def upload(self, name, content=b"a\nb\na\n", **query):
        return ok(self.put(f"/uploads/{name}", content=content, params=query), 201)

    def start(self, analysis="drill", inputs=None, *, project=None, **parameters):
        body = {"inputs": inputs or {}, "parameters": parameters}
        query = {"project": project} if project else {}
        return ok(self.post(f"/analyses/{analysis}/runs", json=body, params=query), 202)["id"]

    def run(self, run_id):
        return ok(self.get(f"/runs/{run_id}"))

    def when(self, run_id, *states):
        """The run once it is in one of the states; by default, once it has succeeded."""
        states = states or ("succeeded",)
        run = until(lambda: (run := self.run(run_id))["state"] in (*states, *FINISHED) and run, f"{states}", 300, 0.15)
        assert run["state"] in states, run
        return run


class Site:
    """Embedded, or with `postgres` a lab with its own database, Redis and `workers` worker processes."""

    def __init__(self, folder, postgres=None, *, workers=1, toys=True, data=None, **settings):
        self.folder = folder
        self.data = data or folder / "data"
        self.desk = folder / "desk"
        self.desk.mkdir(parents=True)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.redis = postgres and Redis()
        self.settings = {"data_dir": self.data, "port": self.port, "precompile": False, "slots": 2, "run_niceness": 0}
        self.settings |= settings
        if postgres:
            self.settings |= {"database_url": postgres.new_database(), "broker_url": self.redis.url}
        self.environment = {key: value for key, value in os.environ.items() if not key.startswith("STRANDLINE_")}
        self.environment |= {f"STRANDLINE_{name.upper()}": str(value) for name, value in self.settings.items()}
        if cache := os.environ.get("STRANDLINE_CACHE_DIR"):
            self.environment["STRANDLINE_CACHE_DIR"] = cache
        if toys:
            self.environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(TOYS), os.environ.get("PYTHONPATH")]))
        self.lab = Lab(Settings(**self.settings))
        self.server = None
        self.workers = []
        self._wanted_workers = workers if postgres else 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in filter(None, [self.server, *self.workers]):
            process.kill()
            process.wait()
        if self.redis:
            self.redis.close()
        self.lab.engine.dispose()

    def start(self):
        for _ in range(self._wanted_workers):
            self.start_worker()
        self.start_server()
        self.admin = self.person(admin=True)
        return self

    def start_server(self):
        self.server = self._spawn("serve", "--no-browser")
        with Caller(self.url) as caller:

            def answers():
                assert self.server.poll() is None, self.output
                with suppress(httpx2.TransportError):
                    return caller.get("/health").is_success

            until(answers, "the server")

    def start_worker(self):
        self.workers.append(self._spawn("worker"))
        return self.workers[-1]

    @property
    def runner(self):
        """The process that does the runs."""
        return self.workers[-1] if self.redis else self.server

    def restart_runner(self):
        self.runner.wait()
        self.start_worker() if self.redis else self.start_server()

    def _spawn(self, *words):
        with (self.folder / "output.txt").open("ab") as output:
            command = [sys.executable, "-m", "strandline", *words]
            return subprocess.Popen(command, env=self.environment, stdout=output, stderr=output)

    def command(self, *words, **variables):
        command = [sys.executable, "-m", "strandline", *map(str, words)]
        return subprocess.run(command, env=self.environment | variables, capture_output=True, text=True, check=False)

    @property
    def output(self):
        return (self.folder / "output.txt").read_text()

    def person(self, *, admin=False):
        with self.lab.transaction() as db:
            account = people.create_account(db, f"person-{secrets.token_hex(4)}", admin=admin)
            return Caller(self.url, credentials.issue(db, account, "token", "Tests", days=None)[1])

    def hold(self, caller, number, inputs=None, **parameters):
        """Submit a drill that waits until it is released."""
        return caller.start("drill", inputs, number=number, desk=str(self.desk), wait=True, **parameters)

    def release(self, number=None):
        (self.desk / ("go" if number is None else f"go-{number}")).touch()

    def starts(self, number):
        """The process id of each start of a drill."""
        path = self.desk / str(number)
        return [int(pid) for pid in path.read_text().split()] if path.exists() else []

    def started(self, number, times=1):
        return until(lambda: self.starts(number)[times - 1 :], f"start {times} of drill {number}")[0]
