"""Live addresses: telling them from paths, and showing them without their secrets."""

import re
import socket
from urllib.parse import quote, unquote, urlsplit

from tobaccostream.errors import InputError

PORTS = {"rtsp": 554, "rtsps": 322, "rtmp": 1935, "rtmps": 443}
_ADDRESS = re.compile(r"\s*\"?([a-z][a-z0-9+]+)://(?:(.*)@)?([^/?#\"\s]*)([^\"]*?)\"?\s*", re.IGNORECASE | re.DOTALL)


def is_address(text: object) -> bool:
    """One that has lost a slash, as in a `Path`, is an address too: as a missing file, its password would be shown."""
    return bool(re.match(r"\s*\"?([a-z][a-z0-9+]+://|rt[sm]ps?:)", str(text), re.IGNORECASE))


def without_secrets(text: str) -> str:
    """Return text with the user, password and query of any address in it hidden."""
    return re.sub(r"(://[^?\s]*\?)\S+", r"\1***", re.sub(r"://.*@", "://***@", text))


class Address:
    """`shown` is safe to print and store. `full` holds the password, and goes only to FFmpeg."""

    def __init__(self, text: str) -> None:
        parts = _ADDRESS.fullmatch(text)
        self.scheme = parts[1].lower() if parts else ""
        if not parts or self.scheme not in PORTS:
            raise InputError("A live address starts with rtsp:// or rtmp://.")
        try:
            place = urlsplit(f"//{parts[3]}")
            self.host, self.port = place.hostname or "", place.port or PORTS[self.scheme]
        except ValueError:
            self.host = ""
        if not self.host:
            raise InputError(f"The live address needs a host and a port, as in {self.scheme}://192.168.1.20:8554/live.")
        self.path = parts[4].partition("?")[0]
        user, _, password = (quote(unquote(each), safe="") for each in (parts[2] or "").partition(":"))
        self.full = f"{self.scheme}://{f'{user}:{password}@' if parts[2] else ''}{parts[3]}{parts[4]}"
        # An RTMP address ends in its stream key, which is its password.
        path = self.path.rstrip("/").rpartition("/")[0] if self.scheme.startswith("rtmp") else self.path
        self.shown = f"{self.scheme}://{parts[3]}{path}"


def own_hosts() -> list[str]:
    """Return this computer's IPv4 addresses on its networks, read from its adapters without any traffic."""
    import psutil

    adapters = psutil.net_if_addrs().values()
    found = [each.address for adapter in adapters for each in adapter if each.family == socket.AF_INET]
    return [host for host in found if not host.startswith(("127.", "169.254."))]


def to_type(address: Address) -> list[str]:
    """Return the addresses to type into the drone's app. DJI Fly needs the port spelt out."""
    hosts = own_hosts() if address.host == "0.0.0.0" else [address.host]
    return [f"rtmp://{host}:{address.port}{address.path}" for host in hosts or ["127.0.0.1"]]
