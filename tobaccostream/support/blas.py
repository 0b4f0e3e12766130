"""Keep NumPy's linear algebra on one thread in a program that is not ours, and has loaded NumPy with more.

A count's stages already fill the cores, and BLAS's own threads would spin beside them, which costs a third more time.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

_lock = threading.RLock()  # the garbage collector may end an abandoned count in a thread that holds it
_limit = ExitStack()
_users = 0


@contextmanager
def one_thread() -> Iterator[None]:
    """The limit is the whole process's, so of counts that overlap, the first sets it and the last lifts it."""
    global _users
    with _lock:
        _users += 1
        if _users == 1:
            _limit.enter_context(_limited())
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


@contextmanager
def _limited() -> Iterator[None]:
    """Hold the limit in a thread of its own: only the thread that set it can lift it, and a count may end in any."""
    ended = threading.Event()

    def hold() -> None:
        with threadpool_limits(1, "blas"):
            ended.wait()

    holder = threading.Thread(target=hold, name="tobaccostream-blas", daemon=True)
    holder.start()
    try:
        yield
    finally:
        ended.set()
        holder.join()
