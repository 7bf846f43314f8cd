"""The web application: the API, its documentation and the interface."""

import base64
import hashlib
import re
from pathlib import Path
from typing import Any

import anyio
import fastapi_offline
from fastapi import APIRouter, FastAPI
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from strandline.server.accounts import admin_routes, sso_routes
from strandline.server.accounts import routes as account_routes
from strandline.server.accounts.throttle import Throttle
from strandline.server.admin import routes as status_routes
from strandline.server.downloads import Downloads
from strandline.server.files import import_routes, uploads
from strandline.server.files import routes as file_routes
from strandline.server.guard import CONTENT_POLICY, Guard
from strandline.server.lab import Lab
from strandline.server.problems import Problem
from strandline.server.projects import routes as project_routes
from strandline.server.projects import trash
from strandline.server.projects.purge import Purger
from strandline.server.responses import HANDLED, PROBLEM_TYPE, handle_error
from strandline.server.runs import analysis_routes, result_routes
from strandline.server.runs import routes as run_routes
from strandline.server.schema import API, MAX_JSON_BYTES
from strandline.server.worker.broker import Broker
from strandline.server.worker.errands import places_by_task
from strandline.version import __version__

_PACKAGE = Path(__file__).parents[1]
INTERFACE = _PACKAGE / "_static" if (_PACKAGE / "_static").is_dir() else _PACKAGE.parents[1] / "frontend" / "dist"


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """FastAPI files a response's model under the route's own media type, which errors do not have."""
        schema = super().openapi()
        problem = {PROBLEM_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
        for operations in schema["paths"].values():
            for operation in operations.values():
                operation["responses"]["default"]["content"] = problem
        return schema


def api(*, typed_routes: bool = True) -> FastAPI:
    """The routes alone. Without `typed_routes`, the schema is the same whatever the catalog holds."""
    app = _Api(
        title="Strandline",
        version=__version__,
        description="Send `Authorization: Bearer <token>`. Errors are RFC 9457 problem documents.",
        openapi_url="/openapi.json",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        max_body_size=MAX_JSON_BYTES,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys(HANDLED, handle_error),
    )
    routers: list[APIRouter] = [
        uploads.router,
        file_routes.router,
        import_routes.router,
        *([analysis_routes.typed_routes()] if typed_routes else []),
        analysis_routes.router,
        run_routes.router,
        result_routes.router,
        project_routes.router,
        trash.router,
        account_routes.router,
        sso_routes.router,
        admin_routes.router,
        status_routes.router,
    ]
    for router in routers:
        app.include_router(router, prefix=API, responses={"default": {"model": Problem, "description": "An error"}})
    return app


def create_app(lab: Lab, broker: Broker, purger: Purger) -> Guard:
    app = api()
    app.state.lab = lab
    app.state.broker = broker
    app.state.purger = purger
    app.state.throttle = Throttle()
    # Each kind of heavy request has a few places of its own, so that none can crowd out the rest.
    app.state.figure_builders = anyio.CapacityLimiter(2)
    app.state.table_readers = anyio.CapacityLimiter(4)
    app.state.hashers = anyio.CapacityLimiter(4)
    app.state.places = places_by_task()
    app.state.downloads = Downloads()
    app.get("/health", include_in_schema=False)(status_routes.get_health)
    app.get("/docs", include_in_schema=False)(_api_docs)
    app.mount("/docs/static", StaticFiles(directory=Path(fastapi_offline.__file__).parent / "static"))
    if INTERFACE.is_dir():
        app.frontend("/", directory=INTERFACE, fallback="index.html")
    # As middleware it would sit inside the framework's own, and miss their responses.
    return Guard(app, lab.settings)


def _api_docs() -> HTMLResponse:
    """Swagger's page, from this server. The policy admits its one inline script by hash."""
    page = get_swagger_ui_html(
        openapi_url="/openapi.json",
        title="Strandline API",
        swagger_js_url="/docs/static/swagger-ui-bundle.js",
        swagger_css_url="/docs/static/swagger-ui.css",
        swagger_favicon_url="/docs/static/favicon.png",
        swagger_ui_parameters={"validatorUrl": None},
    )
    (script,) = re.findall(rb"<script>(.*?)</script>", page.body, re.DOTALL)
    digest = base64.b64encode(hashlib.sha256(script).digest()).decode()
    page.headers["Content-Security-Policy"] = CONTENT_POLICY.replace("script-src", f"script-src 'sha256-{digest}'")
    return page
