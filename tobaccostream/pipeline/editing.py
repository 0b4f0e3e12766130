"""A stored result, held open so that each change to it is quick. A change is on disk before it is answered."""

import hashlib
import json
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from tobaccostream.agronomy.assessment import describe
from tobaccostream.agronomy.layout import Layout, lay_out
from tobaccostream.errors import InputError
from tobaccostream.outputs import archive, folder
from tobaccostream.pipeline import bare_ground, stored
from tobaccostream.records import FieldMap, Gallery, Run, Survey

KEPT_OPEN = 4  # results; one of 70,000 plants takes about 100 MB
QUIET_S = 2.0  # after a change, before the files follow it: corrections come in bursts
CATCH_UP = "import sys, pathlib; from tobaccostream.pipeline import stored; stored.catch_up(pathlib.Path(sys.argv[1]))"
_opening = threading.Lock()


@dataclass(frozen=True)
class Version:
    """A result as it stood at one moment."""

    survey: Survey
    layout: Layout
    ground: int  # the same for as long as places on the map mean the same
    revision: str  # the same for as long as everything is, also after a restart


class Editor:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock, self._catching_up = threading.RLock(), threading.Lock()
        self._version: Version | None = None
        self._stamp: Any = None
        self._counted: int | None = None
        self._timer: threading.Timer | None = None

    def current(self) -> Version:
        """Return the result as it is on disk now, whoever changed it last."""
        with self._lock:
            stamp = archive.stamp(self.path)
            if self._version is None or stamp != self._stamp:
                self._version, self._stamp = self._read(), stamp
                if folder.is_behind(self.path):
                    self._follow_soon()
            return self._version

    def change(self, amend: Callable[[Survey], Run], check: Callable[[Version], None] | None = None) -> Version:
        """Amend the latest survey's run. Either function may raise InputError, and then nothing is changed."""
        with self._lock, stored.writing(self.path):
            before = self.current()
            after = self._with(before, amend(before.survey))
            if check:
                check(after)
            if after.revision != before.revision:
                folder.note(after.survey, self.path)
                self._version, self._stamp = after, archive.stamp(self.path)
                self._follow_soon()
            return after

    def replace(self, remake: Callable[[Survey], Survey]) -> Version:
        """Put a survey with another map or other pictures in the latest one's place, and write all its files."""
        with self._lock, stored.writing(self.path):
            before = self.current().survey
            if (after := remake(before)) is not before:
                folder.write(after, self.path)
                stored.tell_its_batch(self.path)
            return self.current()

    def change_plots(self, amend: Callable[[Survey], Run], check: Callable[[Version], None] | None = None) -> Version:
        """Do as `change` does, and then look in the footage at any bare ground that is new."""
        version = self.change(amend, check)
        if bare_ground.new_areas(version.survey, version.layout):
            with suppress(InputError):  # the change is made, and such ground is marked
                return self.replace(partial(bare_ground.looked_at, result=self.path))
        return version

    def settle(self) -> None:
        """Return once every file in the folder is up to date. Raise InputError if they cannot be written."""
        self._follow()
        stored.catch_up(self.path)  # nothing is left to do, unless that failed: then this says why

    def _read(self) -> Version:
        ground, counted, run = archive.state(self.path)
        if self._version and self._counted == counted:
            return self._with(self._version, run)
        version, self._counted = _version(*archive.read(self.path), ground), counted
        return version

    def _with(self, before: Version, run: Run) -> Version:
        survey = before.survey
        if archive.run_as_json(run) == archive.run_as_json(survey.run):
            return before
        is_laid_alike = _what_is_laid_out(run) == _what_is_laid_out(survey.run)
        return _version(survey.field_map, run, survey.gallery, before.ground, before.layout if is_laid_alike else None)

    def _follow_soon(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(QUIET_S, self._follow)
        self._timer.daemon = False  # a program that is ending waits for it
        self._timer.start()

    def _follow(self) -> None:
        """Write the files in another process, as seconds of Python in this one would hold up the next correction."""
        with self._catching_up:
            if folder.is_behind(self.path):
                command, checkout = [sys.executable, "-c", CATCH_UP, str(self.path)], Path(__file__).parents[2]
                # In a session of its own, so that Ctrl-C at the dashboard lets it finish.
                subprocess.run(command, cwd=checkout, capture_output=True, check=False, start_new_session=True)


def editor(path: Path) -> Editor:
    """Return this process's editor of a result folder."""
    with _opening:
        return _editor(path.resolve())


_editor = lru_cache(KEPT_OPEN)(Editor)


def _version(field_map: FieldMap, run: Run, gallery: Gallery, ground: int, layout: Layout | None = None) -> Version:
    layout = layout or lay_out(field_map, run)
    survey = describe(layout, run, gallery)
    return Version(survey, layout, ground, _revision(ground, survey))


def _revision(ground: int, survey: Survey) -> str:
    evidence = survey.field_map.evidence
    shown = ground, archive.run_as_json(survey.run), json.dumps(survey.summary), evidence and evidence.stated
    return hashlib.sha256(repr(shown).encode()).hexdigest()[:16]


def _what_is_laid_out(run: Run) -> tuple[Any, ...]:
    """Return all of a run that its layout depends on, alike whether or not it has been through JSON."""
    return [tuple(plot) for plot in run.plots], run.drawn, tuple(run.contract_m or ()), run.lookalikes
