"""Run a stage in its own thread, behind a bounded queue."""

import atexit
import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
POLL_S = 0.1  # a wait without a timeout ignores Ctrl-C on Windows


def threaded(items: Iterable[Item], depth: int, name: str, idle: Item | None = None) -> Generator[Item, None, None]:
    """Yield `items`, produced up to `depth` ahead, and `idle` (if given) at once and whenever none comes for a while.

    Errors are raised here, and closing ends the thread.
    """
    ready: queue.Queue[tuple[str, Any]] = queue.Queue(depth)
    closed = threading.Event()

    def put(kind: str, value: Any) -> bool:
        while not closed.is_set():
            with suppress(queue.Full):
                ready.put((kind, value), timeout=POLL_S)
                return True
        return False

    def produce() -> None:
        try:
            if all(put("item", item) for item in items):
                put("end", None)
        except BaseException as error:
            put("error", error)
        finally:
            if isinstance(items, Generator):
                items.close()

    thread = threading.Thread(target=produce, name=f"tobaccostream-{name}", daemon=True)
    thread.start()
    try:
        if idle is not None:
            yield idle
        while True:
            try:
                kind, value = ready.get(timeout=POLL_S)
            except queue.Empty:
                if idle is not None:
                    yield idle
                continue
            if kind == "error":
                raise value
            if kind == "end":
                return
            yield value
    finally:
        closed.set()
        thread.join()


@contextmanager
def closed_at_exit(stages: Generator[Any, None, None]) -> Iterator[None]:
    """End the stages of a program that leaves them unfinished. Python would kill their threads, and C++ then aborts."""

    def close() -> None:
        with suppress(ValueError):  # a daemon thread is still running them
            stages.close()

    atexit.register(close)
    try:
        yield
    finally:
        atexit.unregister(close)


def background(
    name: str, work: Callable[..., None], *arguments: Any, on_error: Callable[[Exception], None]
) -> threading.Thread:
    """Start `work` in a thread that does not keep the program alive, and hand its error to `on_error`."""

    def guarded() -> None:
        try:
            work(*arguments)
        except Exception as error:
            on_error(error)

    thread = threading.Thread(target=guarded, name=f"tobaccostream-{name}", daemon=True)
    thread.start()
    return thread


def mapped(work: Callable[[Item], Result], items: Iterable[Item], workers: int) -> Generator[Result, None, None]:
    """Yield `work(item)` in order, with `workers` items under way at once."""
    with ThreadPoolExecutor(workers, "tobaccostream-worker") as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
