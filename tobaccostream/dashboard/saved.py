"""What each earlier run is, from its summary alone, so that hundreds are listed at once."""

import json
import zipfile
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from tobaccostream.dashboard import links
from tobaccostream.dashboard.tables import Tone
from tobaccostream.outputs import wording
from tobaccostream.records import FORMAT_VERSION

RUNS_KEPT = 5000  # in memory, at under 1 kB each
PLOTS_NAMED = 3
ARCHIVE, SUMMARY = "survey.npz", "summary.json"
NOTHING_SAVED = "This count ended before it saved anything, or is still running outside the dashboard."
NO_ARCHIVE = f"Its {ARCHIVE} is missing or damaged, so it cannot be opened. Count the footage again."


@dataclass(frozen=True)
class Trust:
    word: str
    tone: Tone
    why: str = ""


@dataclass(frozen=True)
class Saved:
    folder: Path
    counted: str  # 2026-06-12 09:30, by the clock of the computer that counted
    trust: Trust
    opens: bool = False
    flown: str = ""
    footage: str = ""
    place: str = ""  # latitude and longitude
    plots: tuple[str, ...] = ()
    count: int | None = None
    stand_percent: float | None = None
    checked: str = ""  # its audit and corrections

    @property
    def name(self) -> str:
        """The folder, as it is found from the dashboard's own."""
        home = Path.cwd().resolve()
        return self.folder.relative_to(home).as_posix() if home in self.folder.parents else str(self.folder)

    @property
    def plot_names(self) -> str:
        more = f" and {len(self.plots) - PLOTS_NAMED} more" if len(self.plots) > PLOTS_NAMED else ""
        return ", ".join(self.plots[:PLOTS_NAMED]) + more


def all_runs() -> list[Saved]:
    """Return every count, the last one first."""
    return newest_first([each for each in links.known() if not links.is_batch(each)])


def newest_first(folders: list[Path]) -> list[Saved]:
    return sorted(map(describe, folders), key=lambda run: (run.counted, run.folder), reverse=True)


def describe(folder: Path) -> Saved:
    return _described(folder, _stamp(folder / SUMMARY), _stamp(folder / ARCHIVE))


def trust_in(summary: dict[str, Any]) -> Trust:
    """Judge a result, or one of its plots."""
    reasons, marked = summary["unreliable_because"], summary.get("unreliable_figures", ["count"])
    if not summary.get("complete", True):
        return Trust("Incomplete", "bad", "It was stopped, or part of the footage could not be read.")
    if not summary["reliable"]:
        more = f" And {len(reasons) - 1} more." if len(reasons) > 1 else ""
        if "count" in marked:
            return Trust("Not reliable", "bad", reasons[0] + more)
        return Trust(f"{' and '.join(marked).capitalize()} not reliable", "doubt", reasons[0] + more)
    if summary.get("format_version") == 1:
        return Trust("Older version", "doubt", "It had fewer checks than a count has now. Count it again to be sure.")
    return Trust("Reliable", "good")


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


@lru_cache(RUNS_KEPT)
def _described(folder: Path, summary_stamp: tuple[int, ...] | None, archive_stamp: tuple[int, ...] | None) -> Saved:
    changed_ns = (summary_stamp or archive_stamp or _stamp(folder) or (0,))[0]
    changed = f"{datetime.fromtimestamp(changed_ns / 1e9):%Y-%m-%d %H:%M}"
    if not summary_stamp and not archive_stamp:
        return Saved(folder, changed, Trust("Nothing saved", "bad", NOTHING_SAVED))
    opens = zipfile.is_zipfile(folder / ARCHIVE)
    why = f"Its {SUMMARY} cannot be read. The run itself may still open." if opens else NO_ARCHIVE
    damaged = Saved(folder, changed, Trust("Damaged", "bad", why), opens)
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        summary = json.loads((folder / SUMMARY).read_bytes())
        if summary["format_version"] > FORMAT_VERSION:
            return Saved(folder, changed, Trust("Newer version", "doubt", "Upgrade tobaccostream to open it."))
        whole = _from_summary(folder, summary, changed)
        return whole if opens else replace(whole, opens=False, trust=damaged.trust)
    return damaged


def _from_summary(folder: Path, summary: dict[str, Any], changed: str) -> Saved:
    """Version 1 stated no dates and no position."""
    flown, counted = ((summary.get(key) or "")[:16].replace("T", " ") for key in ("flown_at", "counted_at"))
    first, *others = summary["sources"]
    checked = [f"audited: {wording.audited(summary['audit'])}"] if summary.get("audit") else []
    checked += [wording.counted(len(summary["corrections"]), "correction")] if summary["corrections"] else []
    stand = summary["stand_percent"]
    return Saved(
        folder,
        counted or changed,
        trust_in(summary),
        opens=True,
        flown=flown,
        footage=f"{first} and {len(others):,} more" if others else str(first),
        place="" if summary.get("lat") is None else wording.degrees(summary["lat"], summary["lon"], 4),
        plots=tuple(str(plot["name"]) for plot in summary["plots"]),
        count=int(summary["count"]),
        stand_percent=None if stand is None else float(stand),
        checked=", ".join(checked).replace(" correction", "\u00a0correction"),
    )
