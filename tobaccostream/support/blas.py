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
            _limit.enter_context(threadpool_limits(1, "blas"))
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
