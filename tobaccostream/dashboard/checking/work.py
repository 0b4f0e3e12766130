"""The screen's long work, which runs in a process of its own: drawing cells, and teaching with a recount."""

import json
import shutil
from contextlib import closing, suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import shapely

from tobaccostream.dashboard.channel import Channel
from tobaccostream.options import Options
from tobaccostream.outputs import audit_sheet
from tobaccostream.pipeline import auditing, editing, restating, revisiting, stored
from tobaccostream.records import Stated, Survey
from tobaccostream.support.storage import replacing, unused_folder

OUTCOME = Path(audit_sheet.FOLDER, "taught.json")


def draw(channel: Channel, folder: Path, footage: str | None, more: bool) -> None:
    channel.report({"doing": "Drawing cells and cutting out their pictures"})
    auditing.audit(folder, footage, more=more, shown=True)


def teach(channel: Channel, folder: Path, footage: str | None) -> None:
    """The model and the new count go in the dashboard's folder, where later counts can choose it."""
    from tobaccostream.training.teaching import lesson, wording

    def report(share: float) -> None:
        channel.report({"doing": "Teaching the model", "share": share})

    channel.report({"doing": "Finding your plants in the other pictures"})
    name = folder.name.removesuffix("-count")
    taught = lesson.teach(folder, unused_folder(Path.cwd() / f"{name}-model"), footage=footage, on_progress=report)
    said = asdict(taught) | {"model": taught.model.name, "taught": wording.taught(taught)}
    if taught.kept_old:
        shutil.rmtree(taught.model)
    else:
        before = stored.reopen(folder)  # only now, as teaching takes in what was typed into the sheet
        recount = unused_folder(Path.cwd() / f"{name}-taught-count")
        after = _recount(channel, before, revisiting.locate(before.run, folder, footage), taught.model, recount)
        said |= {"recount": str(recount), "counts": [_figures(before), _figures(after)]}
    (folder / OUTCOME).parent.mkdir(exist_ok=True)
    with replacing(folder / OUTCOME) as unfinished:
        unfinished.write_text(json.dumps(said), encoding="utf-8")


def outcome(folder: Path) -> dict[str, Any] | None:
    """Return what the last teaching from this result did."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((folder / OUTCOME).read_bytes()))
    return None


def _recount(channel: Channel, before: Survey, footage: Any, model: Path, out: Path) -> Survey:
    from tobaccostream.pipeline.count import Counting
    from tobaccostream.pipeline.job import Job

    with closing(Job(Counting(footage, options_of(before, model)), out).updates()) as updates:
        for update in updates:
            channel.report({"doing": f"Counting again: {update.count:,} plants so far", "share": update.progress})
    assert update.survey
    if not before.run.drawn:
        return update.survey
    editor = editing.editor(out)
    with_plots = editor.change_plots(partial(restating.with_drawn_plots_of, before))
    editor.settle()
    return with_plots.survey


def options_of(before: Survey, model: Path) -> Options:
    """All that was said of the field holds for its new count too. Drawn plots need its map, so they come after."""
    run, evidence = before.run, before.field_map.evidence
    stated = evidence.stated if evidence else Stated()
    row_spacing, plant_spacing = run.contract_m or (stated.row_spacing_m, None)
    plots = [
        {
            "type": "Feature",
            "geometry": shapely.from_wkt(outline).__geo_interface__,
            "properties": run.plot_attributes.get(name) or {"name": name},
        }
        for name, outline in run.plots
        if name not in run.drawn
    ]
    return Options(
        model=model,
        boundary={"type": "FeatureCollection", "features": plots} if plots else None,
        expected=run.expected,
        height=stated.height_m,
        row_spacing=row_spacing,
        plant_spacing=plant_spacing,
    )


def _figures(survey: Survey) -> dict[str, Any]:
    return {"count": survey.count, "reliable": survey.reliable}
