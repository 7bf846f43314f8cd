"""Celery carries one message, which has no arguments and means "look at the queue". Losing it loses nothing."""

import logging
import os
import threading
from collections.abc import Callable
from urllib.parse import parse_qsl, urlencode, urlsplit

from celery import Celery
from celery.worker import state
from kombu.exceptions import OperationalError

from strandline.server.settings import Settings

log = logging.getLogger(__name__)

_WAKE = "strandline.wake"
_ANY_BROKER = {
    "task_default_queue": "strandline",
    "task_ignore_result": True,
    "task_publish_retry": False,
    "worker_prefetch_multiplier": 1,
    "worker_enable_remote_control": False,
    "broker_connection_retry_on_startup": True,
    "broker_connection_max_retries": None,
    # Redis refuses writes while a snapshot fails, which kombu counts as an error of the channel.
    "broker_channel_error_retry": True,
}
# Without a prefix, all Celery applications on a Redis database share one list of jobs under way.
_ANY_REDIS = {"global_keyprefix": "strandline:"}
_CHECKED_TLS = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}
RELISTEN_SECONDS = 5


class Broker:
    def __init__(self, settings: Settings) -> None:
        # Celery lets these variables overrule its caller, and they are meant for some other application.
        for name in [name for name in os.environ if name.startswith("CELERY_")]:
            del os.environ[name]
        self._url = settings.broker_url and _checking_certificates(settings.broker_url)
        self._closed = threading.Event()
        self._sender = self._celery(socket_connect_timeout=2, socket_timeout=2, max_retries=0)
        self._wanted = threading.Semaphore(0)
        self._consumer: threading.Thread | None = None
        threading.Thread(target=self._send, name="broker-sender", daemon=True).start()

    def wake(self) -> None:
        """Returns at once, so that a broker which hangs cannot hold up a request."""
        self._wanted.release()

    def _send(self) -> None:
        reachable = True
        while self._wanted.acquire():
            try:
                self._sender.send_task(_WAKE)
                reachable = True
            except (OperationalError, OSError) as error:
                if reachable:
                    log.warning("The broker is unreachable; runs start a little later until it is back: %s", error)
                reachable = False
                while self._wanted.acquire(blocking=False):
                    pass

    def listen(self, on_wake: Callable[[], None], slots: int) -> None:
        """Call `on_wake` for each message, in up to `slots` threads. Once per process: Celery's state is global."""
        app = self._celery()

        def wake() -> None:
            on_wake()

        app.task(name=_WAKE, shared=False)(wake)
        # The pool's threads look tasks up in the default app.
        app.set_default()

        def consume() -> None:
            alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
            while not self._closed.is_set():
                # Celery returns from an error that it does not know how to retry.
                app.WorkController(pool_cls="threads", concurrency=slots, **alone).start()
                if not self._closed.wait(RELISTEN_SECONDS):
                    log.warning("The worker had stopped listening to the broker, and listens again.")

        self._consumer = threading.Thread(target=consume, name="broker-consumer", daemon=True)
        self._consumer.start()

    def stop_listening(self) -> None:
        self._closed.set()
        if self._consumer:
            state.should_stop = 0
            self._consumer.join(5)

    def _celery(self, **redis_options: int) -> Celery:
        app = Celery("strandline", broker=self._url or "memory://localhost", set_as_current=False)
        app.conf.update(
            _ANY_BROKER,
            broker_transport_options=_ANY_REDIS | redis_options if self._url else {"polling_interval": 0.05},
            worker_disable_prefetch=bool(self._url),
        )
        return app


def _checking_certificates(url: str) -> str:
    """kombu accepts any certificate unless the address says otherwise. Here it is the other way round."""
    parts = urlsplit(url)
    if parts.scheme != "rediss":
        return url
    given = dict(parse_qsl(parts.query))
    unchecked = given.get("ssl_cert_reqs", "").lower() in ("none", "cert_none")
    defaults = {"ssl_check_hostname": "false"} if unchecked else _CHECKED_TLS
    return parts._replace(query=urlencode(defaults | given)).geturl()
