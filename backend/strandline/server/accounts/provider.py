"""The OpenID Connect provider: the authorization code flow with PKCE, up to a checked account of who signed in."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import httpx2

from strandline.server.problems import RefusedError
from strandline.server.settings import Settings

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10


@dataclass(frozen=True)
class Visitor:
    """What the provider vouches for."""

    issuer: str
    subject: str
    name: str
    address: str | None
    """Their e-mail address in lower case, only if the provider has verified it."""
    groups: frozenset[str]


async def begin(settings: Settings, callback: str) -> dict[str, str]:
    """The `url` of the provider's page, and the `state`, `nonce` and `code_verifier` that belong to this visit."""
    with _explained():
        return dict(await _client(settings).create_authorization_url(callback))


async def finish(settings: Settings, callback: str, code: str, *, nonce: str, code_verifier: str) -> Visitor:
    """Authlib checks the ID token's signature, issuer, audience, nonce and expiry."""
    client = _client(settings)
    with _explained():
        token = await client.fetch_access_token(callback, code=code, code_verifier=code_verifier)
        token["userinfo"] = claims = await client.parse_id_token(token, nonce)
        if not claims or not str(claims["sub"]).isprintable():
            raise ValueError("the answer has no usable ID token")
        # Some providers keep everything but the subject out of the ID token.
        wanted = {"name", "email", "email_verified", *([settings.oidc_groups_claim] if settings.oidc_groups else [])}
        more = {}
        if wanted - claims.keys() and client.server_metadata.get("userinfo_endpoint"):
            more = await client.userinfo(token=token)
    return _visitor(settings, claims, more)


def _visitor(settings: Settings, claims: dict[str, Any], more: dict[str, Any]) -> Visitor:
    # An address counts as verified only where both statements come from one answer.
    verified = [told.get("email") for told in (claims, more) if told.get("email_verified") in (True, "true")]
    address = next((one.lower() for one in verified if isinstance(one, str) and one.isascii() and "@" in one), None)
    known = more | claims
    groups = known.get(settings.oidc_groups_claim) or []
    name = str(known.get("name") or known.get("preferred_username") or address or claims["sub"])
    return Visitor(
        issuer=settings.oidc_issuer or "",
        subject=str(claims["sub"]),
        name="".join(filter(str.isprintable, name))[:200],
        address=address if address and address.isprintable() else None,
        groups=frozenset(map(str, groups if isinstance(groups, list) else [groups])),
    )


def _client(settings: Settings) -> Any:
    """A new one for each sign-in, so that nothing stale is kept when the provider changes its keys or addresses."""
    from authlib.integrations.starlette_client import OAuth

    return OAuth().register(
        "provider",
        client_id=settings.oidc_client_id,
        client_secret=settings.oidc_client_secret,
        server_metadata_url=f"{settings.oidc_issuer}/.well-known/openid-configuration",
        client_kwargs={"scope": settings.oidc_scopes, "code_challenge_method": "S256", "timeout": TIMEOUT_SECONDS},
    )


@contextmanager
def _explained() -> Iterator[None]:
    from authlib.common.errors import AuthlibBaseError
    from joserfc.errors import JoseError

    try:
        yield
    except httpx2.HTTPError as error:
        log.warning("The sign-in provider cannot be reached: %r", error)
        hint = "Try again later, or sign in with a password."
        raise RefusedError(503, "The sign-in provider does not answer.", code="sso-unreachable", hint=hint) from None
    # The last three are what Authlib raises for an answer that is not JSON, or lacks a part.
    except (AuthlibBaseError, JoseError, ValueError, KeyError, RuntimeError) as error:
        log.warning("The sign-in provider's answer was refused: %r", str(error))
        raise invalid_answer() from None


def invalid_answer() -> RefusedError:
    hint = "Try again. If it keeps failing, the server's log has the reason."
    return RefusedError(401, "The sign-in provider's answer was not valid.", code="sso-invalid", hint=hint)
