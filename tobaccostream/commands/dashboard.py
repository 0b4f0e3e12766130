import sys
import tomllib
from argparse import Namespace
from typing import Any

from streamlit.web import bootstrap

from tobaccostream.support.storage import bundled


def run(arguments: Namespace) -> int:
    home = bundled("launcher") if bundled("launcher").is_dir() else bundled(".streamlit").parent
    flags = _flags(tomllib.loads((home / ".streamlit" / "config.toml").read_text(encoding="utf-8")))
    if arguments.host != flags["server_address"]:
        flags["server_allowedHosts"] = []
        print("Anyone who can reach this address can count, and so read, this computer's files.", file=sys.stderr)
    flags |= {"server_address": arguments.host, "server_port": arguments.port, "server_headless": arguments.no_browser}
    bootstrap.load_config_options(flags)
    bootstrap.run_asgi_app(str(home / "app.py"), "app:app", [], flags)
    return 0


def _flags(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Name each setting as Streamlit's command line does: `theme_dark_textColor`."""
    flags: dict[str, Any] = {}
    for key, value in table.items():
        flags |= _flags(value, f"{prefix}{key}_") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flags
