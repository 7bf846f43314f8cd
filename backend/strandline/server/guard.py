"""What every request passes: the host check, the security headers, the log and the metrics."""

import asyncio
import logging
import time
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from strandline.server.admin.metrics import REQUEST_SECONDS
from strandline.server.problems import RefusedError
from strandline.server.responses import problem_response
from strandline.server.schema import API, MAX_JSON_BYTES
from strandline.server.settings import LOOPBACK, Settings

log = logging.getLogger("strandline.requests")

CONTENT_POLICY = (
    "default-src 'self'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "font-src 'self' data:; connect-src 'self' data: blob:; worker-src 'self' blob:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app = app
        public = urlsplit(settings.public_url or "")
        self.hosts = {*LOOPBACK, public.hostname} - {None}
        self.headers = {
            "Content-Security-Policy": CONTENT_POLICY,
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "same-origin",
            "Cross-Origin-Opener-Policy": "same-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
        }
        if public.scheme == "https":
            self.headers["Strict-Transport-Security"] = "max-age=31536000"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started, answering = time.perf_counter(), False

        async def send_guarded(message: Message) -> None:
            nonlocal answering
            if message["type"] == "http.response.start":
                answering = True
                headers = MutableHeaders(scope=message)
                for name, value in self.headers.items():
                    headers.setdefault(name, value)
                headers.setdefault("Cache-Control", _caching(scope["path"], message["status"]))
                _record(scope, message["status"], time.perf_counter() - started)
            await send(message)

        refusal = self._refusal(scope)
        try:
            await (problem_response(refusal) if refusal else self.app)(scope, receive, send_guarded)
        except asyncio.CancelledError:
            # Only stopping the server cancels a request. Clients wait out a 503, where a 500 would make them give up.
            if not answering:
                stopping = RefusedError(503, "The server is stopping.", code="stopping", headers={"Retry-After": "2"})
                await problem_response(stopping)(scope, receive, send_guarded)

    def _refusal(self, scope: Scope) -> RefusedError | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if (host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]) not in self.hosts:
            hint = "Use its public address, or set public_url to this one."
            return RefusedError(400, "The server does not answer to this host name.", code="wrong-host", hint=hint)
        # PostgreSQL and file names cannot hold one.
        if "\0" in scope["path"] or b"%00" in scope["query_string"]:
            return RefusedError(400, "The address holds a NUL character.", code="bad-request")
        # The framework enforces this limit too, but answers in plain text.
        if int(headers.get("content-length", 0)) > MAX_JSON_BYTES and not scope["path"].startswith(f"{API}/uploads/"):
            message = f"The request is larger than the limit of {MAX_JSON_BYTES >> 20} MB."
            return RefusedError(413, message, code="request-too-large", hint="Upload files first, and give their ids.")
        return None


def _caching(path: str, status: int) -> str:
    if path.startswith("/assets/") and status == 200:
        return "max-age=31536000, immutable"
    return "no-store" if path.startswith(API) else "no-cache"


def _record(scope: Scope, status: int, seconds: float) -> None:
    route = getattr(scope.get("route"), "name", None) or "other"
    method = scope["method"] if scope["method"] in _METHODS else "other"
    REQUEST_SECONDS.labels(method, route, status).observe(seconds)
    details = {
        "method": method,
        "path": scope["path"],
        "status": status,
        "seconds": round(seconds, 4),
        "account": scope.get("state", {}).get("username"),
        "client": (scope.get("client") or [None])[0],
    }
    log.info("%s %s %s", method, route, status, extra=details)
