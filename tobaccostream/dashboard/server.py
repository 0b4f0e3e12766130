"""The one server: Streamlit's pages, and beside them on the same port the routes that pages fetch from."""

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.routing import BaseRoute, Mount, Route
from streamlit import cli_util
from streamlit.web.server import server_util

from tobaccostream.dashboard import count_routes, tasks, web
from tobaccostream.dashboard.checking import routes as checking_routes
from tobaccostream.dashboard.workbench import routes as workbench_routes
from tobaccostream.errors import InputError


def routes() -> list[BaseRoute]:
    """Return every route under /api. Keep their modules light to import, as the server waits for them."""
    return [
        Route("/assets/{name:path}", web.asset),
        *count_routes.ROUTES,
        workbench_routes.ROUTES,
        *checking_routes.ROUTES,
    ]


def parts() -> dict[str, Any]:
    """Return what `st.App` needs besides the pages."""
    hosts = st.get_option("server.allowedHosts") or ["*"]
    return {
        "routes": [Mount(web.ROOT, routes=routes(), middleware=[Middleware(web.OwnPagesOnly)])],
        "middleware": [Middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False)],
        "exception_handlers": {InputError: web.refusal},
        "lifespan": _lifespan,
    }


@asynccontextmanager
async def _lifespan(_app: st.App) -> AsyncIterator[None]:
    address = server_util.get_url(server_util.get_display_address(st.get_option("server.address") or "localhost"))
    print(f"The dashboard is at {address}. Press Ctrl-C to end it.", flush=True)
    if not st.get_option("server.headless"):
        threading.Thread(target=cli_util.open_browser, args=(address,), daemon=True).start()
    tasks.begin()
    yield
    await asyncio.to_thread(tasks.end)
