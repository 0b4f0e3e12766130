"""Keep work going when nobody reads its messages any more."""

import errno
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

READER_GONE = (errno.EPIPE, errno.EIO, errno.EINVAL)  # a closed pipe, a closed terminal, and Windows' closed pipe


class _Unread:
    """A text stream that writes to nowhere once its reader has gone. `any_error` also forgives a full disk."""

    def __init__(self, stream: Any, any_error: bool) -> None:
        self._stream = stream or io.StringIO()  # there is none if it was closed at the start
        self._any_error = any_error
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a console's code page may lack a file name's letters

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, call: Callable[..., object], *arguments: str) -> None:
        try:
            call(*arguments)
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())  # so that it does not fail again at exit
            if not self._any_error and error.errno not in READER_GONE:
                raise


@contextmanager
def forgiving_output() -> Iterator[None]:
    with redirect_stdout(_Unread(sys.stdout, any_error=False)), redirect_stderr(_Unread(sys.stderr, any_error=True)):
        yield
