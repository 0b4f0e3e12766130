"""Decide a batch's surveys: which files each has, which it lacks, and where its result lies."""

import hashlib
import itertools
import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np
import shapely

from tobaccostream.agronomy.boundary import Plot
from tobaccostream.detection import catalogue
from tobaccostream.geometry.neighbours import components
from tobaccostream.options import Options
from tobaccostream.pipeline import batch_inputs
from tobaccostream.pipeline.batch_inputs import Inputs
from tobaccostream.sources import grouping, telemetry
from tobaccostream.sources.finding import Recording, Unread, track
from tobaccostream.sources.grouping import Found, users_folder
from tobaccostream.sources.rasters.raster import Raster, placing_files
from tobaccostream.sources.video import Video
from tobaccostream.support.storage import unused_folder

EARLIER = "earlier"  # the folder that takes a result once its files have changed
IN_SIGHT_DEG = 0.002  # about 200 m: a change to a plot further from the track leaves a result as it is
DECIDING = ("height", "row_spacing", "plant_spacing", "video", "mosaic")  # options that change a result's files
LONGEST_NAME = 60  # letters of a result's name that come from the user's, which keeps Windows' paths short enough


@dataclass(frozen=True)
class Task:
    title: str
    owner: str  # the user's folder, or folders, that it came from
    flown: datetime | None
    place: tuple[float, float] | None  # latitude, longitude
    paths: tuple[Path, ...]
    lacking: tuple[Unread, ...]
    inputs: Inputs
    options: Options
    folder: Path

    @property
    def done(self) -> bool:
        return (self.folder / "summary.json").exists()


def plan(root: Path, found: Found, plots: Sequence[Plot], options: Options, out: Path) -> list[Task]:
    """Return a task for each survey. Results in `out` that no longer hold are moved aside, and never deleted."""
    outlines = shapely.STRtree([plot.shape for plot in plots])
    surveys = _surveys(found, outlines)
    model = batch_inputs.digest(catalogue.locate(options.model))
    tasks = []
    for survey, lacking in zip(surveys, _lacking(surveys, found)):
        flown, degrees = found.flown(survey), np.concatenate([track(each) for each in survey])
        near = [plots[number] for number in sorted(_plots_under(survey, outlines, IN_SIGHT_DEG))]
        own = options if len(degrees) else replace(options, boundary=None)
        own = replace(own, video=False, mosaic=False) if isinstance(survey[0], Raster) else own
        settings = {"model": model, "plots": _digest(near) if own.boundary else None}
        settings |= {name: value for name in DECIDING if (value := getattr(own, name))}
        owners = dict.fromkeys(users_folder(each.name) for each in survey)
        tasks.append(
            Task(
                title=found.describe(survey),
                owner=", ".join(each.as_posix() for each in owners if each.parts),
                flown=flown,
                place=tuple(np.median(degrees, 0).round(6).tolist()) if len(degrees) else None,
                paths=tuple(each.path.resolve() for each in survey),
                lacking=tuple(lacking),
                inputs=Inputs(root.resolve(), _files([*survey, *lacking]), settings),
                options=own,
                folder=out.resolve() / _name(list(owners), flown, survey[0]),
            )
        )
    return _given_folders(tasks, out.resolve())


def apart(found: Found) -> list[tuple[list[Recording], list[Unread]]]:
    """Return the surveys of a batch that has no boundary, each with the files of it that cannot be read."""
    surveys = _surveys(found, shapely.STRtree([]))
    return list(zip(surveys, _lacking(surveys, found)))


def _surveys(found: Found, outlines: shapely.STRtree) -> list[list[Recording]]:
    return [part for visit in found.surveys for part in _kept_apart(visit, found, outlines)]


def _kept_apart(visit: list[Recording], found: Found, outlines: shapely.STRtree) -> list[list[Recording]]:
    """Split what was flown at one time and place by the user's folders, and rasters by their exports, but for parts
    that lie over the same plot."""
    by_owner = defaultdict(list)
    for each in visit:
        by_owner[users_folder(each.name), each.grid if isinstance(each, Raster) else None].append(each)
    if len(by_owner) == 1:
        return [visit]
    parts = [part for own in by_owner.values() for part in grouping.surveys(own, found.starts)]
    under = [_plots_under(part, outlines) for part in parts]
    pairs = [(a, b) for a, b in itertools.combinations(range(len(parts)), 2) if under[a] & under[b]]
    joined = components(len(parts), *np.array([(0, 0), *pairs]).T).tolist()
    number_of = {each.path: number for number, part in zip(joined, parts) for each in part}
    return [[each for each in visit if number_of[each.path] == number] for number in dict.fromkeys(joined)]


def _plots_under(survey: list[Recording], outlines: shapely.STRtree, within_deg: float = 0) -> set[int]:
    places = np.unique(np.concatenate([track(each) for each in survey]).round(5), axis=0)  # one a metre
    return set(outlines.query(shapely.points(places[:, ::-1]), "dwithin", within_deg)[1].tolist())


def _lacking(surveys: list[list[Recording]], found: Found) -> list[list[Unread]]:
    """Return for each survey the unreadable files of its folder that belong to it, or may."""
    survey_of = {each.path: number for number, survey in enumerate(surveys) for each in survey}
    lacking: list[list[Unread]] = [[] for _ in surveys]
    for owner in dict.fromkeys(users_folder(each.name) for each in found.unread):
        files: list[Recording | Unread] = [*itertools.chain(*surveys), *found.unread]
        files = [each for each in files if users_folder(each.name) == owner]
        in_folder = {survey_of[each.path] for each in files if each.path in survey_of}
        for group in grouping.groups(files, found.starts):
            members = [files[number] for number in group]
            for unread in (each for each in members if isinstance(each, Unread)):
                if len(track(unread)) or found.starts[unread.path]:
                    concerned = {survey_of[each.path] for each in members if each.path in survey_of}
                elif len(in_folder) == 1:
                    concerned = in_folder
                else:
                    concerned = {survey_of[each.path] for each in _numbered_beside(unread, files)}
                for number in concerned:
                    lacking[number].append(unread)
    return lacking


def _numbered_beside(unread: Unread, files: list[Recording | Unread]) -> list[Recording]:
    """Return the readable files before and after it in its series, such as DJI_0001 and DJI_0003."""

    def series(path: Path) -> str:
        return re.sub(r"\d+", "0", path.stem.casefold())

    def order(file: Recording | Unread) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", file.name)]

    alike = [each for each in files if not isinstance(each, Unread) and series(each.path) == series(unread.path)]
    alike.sort(key=order)
    later = sum(order(each) < order(unread) for each in alike)
    return alike[max(later - 1, 0) : later + 1]


def _files(files: list[Recording | Unread]) -> dict[str, Path]:
    named = {each.name: each.path.resolve() for each in files}
    for each in files:
        if isinstance(each, Video) and (sidecar := telemetry.beside(each.path)):
            named[f"{each.name}: telemetry"] = sidecar.resolve()
        if isinstance(each, Raster):
            own = (*each.members, *placing_files(each.path), *filter(Path.exists, [each.path.with_suffix(".prj")]))
            named |= {f"{each.name}: {number}, {path.name}": path.resolve() for number, path in enumerate(own)}
    return named


def _digest(plots: list[Plot]) -> str:
    stated = json.dumps([(plot.name, plot.shape.wkt, plot.attributes) for plot in plots])
    return hashlib.sha256(stated.encode()).hexdigest()


def _name(owners: list[Path], flown: datetime | None, first: Recording) -> str:
    """Such as `Li Wei_2026-06-12_DJI_0001`."""
    owner = "+".join("_".join(each.parts) for each in owners if each.parts)[:LONGEST_NAME]
    parts = owner, f"{flown:%Y-%m-%d}" if flown else "", first.path.stem[:LONGEST_NAME]
    return "_".join(filter(None, parts)).rstrip(". ")


def _given_folders(tasks: list[Task], out: Path) -> list[Task]:
    """Give each task the result that still holds for it, or else a name that is free."""
    records = batch_inputs.records(out)
    holding = [next((each for each, record in records.items() if task.inputs.match(record)), None) for task in tasks]
    for folder, record in records.items():
        if folder not in holding and any(task.inputs.supersede(record) for task in tasks):
            (out / EARLIER).mkdir(exist_ok=True)
            folder.rename(unused_folder(out / EARLIER / folder.name))
    taken = {EARLIER, *(each.name.casefold() for each in out.iterdir())}
    given = []
    for task, held in zip(tasks, holding):
        names = (f"{task.folder.name}-{number}" if number > 1 else task.folder.name for number in itertools.count(1))
        folder = held or out / next(name for name in names if name.casefold() not in taken)
        taken.add(folder.name.casefold())
        given.append(replace(task, folder=folder))
    return given
