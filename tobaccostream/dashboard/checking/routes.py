"""What the screen asks of the server. The server waits for this module, so `desk` is imported only when needed."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tobaccostream.dashboard import links, web
from tobaccostream.dashboard.remedies import reworded
from tobaccostream.errors import InputError


def _folder(request: Request) -> Path:
    folder = links.folder(request.path_params["key"])
    if not folder or not (folder / web.RESULT_FILE).is_file():
        raise HTTPException(404, "This run is no longer there.")
    return folder


def _picture(request: Request) -> Response:
    return web.result_file(_folder(request), f"audit/cell-{request.path_params['cell']:04}.jpg")


def _action(name: str) -> Callable[[Request], Awaitable[Response]]:
    def act(request: Request, given: dict[str, Any]) -> Response:
        from tobaccostream.dashboard.checking import desk

        try:
            return JSONResponse(getattr(desk, name)(_folder(request), given))
        except InputError as error:
            raise InputError(reworded(str(error))) from error
        except OSError as error:
            name_of_file = Path(error.filename or "A file").name
            raise InputError(f"{name_of_file} cannot be used ({error.strerror}). Is it open in Excel?") from error

    async def endpoint(request: Request) -> Response:
        try:
            given = dict(await request.json())
        except (ValueError, TypeError) as error:
            raise InputError("That is not a request of this screen.") from error
        return await run_in_threadpool(act, request, given)

    return endpoint


ROUTES = [
    Route("/check/{key}/pictures/{cell:int}", _picture),
    *(
        Route(f"/check/{{key}}/{name}", _action(name), methods=["POST"])
        for name in ("opened", "progress", "answer", "draw", "teach", "stop")
    ),
]
