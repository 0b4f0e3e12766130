"""The receiving side of an RTMP push.

FFmpeg's own listener will not do: it accepts any stream key, reports a goodbye and a broken link with one error, and
never finds a picture that starts after the sound.
"""

import math
import os
import socket
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

CHUNK_SIZE, ABORT, ACKNOWLEDGE, CONTROL, WINDOW, BANDWIDTH = 1, 2, 3, 4, 5, 6
AUDIO, VIDEO, COMMAND_3, COMMAND, AGGREGATE = 8, 9, 17, 20, 22
PING, PONG = b"\0\6", b"\0\7"
GOODBYES = (b"FCUnpublish", b"deleteStream", b"closeStream")
HANDSHAKE_BYTES, TAG_HEADER_BYTES = 1536, 11
REPLY_BYTES, WINDOW_BYTES = 4096, 2_500_000  # each reply fits one chunk; the window is the one that servers use
GREETING_BYTES = 65_536  # allowed before the key is shown
FLV_HEADER = b"FLV\1\1\0\0\0\x09\0\0\0\0"  # of a file that holds only video


class Message(NamedTuple):
    kind: int
    stamp_ms: int
    body: bytes


@dataclass
class _Channel:
    """What a chunk leaves out is as in its channel's last."""

    kind: int = 0
    length: int = 0
    stamp_ms: int = 0
    step_ms: int = 0
    extended: bool = False
    body: bytearray = field(default_factory=bytearray)


def messages(read: Callable[[int], bytes]) -> Iterator[Message]:
    """Join chunks into messages, until `read` raises."""
    chunk_size = 128
    channels: dict[int, _Channel] = defaultdict(_Channel)
    while True:
        form, number = divmod(read(1)[0], 64)
        if number < 2:
            number = 64 + int.from_bytes(read(number + 1), "little")
        channel = channels[number]
        if form < 3:
            header = read((11, 7, 3)[form])
            channel.step_ms, channel.extended = int.from_bytes(header[:3]), header[:3] == b"\xff\xff\xff"
            if form < 2:
                channel.length, channel.kind, channel.body = int.from_bytes(header[3:6]), header[6], bytearray()
        if channel.extended:
            extension = int.from_bytes(read(4))
            channel.step_ms = extension if form < 3 else channel.step_ms
        if not channel.body:
            channel.stamp_ms = (channel.step_ms + (channel.stamp_ms if form else 0)) % 2**32
        channel.body += read(min(chunk_size, channel.length - len(channel.body)))
        if len(channel.body) < channel.length:
            continue
        message, channel.body = Message(channel.kind, channel.stamp_ms, bytes(channel.body)), bytearray()
        if message.kind == CHUNK_SIZE:
            chunk_size = max(int.from_bytes(message.body[:4]), 1)
        elif message.kind == ABORT:
            channels[int.from_bytes(message.body[:4])].body.clear()
        elif message.kind == AGGREGATE:
            yield from _members(message)
        else:
            yield message


def _members(aggregate: Message) -> Iterator[Message]:
    """An aggregate holds FLV tags, whose stamps count from the first's."""
    at, first_ms = 0, int.from_bytes(aggregate.body[4:7])
    while len(header := aggregate.body[at : at + TAG_HEADER_BYTES]) == TAG_HEADER_BYTES:
        start, length = at + TAG_HEADER_BYTES, int.from_bytes(header[1:4])
        stamp_ms = (aggregate.stamp_ms + int.from_bytes(header[4:7]) - first_ms) % 2**32
        yield Message(header[0], stamp_ms, aggregate.body[start : start + length])
        at = start + length + 4


def _flv_tag(message: Message) -> bytes:
    stamp, length = message.stamp_ms.to_bytes(4), len(message.body)
    header = bytes([message.kind]) + length.to_bytes(3) + stamp[1:] + stamp[:1] + bytes(3)
    return header + message.body + (TAG_HEADER_BYTES + length).to_bytes(4)


def _encoded(value: Any) -> bytes:
    """Write a value in AMF0. Bytes are taken to be written already."""
    if isinstance(value, dict):
        return b"\3" + b"".join(_encoded(key)[1:] + _encoded(each) for key, each in value.items()) + b"\0\0\x09"
    if isinstance(value, str):
        return b"\2" + len(value).to_bytes(2) + value.encode()
    if isinstance(value, int):
        return b"\0" + struct.pack(">d", value)
    return b"\5" if value is None else bytes(value)


def _leading_text(data: bytes) -> tuple[bytes, bytes]:
    """Return the AMF0 string that `data` starts with, and what follows it."""
    end = 3 + int.from_bytes(data[1:3])
    return (data[3:end], data[end:]) if data[:1] == b"\2" else (b"", b"")


def _command(message: Message) -> tuple[bytes, bytes, bytes]:
    """Return a command's name, its transaction number as written, and its arguments. Other messages have none."""
    name, rest = _leading_text(message.body.removeprefix(b"\0") if message.kind in (COMMAND, COMMAND_3) else b"")
    return name, rest[:9], rest[9:]


class Publisher:
    """A caller. `greet` returns its stream key; after `accept`, it can be read as an FLV file of its video."""

    def __init__(self, connection: socket.socket) -> None:
        self.said_goodbye = False
        self._connection, self._incoming = connection, connection.makefile("rb", 65_536)
        self._taken, self._acknowledged, self._window, self._accepted = 0, 0, math.inf, False
        self._messages = self._answered(messages(self._take))
        self._unread = FLV_HEADER

    def greet(self) -> bytes:
        """Raise OSError if the caller does not come to publish."""
        theirs = self._take(1 + HANDSHAKE_BYTES)[1:]
        self._connection.sendall(b"\3" + bytes(8) + os.urandom(HANDSHAKE_BYTES - 8) + theirs)
        self._take(HANDSHAKE_BYTES)
        while True:
            name, transaction, arguments = _command(next(self._messages))
            if name == b"publish":
                return _leading_text(arguments[1:])[0].partition(b"?")[0]  # the key follows a null
            if name == b"connect":
                self._welcome(transaction)
            elif name == b"FCPublish":
                self._reply("onFCPublish", 0, None, {"code": "NetStream.Publish.Start"})
            elif name == b"createStream":
                self._reply("_result", transaction, None, 1)
            elif name:
                self._reply("_result", transaction, None)

    def accept(self) -> None:
        self._accepted = True
        self._send(CONTROL, struct.pack(">HI", 0, 1))  # stream 1 begins
        self._status("status", "NetStream.Publish.Start", "Publishing.")

    def refuse(self) -> None:
        self._status("error", "NetStream.Publish.BadName", "The stream key is wrong.")

    def read(self, count: int) -> bytes:
        """Wait for the next picture, for however long. Return nothing once the link has ended."""
        with suppress(OSError, StopIteration):
            while not self._unread and not self.said_goodbye:
                message = next(self._messages)
                self.said_goodbye = _command(message)[0] in GOODBYES
                if message.kind == VIDEO and message.body:
                    self._unread = _flv_tag(message)
        data, self._unread = self._unread[:count], self._unread[count:]
        return data

    def hang_up(self) -> None:
        """End the link, from any thread."""
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._incoming.close()
        self._connection.close()

    def _take(self, count: int) -> bytes:
        self._taken += count
        if self._taken > GREETING_BYTES and not self._accepted:
            raise ConnectionError("no key was shown")
        if len(data := self._incoming.read(count)) < count:
            raise ConnectionError("the caller hung up")
        return data

    def _answered(self, incoming: Iterator[Message]) -> Iterator[Message]:
        """Pass messages on, and give receipts to a sender that asks for them.

        No other gets any: one that has closed would answer with a reset, and drop the pictures still on their way.
        """
        for message in incoming:
            if message.kind == WINDOW:
                self._window = int.from_bytes(message.body[:4])
            elif message.kind == CONTROL and message.body.startswith(PING):
                self._send(CONTROL, PONG + message.body[2:6])
            if self._taken - self._acknowledged >= self._window:
                self._acknowledged = self._taken
                self._send(ACKNOWLEDGE, (self._taken % 2**32).to_bytes(4))
            yield message

    def _welcome(self, transaction: bytes) -> None:
        self._send(WINDOW, WINDOW_BYTES.to_bytes(4))
        self._send(BANDWIDTH, WINDOW_BYTES.to_bytes(4) + b"\2")
        self._send(CHUNK_SIZE, REPLY_BYTES.to_bytes(4))
        server = {"fmsVer": "FMS/3,0,1,123", "capabilities": 31}
        status = {"level": "status", "code": "NetConnection.Connect.Success", "description": "Connected."}
        self._reply("_result", transaction, server, status | {"objectEncoding": 0})

    def _status(self, level: str, code: str, description: str) -> None:
        self._reply("onStatus", 0, None, {"level": level, "code": code, "description": description}, stream=1)

    def _reply(self, *values: Any, stream: int = 0) -> None:
        self._send(COMMAND, b"".join(map(_encoded, values)), stream)

    def _send(self, kind: int, body: bytes, stream: int = 0) -> None:
        channel = 3 if kind == COMMAND else 2
        header = bytes([channel, 0, 0, 0]) + len(body).to_bytes(3) + bytes([kind]) + stream.to_bytes(4, "little")
        with suppress(OSError):  # the sender may be gone while its pictures are still to be read
            self._connection.sendall(header + body)
