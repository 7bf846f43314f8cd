"""Errors as HTTP responses."""

import json
import logging
from http import HTTPStatus

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from sqlalchemy import exc
from sqlalchemy.orm.exc import StaleDataError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from strandline.contract.errors import FULL_DISK, InputError, clipped
from strandline.server.problems import RefusedError, disk_full, problem_of

log = logging.getLogger(__name__)

PROBLEM_TYPE = "application/problem+json"
HANDLED = (InputError, RequestValidationError, HTTPException, ClientDisconnect, exc.SQLAlchemyError, OSError, Exception)


def problem_response(error: InputError) -> Response:
    problem = problem_of(error)
    headers = error.headers if isinstance(error, RefusedError) else None
    return Response(json.dumps(problem.model_dump()), problem.status, headers, PROBLEM_TYPE)


async def handle_error(_: Request, error: Exception) -> Response:
    return problem_response(_explained(error))


def _explained(error: Exception) -> InputError:
    match error:
        case InputError():
            return error
        case RequestValidationError() if isinstance(error.body, bytes):
            hint = "Send it with the header 'Content-Type: application/json', as curl --json does."
            return InputError("The request's body is not marked as JSON.", code="bad-request", hint=hint)
        case RequestValidationError():
            first = error.errors()[0]
            place = [clipped(part) for part in first["loc"] if isinstance(part, str)]
            message = f"The request's {'.'.join(place)} is wrong: {first['msg'].removeprefix('Value error, ')}."
            return InputError(message, code="bad-request", field=place[-1] if len(place) > 1 else None)
        case HTTPException():
            code = HTTPStatus(error.status_code).phrase.lower().replace(" ", "-")
            return RefusedError(error.status_code, f"{error.detail}.", code=code, headers=error.headers)
        case ClientDisconnect():
            return RefusedError(400, "The request was cut short.", code="cut-short")
        case OSError() if error.errno in FULL_DISK:
            return disk_full()
        case exc.IntegrityError() | exc.NoResultFound() | StaleDataError():
            return RefusedError(409, "Someone else changed this just now.", code="conflict", hint="Try again.")
        case exc.OperationalError() | exc.InternalError() | exc.TimeoutError():
            log.warning("The database is unavailable: %s", str(error).splitlines()[0])
            message = "The database is unavailable just now."
            return RefusedError(503, message, code="database-unavailable", headers={"Retry-After": "2"})
    log.error("A request failed", exc_info=error)
    return RefusedError(500, "The server hit a fault.", code="internal-error", hint="Its log has the details.")
