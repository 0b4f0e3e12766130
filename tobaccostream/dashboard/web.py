"""What the server's own routes share: who may call them, and which files they may give."""

from pathlib import Path
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from tobaccostream.sources.addresses import without_secrets

ROOT = "/api"
ASSETS = Path(__file__).parent / "assets"
RESULT_FILE = "survey.npz"  # what makes a folder a result
# Windows takes these from its registry, where other programs often leave them wrong.
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".csv": "text/csv"}


class OwnPagesOnly:
    """Refuse what another site's page asks of this server through the user's browser."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        same_site = headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        same_origin = "origin" not in headers or urlsplit(headers["origin"]).netloc == headers.get("host")
        refused = PlainTextResponse("Only the dashboard's own pages may ask for this.", 403)
        await (self.app if same_site and same_origin else refused)(scope, receive, send)


def refusal(_request: Request, error: Exception) -> Response:
    """Answer an InputError with its sentence."""
    return PlainTextResponse(without_secrets(str(error)), 400)


def asset(request: Request) -> Response:
    return _file(ASSETS, request.path_params["name"])


def result_file(folder: Path, name: str, download_as: str | None = None) -> Response:
    """Give a file from within a result folder, and no other."""
    if not (folder / RESULT_FILE).is_file():
        raise HTTPException(404)
    return _file(folder, name, download_as)


def _file(folder: Path, name: str, download_as: str | None = None) -> Response:
    path = (folder / name).resolve() if name.isprintable() else folder
    if not path.is_relative_to(folder.resolve()) or not path.is_file():
        raise HTTPException(404)
    headers = {"Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff"}
    return FileResponse(path, headers=headers, media_type=MEDIA_TYPES.get(path.suffix), filename=download_as)
