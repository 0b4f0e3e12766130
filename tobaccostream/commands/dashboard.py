import sys
import tomllib
from argparse import Namespace

from streamlit.web import bootstrap

from tobaccostream.support.storage import bundled


def run(arguments: Namespace) -> int:
    home = bundled("launcher") if bundled("launcher").is_dir() else bundled(".streamlit").parent
    config = tomllib.loads((home / ".streamlit" / "config.toml").read_text(encoding="utf-8"))
    flags = {f"{section}_{key}": value for section, table in config.items() for key, value in table.items()}
    if arguments.host != flags["server_address"]:
        flags["server_allowedHosts"] = []
        print("Anyone who can reach this address can count, and so read, this computer's files.", file=sys.stderr)
    flags |= {"server_address": arguments.host, "server_port": arguments.port, "server_headless": arguments.no_browser}
    bootstrap.load_config_options(flags)
    bootstrap.run(str(home / "app.py"), False, [], flags)
    return 0
