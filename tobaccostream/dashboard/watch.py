"""Counts under way, as the server knows them. Each is a task, found by its folder's key."""

from pathlib import Path
from typing import Any

from tobaccostream.dashboard import links, tasks
from tobaccostream.dashboard.channel import STATE, Channel
from tobaccostream.errors import InputError
from tobaccostream.options import Options, PathLike

_watches: dict[str, "Watch"] = {}


class Watch:
    def __init__(self, task: tasks.Task) -> None:
        self.task = task
        self.name: str = task.state["name"]
        self.key = links.key(self.folder)

    @property
    def folder(self) -> Path:
        """It may be another at the end, if a file of the first was open in Excel."""
        return Path(self.task.result or self.task.state["folder"])

    @property
    def running(self) -> bool:
        return self.task.running

    @property
    def error(self) -> str | None:
        return self.task.error

    def stop(self) -> None:
        self.task.stop()


def start(sources: list[PathLike], options: Options) -> Watch:
    """Start a count, or raise InputError. If the same count is running, return that and start nothing."""
    same = ("count", list(map(str, sources)), options)
    task = tasks.start(_count, sources, options, name="a count", same=same)
    task.wait(STATE)
    if task.state is None:
        raise InputError(task.error)
    task.name = f"the count of {task.state['name']}"
    watch = Watch(task)
    _watches[watch.key] = watch
    return watch


def find(key: str | None) -> Watch | None:
    return _watches.get(key or "")


def under_way() -> list[Watch]:
    return [watch for watch in list(_watches.values()) if watch.running]


def _count(channel: Channel, *arguments: Any) -> Path:
    """Only the count's own process loads the counting."""
    from tobaccostream.dashboard import count_task

    return count_task.run(channel, *arguments)
