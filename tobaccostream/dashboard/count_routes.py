"""What the running count's page fetches. Each answer is what the count last reported, and costs it nothing."""

import asyncio
import time

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tobaccostream.dashboard import tasks, watch
from tobaccostream.dashboard.channel import MAP, PICTURE

LONGEST_WAIT_S = 1  # the server's end waits for every answer
CHECK_EVERY_S = 0.01
MEDIA_TYPES = {PICTURE: "image/jpeg", MAP: "application/json"}
NOTHING = ("", b"")  # a number and a body
FRESH = {"Cache-Control": "no-store"}


def state(request: Request) -> Response:
    task = _task(request)
    task.watch()
    standing = {
        "running": task.running,
        "stopping": task.stopping,
        "silent_s": time.monotonic() - task.heard_at,
        "map": str(task.reports.get(MAP, NOTHING)[0]),
    }
    return JSONResponse(task.state | standing, headers=FRESH)


def stop(request: Request) -> Response:
    _task(request).stop()
    return Response(status_code=204)


async def newest(request: Request) -> Response:
    """Give the picture or the map, waiting a moment for one other than the number in `after`."""
    task, topic = _task(request), request.path_params["topic"]
    if topic not in MEDIA_TYPES:
        raise HTTPException(404)
    deadline = time.monotonic() + LONGEST_WAIT_S
    while time.monotonic() < deadline:
        number, body = task.reports.get(topic, NOTHING)
        if body and str(number) != request.query_params.get("after"):
            return Response(body, 200, FRESH | {"X-Number": str(number)}, MEDIA_TYPES[topic])
        await asyncio.sleep(CHECK_EVERY_S)
    return Response(status_code=204, headers=FRESH)


def _task(request: Request) -> tasks.Task:
    if not (current := watch.find(request.path_params["key"])):
        raise HTTPException(404)
    return current.task


ROUTES = [
    Route("/counts/{key}", state),
    Route("/counts/{key}/stop", stop, methods=["POST"]),
    Route("/counts/{key}/{topic}", newest),
]
