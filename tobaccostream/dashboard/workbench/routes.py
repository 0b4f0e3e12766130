"""What the result page asks of the server. Each address names its result, so no request can reach another."""

import importlib
from collections.abc import Callable

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route

from tobaccostream.dashboard import links
from tobaccostream.errors import InputError

MOST_BYTES = 200 << 20  # of a request: an uploaded boundary
GONE = "There is no run at this address. If its folder was moved, open it under Earlier runs."


def _route(path: str, module: str, function: str, method: str = "GET") -> Route:
    """The answer comes from `function(folder, request)`, with a POST's body as a third argument. Its module is
    imported only then, as the server starts without it."""

    def answer(request: Request, *body: bytes) -> Response:
        if not (folder := links.folder(request.path_params["key"])):
            raise InputError(GONE)
        respond: Callable[..., Response] = getattr(importlib.import_module(f"{__package__}.{module}"), function)
        return respond(folder, request, *body)

    async def endpoint(request: Request) -> Response:
        body = [await _body(request)] if method == "POST" else []
        return await run_in_threadpool(answer, request, *body)

    return Route(path, endpoint, methods=[method])


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MOST_BYTES:
            raise InputError(f"That is over {MOST_BYTES >> 20} MB, too large for a boundary.")
    return bytes(body)


ROUTES = Mount(
    "/result/{key}",
    routes=[
        _route("/state", "state", "latest"),
        _route("/change", "changes", "make", "POST"),
        _route("/inspect", "inspecting", "describe"),
        _route("/mosaic", "pictures", "mosaic"),
        _route("/detail", "pictures", "detail"),
        _route("/tile", "pictures", "tile"),
        _route("/close-up", "pictures", "close_up"),
        _route("/files/{name:path}", "downloads", "file"),
    ],
)
