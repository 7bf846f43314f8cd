"""What a user gets from a wheel or a git URL, away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import time
import venv

import httpx2
import pytest

from tests.support import ROOT, program


def test_locks_hold_no_addresses():
    assert "://" not in (ROOT / "constraints.txt").read_text()
    assert '"resolved"' not in (ROOT / "frontend" / "package-lock.json").read_text()


@pytest.mark.parametrize(
    ("absent", "said"), [("node", "needs Node.js 20.19"), ("npm", "needs npm"), ("python3", "needs Python 3.11")]
)
def test_make_says_what_is_missing(absent, said, tmp_path):
    (tmp_path / "frontend").mkdir()
    (tmp_path / "docs").mkdir()
    for name in ("Makefile", "pyproject.toml", "constraints.txt", "frontend/package-lock.json"):
        shutil.copy(ROOT / name, tmp_path / name)
    # This npm installs nothing, so that the next step is reached at once.
    programs = {"find": program("find"), "node": program("node"), "npm": program("true"), "python3": sys.executable}
    for name in programs.keys() - {absent}:
        (tmp_path / name).symlink_to(programs[name])
    make = subprocess.run(
        [program("make"), "run"], cwd=tmp_path, env={"PATH": tmp_path}, capture_output=True, text=True
    )
    assert make.returncode
    assert said in make.stdout


def wheel(folder):
    """Built from the source archive, as a release is."""
    subprocess.run(["git", "clone", "--quiet", ROOT, folder / "clone"], check=True)
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, folder / "clone"], check=True)
    shutil.rmtree(folder / "clone")
    return next(folder.glob("*.whl"))


def git_url(_):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.skipif(os.environ.get("CI") != "true", reason="builds the last commit from the registries; set CI=true")
@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_install_serves_the_interface_and_finishes_a_run(package, tmp_path):
    venv.create(tmp_path / "env")
    python = tmp_path / "env" / "bin" / "python"
    install = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-deps", package(tmp_path)]
    subprocess.run(install, cwd=tmp_path, check=True)
    # The dependencies are borrowed. A folder named in a .pth file brings no editable install with it.
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    def strandline(*words):
        return [python.with_name("strandline"), *words, "--data-dir", tmp_path / "data"]

    token = subprocess.check_output(strandline("token", "create"), cwd=tmp_path, text=True).strip()
    settings = os.environ | {"STRANDLINE_PRECOMPILE": "0", "STRANDLINE_RUN_NICENESS": "0"}
    command = strandline("serve", "--port", "0", "--no-browser")
    with subprocess.Popen(command, cwd=tmp_path, env=settings, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for line in server.stdout if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
            with httpx2.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=60) as client:
                page = client.get("/", headers={"Accept": "text/html"}).text
                assert client.get(re.search(r'src="([^"]+\.js)"', page)[1]).status_code == 200
                run = client.post("/api/v1/analyses/strandseq-power/runs", json={}).json()
                deadline = time.monotonic() + 300
                while run["state"] in ("queued", "running") and time.monotonic() < deadline:
                    time.sleep(0.5)
                    run = client.get(f"/api/v1/runs/{run['id']}").json()
                assert run["state"] == "succeeded"
                assert "Methods" in client.get(f"/api/v1/runs/{run['id']}/exports/report.html").text
        finally:
            server.terminate()
