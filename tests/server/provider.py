"""A real OpenID Connect provider on loopback, which can be made to answer wrongly."""

import json
import re
import threading
from contextlib import contextmanager
from importlib.metadata import version
from operator import attrgetter

import flask
import httpx2
import oidc_provider_mock
import pytest
from authlib.oauth2 import OAuth2Request
from joserfc import jws, jwt
from joserfc.jwk import RSAKey
from werkzeug.serving import make_server

from tests.server.harness import Site


class Provider:
    def __init__(self):
        self.forged = None
        """Claims to put into each ID token, which is then signed anew."""
        self.signs_wrongly = self.down = False
        self._key, self._other_key = (RSAKey.generate_key(2048, {"kid": "forged"}) for _ in range(2))
        app = oidc_provider_mock.app(require_nonce=True)
        app.after_request(self._alter)
        self.server = make_server("127.0.0.1", 0, app, threaded=True)
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def enrol(self, subject, email=None, *, verified=True, **claims):
        claims |= {"email": email, "email_verified": verified} if email else {}
        httpx2.put(f"{self.url}/users/{subject}", json=claims, trust_env=False).raise_for_status()
        return subject

    def _alter(self, response):
        if self.down:
            return flask.Response(status=503)
        if response.mimetype == "text/html":
            # Its pages would load a style sheet from another site.
            response.set_data(re.sub(r"<link[^>]*>", "", response.get_data(as_text=True)))
        elif self.forged is not None and flask.request.path == "/jwks":
            response.set_data(json.dumps({"keys": [self._key.as_dict()]}))
        elif self.forged is not None and "id_token" in (answer := response.get_json(silent=True) or {}):
            claims = json.loads(jws.extract_compact(answer["id_token"].encode()).payload) | self.forged
            key = self._other_key if self.signs_wrongly else self._key
            response.set_data(
                json.dumps(answer | {"id_token": jwt.encode({"alg": "RS256", "kid": "forged"}, claims, key)})
            )
        return response


def _bridge_releases(patch):
    """The provider's last release for Python 3.11 uses four names that Authlib has since changed."""
    if not version("oidc-provider-mock").startswith("0.3."):
        return
    for name in ("redirect_uri", "data"):
        patch.setattr(OAuth2Request, name, property(attrgetter(f"payload.{name}")), raising=False)
    grant = oidc_provider_mock._app.OpenIDCode
    patch.setattr(grant, "get_client_claims", lambda self, _: {"iss": self.get_jwt_config(None)["iss"]})
    patch.setattr(grant, "resolve_client_private_key", lambda self, _: self.get_jwt_config(None)["key"])


@contextmanager
def site_with_provider(folder):
    provider = Provider()
    threading.Thread(target=provider.server.serve_forever, daemon=True).start()
    settings = {"issuer": provider.url, "client_id": "strandline", "client_secret": "a secret", "name": "Example ID"}
    settings |= {"domains": "Example.org", "groups": "genomics, others"}
    with (
        pytest.MonkeyPatch.context() as patch,
        Site(folder, **{f"oidc_{name}": value for name, value in settings.items()}) as site,
    ):
        site.provider = provider
        # The provider insists on HTTPS without this. The server's variables are already settled, and lack it.
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        _bridge_releases(patch)
        try:
            yield site.start()
        finally:
            provider.server.shutdown()
