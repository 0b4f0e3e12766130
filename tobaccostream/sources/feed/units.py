"""Put H.264 and HEVC packets in one form that any decoder can join: start codes, no empty units, parameter sets."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

START = b"\0\0\0\1"
SLICES, IDR, SPS = (1, 5), 5, 7  # of H.264
HIGH_PROFILES = {44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244}


@dataclass(frozen=True)
class _Syntax:
    shift: int  # with `mask`, finds a unit's kind in its first byte
    mask: int
    parameter_sets: tuple[int, ...]
    delimiter: int
    length_at: int  # the byte of an MP4-style header that says how long the units' lengths are

    def kind(self, unit: bytes) -> int:
        return unit[0] >> self.shift & self.mask


SYNTAXES = {"h264": _Syntax(0, 31, (SPS, 8), 9, 4), "hevc": _Syntax(1, 63, (32, 33, 34), 35, 21)}


def split(data: bytes, length_bytes: int | None) -> list[bytes]:
    """Return the units that are not empty. They follow their lengths, or else start codes."""
    units, at = [], 0
    while length_bytes and at < len(data):
        start = at + length_bytes
        at = start + int.from_bytes(data[at:start])
        units.append(data[start:at])
    if not length_bytes or (at != len(data) and data.startswith(START)):
        units = data.split(START[1:])[1:]
    return [trimmed for unit in units if (trimmed := unit.rstrip(b"\0"))]


def _listed(codec: str, header: bytes) -> Iterator[bytes]:
    """Yield the units of an MP4-style header, in which they stand in counted groups."""
    groups, at = (2, 5) if codec == "h264" else (int.from_bytes(header[22:23]), 23)
    for _ in range(groups):
        if codec == "h264":
            count, at = int.from_bytes(header[at : at + 1]) & 31, at + 1
        else:
            count, at = int.from_bytes(header[at + 1 : at + 3]), at + 3
        for _ in range(min(count, len(header) - at)):
            start = at + 2
            at = start + int.from_bytes(header[at:start])
            yield header[start:at]


class Units:
    """Follows one stream. Packets of other codecs pass unchanged."""

    def __init__(self, codec: str, header: bytes) -> None:
        self.codec, self.header = codec, b""  # what a decoder needs to start
        self.follows: bool | None = None  # whether what the newest packet builds on came; None if there is no telling
        self._syntax = SYNTAXES.get(codec)
        self._length_bytes: int | None = None
        self._sets: dict[int, list[bytes]] = {}
        self._sets_owed, self._number_bits = True, 0
        self._next_number: int | None = None
        self.announce(header)

    def announce(self, header: bytes) -> None:
        """Take the parameter sets that a sender gives apart from its pictures."""
        if syntax := self._syntax:
            listed = header[:1] == b"\1" and len(header) > syntax.length_at
            self._length_bytes = (header[syntax.length_at] & 3) + 1 if listed else None
            self._learn(syntax, list(filter(None, _listed(self.codec, header))) if listed else split(header, None))
            self._sets_owed = True
        else:
            self.header = header

    def mended(self, data: bytes, is_key: bool) -> bytes:
        """Return the packet. The first and each key frame carry the parameter sets, which RTSP and RTMP leave out."""
        if not (syntax := self._syntax):
            return data
        units = [unit for unit in split(data, self._length_bytes) if syntax.kind(unit) != syntax.delimiter]
        if not units:
            return b""
        has_sets = self._learn(syntax, units)
        if self.codec == "h264":
            self._number(next((unit for unit in units if syntax.kind(unit) in SLICES), None))
        header = self.header if (is_key or self._sets_owed) and not has_sets else b""
        self._sets_owed = False
        return header + START + START.join(units)

    def _learn(self, syntax: _Syntax, units: list[bytes]) -> bool:
        """Keep the parameter sets among the units, and return whether every kind was there."""
        found = {kind: [unit for unit in units if syntax.kind(unit) == kind] for kind in syntax.parameter_sets}
        if any(found.values()):
            self._sets = {kind: sets or self._sets.get(kind, []) for kind, sets in found.items()}
            self.header = b"".join(START + unit for sets in self._sets.values() for unit in sets)
            if found.get(SPS):
                self._number_bits = _frame_number_bits(found[SPS][0])
        return all(found.values())

    def _number(self, first_slice: bytes | None) -> None:
        """H.264 numbers its reference pictures, so a sender that skipped some before encoding them can be told."""
        expected, self.follows = self._next_number, None
        if first_slice and self._number_bits:
            with suppress(ValueError):
                bits = _Bits(first_slice[1:24])
                bits.skip_codes(3)  # the first macroblock, the slice's type and its parameter set
                number, is_reference = bits.take(self._number_bits), first_slice[0] >> 5 > 0
                self.follows = number == expected or first_slice[0] & 31 == IDR
                self._next_number = (number + is_reference) % 2**self._number_bits


class _Bits:
    """Reads a unit's fields. Raises ValueError past its end."""

    def __init__(self, data: bytes) -> None:
        self._rest = "".join(f"{byte:08b}" for byte in data.replace(b"\0\0\3", b"\0\0"))

    def take(self, count: int) -> int:
        taken, self._rest = self._rest[:count], self._rest[count:]
        return int(taken, 2)

    def code(self) -> int:
        """Read an exponential-Golomb code."""
        return self.take(2 * self._rest.index("1") + 1) - 1

    def skip_codes(self, count: int) -> None:
        for _ in range(count):
            self.code()


def _frame_number_bits(sps: bytes) -> int:
    """Return how wide a slice's frame number is, or 0 for a set that is broken or of an unusual kind."""
    with suppress(ValueError):
        bits = _Bits(sps[1:32])
        profile = bits.take(24) >> 16
        bits.skip_codes(1)
        if profile in HIGH_PROFILES:
            full_chroma = bits.code() == 3
            bits.skip_codes(2)  # bit depths
            if full_chroma or bits.take(2) & 1:  # scaling lists follow
                return 0
        if (width := bits.code() + 4) <= 16:
            return width
    return 0
