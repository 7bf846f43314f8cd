"""The manual's nginx block, and the Compose file."""

import hashlib
import re
import socket
import ssl
import subprocess
from contextlib import contextmanager, suppress

import httpx2
import yaml

from strandline.cli.main import build_parser
from strandline.server.settings import Settings
from strandline.server.tables import WorkerRecord
from tests.server.harness import Caller, Site, ok
from tests.server.services import free_port, until
from tests.server.test_files import append, begin, place_of
from tests.support import ROOT, program

COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


@contextmanager
def nginx(folder, port, site):
    """Gives what a client needs to trust its certificate."""
    certificate = [
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-keyout",
        "key.pem",
        "-out",
        "fullchain.pem",
    ]
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    subprocess.run([program("openssl"), "req", "-x509", "-nodes", *certificate, *subject], cwd=folder, check=True)
    (block,) = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs" / "deployment.md").read_text(), re.DOTALL)
    for theirs, ours in {
        "443": f"127.0.0.1:{port}",
        "http://127.0.0.1:8000": site.url,
        "/etc/ssl/strandline": folder,
    }.items():
        block = re.sub(rf"(?<= ){re.escape(theirs)}", str(ours), block)
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    alone = "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}"
    (folder / "nginx.conf").write_text(f"{alone} http {{ access_log off; {scratch} {block} }}")
    with subprocess.Popen([program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            yield ssl.create_default_context(cafile=folder / "fullchain.pem")
        finally:
            process.kill()


def test_signing_in_and_large_uploads_work_behind_nginx(tmp_path):
    port = free_port()
    public = f"https://localhost:{port}"
    with Site(tmp_path, public_url=public) as site, nginx(tmp_path, port, site.start()) as trust:
        assert "strandline admin create" in site.output
        assert "#sl_" not in site.output
        script, browser = Caller(public, site.admin.token, verify=trust), Caller(public, verify=trust)

        def answers():
            with suppress(httpx2.ConnectError):
                return ok(browser.get("/health"))

        until(answers, "nginx")
        link = ok(script.post("/accounts", json={"username": "ada"}))["link"]
        assert link.startswith(f"{public}/")
        browser.headers["Origin"] = public
        response = browser.post("/session/password", json={"secret": link.split("#")[1], "password": "long enough"})
        assert "Secure" in response.headers["Set-Cookie"]
        assert response.headers["Strict-Transport-Security"]
        ok(append(browser, place_of(begin(browser, 32 << 20)), 0, bytes(32 << 20)))

        block, digest = bytes(range(250)) * 40_000, hashlib.sha256()

        def large():
            for number in range(30):
                if number == 5:
                    until(lambda: script.me["used_bytes"], "nginx to pass the start on before it has the end")
                digest.update(block)
                yield block

        file = script.upload("large.bin", large())
        assert (file["size"], file["sha256"]) == (300 * 10**6, digest.hexdigest())
        site.lab.folder.file(file["id"]).unlink()


def test_compose_exposes_only_the_web_port_and_has_no_default_password():
    assert [name for name, service in COMPOSE.items() if "ports" in service] == ["web"]
    assert all("healthcheck" in service for service in COMPOSE.values())
    variables = [pair for service in COMPOSE.values() for pair in service.get("environment", {}).items()]
    assert {value.partition("?")[0] for name, value in variables if "PASSWORD" in name} == {"${POSTGRES_PASSWORD:"}


def test_the_containers_use_commands_and_settings_that_exist():
    dockerfile = (ROOT / "Dockerfile").read_text()
    default = yaml.safe_load(re.search(r"^CMD (.*)", dockerfile, re.MULTILINE)[1])
    for words in (default, COMPOSE["worker"]["command"], COMPOSE["worker"]["healthcheck"]["test"][2:]):
        build_parser().parse_args(words)
    named = re.findall(r"STRANDLINE_(\w+)", " ".join([dockerfile, *COMPOSE["web"]["environment"]]))
    assert {name.lower() for name in named} <= {*Settings.model_fields, "cache_dir"}


def test_a_workers_health_check_passes_only_beside_a_live_worker(site, tmp_path):
    until(lambda: ok(site.admin.get("/admin/status"))["workers"])
    assert site.command("worker", "--check").returncode == 0
    with Site(tmp_path) as idle:
        idle.lab.prepare()
        assert "no-worker" in idle.command("worker", "--check").stderr
        with idle.lab.transaction() as db:
            alive = {
                "host": socket.gethostname(),
                "pid": 1,
                "version": "",
                "slots": 1,
                "memory": 1,
                "lease_until": 1e12,
            }
            db.add(WorkerRecord(id="stuck", obstacle="The disk is full.", **alive))
        assert "The disk is full. [no-worker]" in idle.command("worker", "--check").stderr
