"""Long work, each piece in a process of its own, so that no page can slow it and it can bring no page down.

Tasks belong to the server: a reload or a closed tab does not end one, and the server's end stops them all.
"""

import os
import pickle
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from tobaccostream.dashboard.channel import ERROR, GOODBYE, RESULT, STATE, STOP, WATCHED, WATCHED_FOR_S, send

DIED = "Its process ended without a word, as when memory runs out. Close other programs and try again."
_tasks: dict[str, "Task"] = {}
_spare: list[subprocess.Popen[bytes]] = []
_lock, _serving = threading.RLock(), threading.Event()


class Task:
    """`reports` holds the newest value of each topic. Once it is not `running`, it has a `result` or an `error`."""

    def __init__(self, process: subprocess.Popen[bytes], order: bytes, name: str, same: object) -> None:
        self.key, self.name, self.same = secrets.token_urlsafe(12), name, same
        self.running, self.stopping = True, False
        self.reports: dict[str, Any] = {}
        self.heard_at = time.monotonic()
        self.process, self._watched_at = process, 0.0
        self._changed, self._saying = threading.Condition(), threading.Lock()
        self._say(order)
        threading.Thread(target=self._listen, name="tobaccostream-task", daemon=True).start()

    @property
    def state(self) -> Any:
        return self.reports.get(STATE)

    @property
    def result(self) -> Any:
        return self.reports.get(RESULT)

    @property
    def error(self) -> str | None:
        return self.reports.get(ERROR)

    def stop(self, word: str = STOP) -> None:
        self.stopping = True
        self._say(word)

    def watch(self) -> None:
        """Tell the work that someone is looking, for what it makes only then."""
        if time.monotonic() - self._watched_at > WATCHED_FOR_S / 3:
            self._watched_at = time.monotonic()
            self._say(WATCHED)

    def wait(self, topic: str | None = None) -> None:
        """Return when it has ended, or has first reported on that topic."""
        with self._changed:
            self._changed.wait_for(lambda: not self.running or topic in self.reports)

    def _say(self, message: object) -> None:
        assert self.process.stdin
        with self._saying:
            send(self.process.stdin, message)

    def _listen(self) -> None:
        assert self.process.stdout
        try:
            with suppress(EOFError, pickle.UnpicklingError):
                while not {RESULT, ERROR} & self.reports.keys():
                    news = {topic: pickle.loads(value) for topic, value in pickle.load(self.process.stdout).items()}
                    with self._changed:
                        self.reports, self.heard_at = self.reports | news, time.monotonic()
                        self._changed.notify_all()
        finally:
            with self._changed:
                outcome = {RESULT: self.result} if RESULT in self.reports else {ERROR: self.error or DIED}
                self.reports, self.running = {STATE: self.state, **outcome}, False  # any pictures are let go
                self._changed.notify_all()
            _dismiss(self.process)
            _keep_a_spare()


def start(work: Callable[..., Any], *arguments: Any, name: str, same: object = None) -> Task:
    """Run `work(channel, *arguments)`. While a task with an equal `same` runs, return that one and start nothing."""
    order = pickle.dumps((work, arguments, Path.cwd()))
    with _lock:
        if same is not None and (before := latest(same)) and before.running:
            return before
        process = _spare.pop() if _spare and _spare[-1].poll() is None else _new_worker()
        task = Task(process, order, name, same)
        _tasks[task.key] = task
        return task


def find(key: str | None) -> Task | None:
    return _tasks.get(key or "")


def latest(same: object) -> Task | None:
    return next((task for task in reversed(list(_tasks.values())) if task.same == same), None)


def under_way() -> list[Task]:
    return [task for task in list(_tasks.values()) if task.running]


def begin() -> None:
    """From now on keep a process ready, so that a small count does not wait for its libraries."""
    _serving.set()
    _keep_a_spare()


def end() -> None:
    """Stop every task, and return when each has saved what it has."""
    with _lock:
        _serving.clear()
        spare, _spare[:] = _spare[:], []
    ending = under_way()
    for task in ending:
        print(f"Stopping {task.name}, and saving what is done.", file=sys.stderr)
        task.stop(GOODBYE)
    for process in [*spare, *(task.process for task in ending)]:
        _dismiss(process)


def _keep_a_spare() -> None:
    with _lock:
        if _serving.is_set() and not _spare:
            _spare.append(_new_worker())


def _new_worker() -> subprocess.Popen[bytes]:
    """A fresh interpreter on every system. The terminal's Ctrl-C reaches only the server, which then stops it."""
    found_here = os.pathsep.join(map(os.path.abspath, sys.path))
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "tobaccostream.dashboard.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={"OPENBLAS_NUM_THREADS": "1", **os.environ, "PYTHONPATH": found_here},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def _dismiss(process: subprocess.Popen[bytes]) -> None:
    assert process.stdin
    with suppress(OSError):
        process.stdin.close()
    process.wait()
