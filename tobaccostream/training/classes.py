"""Which of a dataset's classes are tobacco."""

from collections.abc import Iterable
from typing import Any

from tobaccostream.errors import InputError

ALL = "all"
HINT = "Say which are tobacco with --classes, or merge them with --classes all."


class Classes:
    """The classes that the user picked, by name or number, which are merged. With none picked there must be one."""

    def __init__(self, picked: Iterable[str] | None = None, names: Any = None) -> None:
        """`names` is a dataset YAML's list or table of them."""
        self.picked = {_plain(each) for each in picked or ()}
        numbered = names.items() if isinstance(names, dict) else enumerate(names if isinstance(names, list) else ())
        self._names = {_plain(number): _plain(name) for number, name in numbered}
        self._met = {*self._names, *self._names.values()}

    def keeps(self, label: object) -> bool:
        aliases = {_plain(label), self._names.get(_plain(label), _plain(label))}
        self._met |= aliases
        return not self.picked or bool(self.picked & {ALL, *aliases})

    def require_all_met(self) -> None:
        """A misspelt class would otherwise be taught as bare ground."""
        if unknown := self.picked - self._met - {ALL}:
            raise InputError(f"The labels have no class {min(unknown)!r}. They have {', '.join(sorted(self._met))}.")


def _plain(label: object) -> str:
    return str(label).strip().casefold()
