"""Live addresses: telling them from paths, and showing them without their secrets."""

import re
import socket
from itertools import takewhile
from urllib.parse import quote, unquote, urlsplit

from tobaccostream.errors import InputError

PORTS = {"rtsp": 554, "rtsps": 322, "rtmp": 1935, "rtmps": 443}
HIDDEN = "***"
_ADDRESS = re.compile(r"\s*\"?([a-z][a-z0-9+]+)://(.*?)\"?\s*", re.IGNORECASE | re.DOTALL)
_NUMERIC_HOST = re.compile(r"(\d+\.\d+\.\d+\.\d+|\[[\da-f:]+]|localhost)(:\d+)?", re.IGNORECASE)
# Cameras put passwords and tokens anywhere in a path, in any form, so only parts that cannot be one are shown.
_USUAL_WORDS = "live|streams?|streaming|channels?|ch|cam|camera|video|media|main|sub|h26[45]|app|drone|dji|feed|[a-z]"
_HARMLESS = re.compile(rf"(?i:({_USUAL_WORDS})?\d{{0,3}}(\.sdp)?)|KEY")  # the last is in the program's own example
# In running text. A `Path` leaves an address one slash, or on Windows a backslash, and a password may hold spaces.
_WITH_LOGIN = re.compile(r"(://|\brt[sm]ps?:[/\\](?!/))(.*@\S*)", re.IGNORECASE)
_QUERY = re.compile(r"(://[^?\s]*\?)\S+")
_LIVE_PATH = re.compile(r"(\brt[sm]ps?:[/\\]+[^/\\;?#\s]+)([/\\;?#]\S*?)([.,:;]?)(?=\s|$)", re.IGNORECASE)


def is_address(text: object) -> bool:
    """One that has lost a slash, as in a `Path`, is an address too: as a missing file, its password would be shown."""
    return bool(re.match(r"\s*\"?([a-z][a-z0-9+]+://|rt[sm]ps?:)", str(text), re.IGNORECASE))


def without_secrets(text: str) -> str:
    """Return text with the user, password and query of any address in it hidden, and a live address's path too."""

    def without_login(found: re.Match[str]) -> str:
        login, place, rest = _split(found[2])
        return f"{found[1]}{f'{HIDDEN}@' * bool(login)}{place}{rest}"

    def without_path(found: re.Match[str]) -> str:
        return found[1] + _shown_path(found[2].replace("\\", "/")) + found[3]

    text = _WITH_LOGIN.sub(without_login, text)
    return _LIVE_PATH.sub(without_path, _QUERY.sub(rf"\1{HIDDEN}", text))


class Address:
    """`shown` is safe to print and store. `full` holds the password, and goes only to FFmpeg."""

    def __init__(self, text: str) -> None:
        parts = _ADDRESS.fullmatch(text)
        self.scheme = parts[1].lower() if parts else ""
        if not parts or self.scheme not in PORTS:
            raise InputError("A live address starts with rtsp:// or rtmp://.")
        login, place, rest = _split(parts[2])
        try:
            named = urlsplit(f"//{place}")
            self.host, self.port = named.hostname or "", named.port or PORTS[self.scheme]
        except ValueError:
            self.host = ""
        if not re.fullmatch(r"[\w.:%-]+", self.host):
            raise InputError(f"The live address needs a host and a port, as in {self.scheme}://192.168.1.20:8554/live.")
        self.path = rest.partition("?")[0]
        user, _, password = (quote(unquote(each), safe="") for each in login.partition(":"))
        self.full = f"{self.scheme}://{f'{user}:{password}@' if login else ''}{place}{rest}"
        # An RTMP address ends in its stream key, which is its password.
        path = self.path.rstrip("/").rpartition("/")[0] if self.scheme.startswith("rtmp") else self.path
        self.shown = f"{self.scheme}://{place}{_shown_path(path)}"


def _split(text: str) -> tuple[str, str, str]:
    """Return the user with the password, the host with the port, and the rest. An @ may be in the first or the last."""
    starts = [0, *(at.end() for at in re.finditer("@", text))]
    for start in starts:
        place = re.split(r"[/\\?#;\"\s]", text[start:])[0]
        rest = text[start + len(place) :]
        has_no_password = not start and ":" not in place
        is_host = _NUMERIC_HOST.fullmatch(place) or has_no_password or "=" in rest.partition("@")[0]
        if start == starts[-1] or (is_host and re.fullmatch(r"(\[.*]|[\w.-]+)(:\d+)?", place)):
            break
    return text[: max(start - 1, 0)], place, rest


def _shown_path(path: str) -> str:
    parts = path.split("/")
    harmless = list(takewhile(_HARMLESS.fullmatch, parts))
    return path if len(harmless) == len(parts) else "/".join([*(harmless or [""]), HIDDEN])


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
