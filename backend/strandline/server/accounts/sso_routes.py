"""Signing in through the institution's OpenID Connect provider."""

import logging
import secrets
import time
from typing import Annotated, Any

from anyio.to_thread import run_sync
from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import OctKey
from pydantic import StringConstraints

from strandline.server.access import SiteUrl, TheLab, cookie_name, signed_in
from strandline.server.accounts import credentials, identities, provider
from strandline.server.accounts.models import Account
from strandline.server.accounts.routes import SAME_ORIGIN, set_cookie, start_session
from strandline.server.lab import Lab
from strandline.server.problems import RefusedError
from strandline.server.schema import API, Body, Identifier, View

log = logging.getLogger(__name__)
router = APIRouter(prefix="/session/sso", tags=["account"])

VISIT_SECONDS = 900
# Signs the cookie in which a browser keeps its visit to the provider. A restart ends the visits under way.
_KEY = OctKey.generate_key(256)


class Provider(View):
    name: str | None
    """Null unless single sign-on is set up."""


class Visit(Body):
    back_to: Annotated[str, StringConstraints(max_length=1500, pattern=r"^/[!-~]*$")] = "/"
    invitation: Identifier | None = None
    """The secret of a `/set-password#...` link, whose account the identity is to open."""
    connect: bool = False
    """The identity is to open the account that this browser is signed in to."""


class Departure(View):
    url: str


@router.get("")
def get_provider(lab: TheLab) -> Provider:
    """Needs no token."""
    return Provider(name=lab.settings.oidc_name if lab.settings.oidc_issuer else None)


@router.post("", dependencies=SAME_ORIGIN)
async def begin_sso(body: Visit, lab: TheLab, site: SiteUrl, request: Request, response: Response) -> Departure:
    """Gives the provider's page, which sends the browser back to `/session/sso/callback`."""
    if not lab.settings.oidc_issuer:
        raise RefusedError(404, "Single sign-on is not set up on this server.", code="not-found")
    session = (await run_sync(signed_in, request, lab, None)).id if body.connect else None
    visit = await provider.begin(lab.settings, _callback(site))
    url = visit.pop("url")
    kept = visit | body.model_dump() | {"session": session, "exp": int(time.time()) + VISIT_SECONDS}
    set_cookie(lab, response, _visit_cookie(lab), jwt.encode({"alg": "HS256"}, kept, _KEY), VISIT_SECONDS)
    return Departure(url=url)


@router.get("/callback", status_code=303, response_class=RedirectResponse)
async def finish_sso(lab: TheLab, site: SiteUrl, request: Request, state: str = "", code: str = "") -> Response:
    """Leads to the page that was asked for or, after a refusal, to `/sign-in?refused=<code>`."""
    try:
        visit = _own_visit(request.cookies.get(_visit_cookie(lab), ""), state)
        if not code:
            log.warning("The sign-in provider declined: %r", request.query_params.get("error", "")[:200])
            raise RefusedError(401, "The sign-in provider did not sign you in.", code="sso-declined")
        secret = {key: visit[key] for key in ("nonce", "code_verifier")}
        visitor = await provider.finish(lab.settings, _callback(site), code, **secret)
        response = RedirectResponse(site + visit["back_to"], 303)
        await run_sync(_enter, lab, request, response, visit, visitor)
    except RefusedError as error:
        response = RedirectResponse(f"{site}/sign-in?refused={error.code}", 303)
    response.delete_cookie(_visit_cookie(lab))
    return response


def _own_visit(cookie: str, state: str) -> dict[str, Any]:
    """The visit that this very browser began. Otherwise a link could sign someone in to a stranger's account."""
    try:
        visit = jwt.decode(cookie, _KEY, algorithms=["HS256"]).claims
    except (JoseError, ValueError):
        visit = {}
    if visit.get("exp", 0) < time.time() or not secrets.compare_digest(visit["state"].encode(), state.encode()):
        log.warning("A sign-in came back from the provider with a wrong or stale state")
        raise provider.invalid_answer()
    return visit


def _enter(lab: Lab, request: Request, response: Response, visit: dict[str, Any], visitor: provider.Visitor) -> None:
    session = signed_in(request, lab, None) if visit["connect"] else None
    with lab.transaction() as db:
        if session:
            # Connecting anew would free someone who joined by domain or group from that condition.
            if session.id != visit["session"] or identities.label_of(db, lab.settings, session.account):
                raise provider.invalid_answer()
            identities.connect(db, db.get_one(Account, session.account_id), visitor)
        elif visit["invitation"]:
            invited = credentials.use_link(db, "set-password", visit["invitation"])
            start_session(lab, db, identities.connect(db, invited, visitor), response)
        else:
            start_session(lab, db, identities.admit(db, lab.settings, visitor), response)


def _callback(site: str) -> str:
    return f"{site}{API}{router.prefix}/callback"


def _visit_cookie(lab: Lab) -> str:
    return f"{cookie_name(lab)}-visit"
