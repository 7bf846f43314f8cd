"""What Celery and kombu would do by default, and must not."""

import subprocess
import threading
from contextlib import closing

import pytest
from celery.worker import WorkController
from kombu.exceptions import OperationalError

from strandline.server.settings import Settings
from strandline.server.worker import broker
from tests.server.services import Redis, free_port
from tests.support import program


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    """It also speaks TLS, with a self-signed certificate for localhost."""
    folder, port = tmp_path_factory.mktemp("tls"), free_port()
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = ["req", "-x509", "-nodes", "-newkey", "ed25519", "-subj", "/CN=localhost"]
    subprocess.run([program("openssl"), *request, "-keyout", key, "-out", certificate], check=True)
    program("redis-server")
    tls = ["--tls-port", str(port), "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"]
    with closing(Redis(*tls)) as server:
        server.tls_port, server.certificate = port, certificate
        yield server


def send(url):
    broker.Broker(Settings(broker_url=url))._sender.send_task("strandline.wake")


def test_only_our_setting_counts_and_only_our_keys_are_used(redis, monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", redis.url.removesuffix("0") + "2")
    send(None)
    monkeypatch.setenv("CELERY_BROKER_WRITE_URL", redis.url.removesuffix("0") + "2")
    send(redis.url)
    assert list(redis.client.info("keyspace")) == ["db0"]
    assert all(key.startswith(b"strandline:") for key in redis.client.keys())  # noqa: SIM118


def test_a_certificate_is_checked_unless_the_address_says_otherwise(redis):
    # kombu would reuse a connection to the same database, whatever its other options.
    by_name, by_number = (f"rediss://{host}:{redis.tls_port}" for host in ("localhost", "127.0.0.1"))
    trusted = f"?ssl_ca_certs={redis.certificate}"
    for url in (f"{by_name}/3", f"{by_number}/4{trusted}"):
        with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
            send(url)
    send(f"{by_name}/0{trusted}")
    send(f"{by_number}/0?ssl_cert_reqs=none")


def test_a_listener_that_has_ended_listens_again(monkeypatch, caplog):
    starts = threading.Semaphore(0)
    monkeypatch.setattr(broker, "RELISTEN_SECONDS", 0.01)
    monkeypatch.setattr(WorkController, "start", lambda _: starts.release())
    listening = broker.Broker(Settings())
    listening.listen(lambda: None, 1)
    assert starts.acquire(timeout=60)
    assert starts.acquire(timeout=60)
    listening.stop_listening()
    assert "listens again" in caplog.text
