"""Read what a request says of the map."""

import math
from pathlib import Path

from starlette.requests import Request

from tobaccostream.errors import InputError
from tobaccostream.pipeline import editing

FURTHEST = 1e8  # of any place or size, on a map or in a picture


def numbers(request: Request, *names: str) -> list[float]:
    try:
        values = [float(request.query_params[name]) for name in names]
    except (KeyError, ValueError):
        values = [math.nan]
    if not all(abs(value) < FURTHEST for value in values):
        raise InputError(f"The request needs a number for each of {', '.join(names)}.")
    return values


def version_for(folder: Path, request: Request) -> editing.Version:
    """Return the latest version, if it still has the map that the request is about."""
    version = editing.editor(folder).current()
    if request.query_params.get("ground") != str(version.ground):
        raise InputError("The map has just been given another scale.")
    return version
