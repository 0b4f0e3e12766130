"""What is said of the field after its count gives the figures that it would have given at the count."""

import csv
import json
import shutil
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
import shapely

import tobaccostream
from tests.agronomy.plantings import block, map_of, outline, surveyed
from tests.agronomy.test_cover import PLACE, PLOT, XY, photographed, pictures_of
from tests.conftest import SAMPLE, summary_in
from tobaccostream import geometry
from tobaccostream.agronomy import assessment, boundary, corrections
from tobaccostream.dashboard.workbench import changes
from tobaccostream.errors import InputError
from tobaccostream.options import Options
from tobaccostream.outputs import archive, folder
from tobaccostream.pipeline import batch_tables, editing, restating, seeking, stored
from tobaccostream.records import Gallery, Run

STORED = Path(__file__).parents[1] / "stored"
SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


@pytest.fixture(autouse=True)
def files_follow_only_when_asked(monkeypatch):
    monkeypatch.setattr(editing.Editor, "_follow_soon", lambda _: None)


def editor_of(survey, name="run"):
    (path := Path(name).resolve()).mkdir(parents=True)
    folder.write(survey, path)
    return editing.Editor(path)


def ask(editor, action, **asked):
    return changes._made(editor, action, asked | {"action": action, "ground": editor.current().ground})[0].survey


def upload(editor, wkt, **attributes):
    given = boundary.of_geometry(
        {"type": "Feature", "geometry": shapely.from_wkt(wkt).__geo_interface__, "properties": attributes}
    )
    amend = lambda survey: restating.with_plots(survey, given)  # noqa: E731
    return changes._with_plots(editor, amend, {given.plots[0].shape.wkt})[0].survey


def counts(survey):
    return {plot["name"]: plot["count"] for plot in survey.summary["plots"]}


@pytest.mark.parametrize("standing", [PLACE >= 0, PLACE < 26], ids=["missed", "dead"])
def test_an_end_of_a_later_boundary_is_a_loss_only_if_the_footage_shows_it_bare(standing, monkeypatch):
    def footage(field_map, *_):
        pictures = list(pictures_of(field_map, XY[standing]))
        return type("Footage", (), {"of": staticmethod(lambda look, halvings: pictures[look])})

    monkeypatch.setattr(seeking, "Pictures", footage)
    at_the_count = photographed(standing, PLACE < 26, PLOT).summary
    editor = editor_of(photographed(standing, PLACE < 26))
    later = upload(editor, PLOT[0][1], name="plot").summary
    for figure in ("bare_places", "green_places", "stand_percent", "unreliable_because"):
        assert later[figure] == at_the_count[figure]
    assert later == summary_in(editor.path) == stored.reopen(editor.path).summary


def test_without_the_footage_such_a_loss_is_marked_until_the_user_confirms_it():
    editor = editor_of(photographed(PLACE >= 0, PLACE < 26))
    later = upload(editor, PLOT[0][1])
    assert "could not be checked" in later.summary["plots"][0]["unreliable_because"][0]
    assert ask(editor, "loss", xy=(11, 17)).reliable
    with pytest.raises(InputError, match="a loss already"):
        ask(editor, "loss", xy=(11, 17))


@pytest.mark.parametrize("has_footage", [True, False])
def test_a_remap_looks_at_the_bare_ground_of_a_new_boundary(counted, has_footage):
    survey = counted[0] if has_footage else replace(counted[0], run=replace(counted[0].run, paths=["gone.mp4"]))
    found, west = survey.field_map.plants, survey.plants.xy[:, 0] < np.quantile(survey.plants.xy[:, 0], 0.3)
    blind = replace(survey.run, lookalikes=found.id[np.isin(found.id, survey.plants.id[west])].tolist())
    editor = editor_of(assessment.assess(survey.field_map, blind, survey.gallery))
    field = shapely.multipoints(survey.plants.degrees[:, ::-1]).convex_hull
    summary = stored.remap(editor.path, None, Options(boundary=field)).summary
    assert ("under green" if has_footage else "could not be checked") in str(summary["unreliable_because"])


def test_a_plot_takes_the_place_of_its_namesake_only_on_the_same_ground():
    editor = editor_of(surveyed(map_of(np.vstack([block()[0], block()[0] + (40, 0)]))))
    upload(editor, outline(0, 0, 22, 19.5))
    for east in (62, 62.2):
        both = upload(editor, outline(40, 0, east, 19.5))
        assert counts(both) == {"Plot 1": 780, "Plot 1 (2)": 780}
    assert counts(upload(editor, outline(0, 0, 11, 19.5))) == {"Plot 1": 390, "Plot 1 (2)": 780}


def test_a_plot_that_overlaps_another_is_refused():
    editor, middle = editor_of(surveyed(map_of(block()[0]))), np.array([5.5, 10])
    first = counts(ask(editor, "draw", name="", corners=middle + 4.4 * SQUARE))
    for corners in (4.4 * SQUARE, 2 * SQUARE, 4.4 * SQUARE + (3, 0)):
        with pytest.raises(InputError, match="overlaps Drawn plot 1"):
            ask(editor, "draw", name="Wu", corners=middle + corners)
    with pytest.raises(InputError, match="overlaps Drawn plot 1"):
        upload(editor, outline(5.5, 0, 22, 19.5))
    beside = ask(editor, "draw", name="Wu", corners=middle + 4.4 * SQUARE + (8.7, 0))
    assert counts(beside).items() > first.items()


def test_a_click_on_the_leaves_of_a_counted_plant_adds_none():
    editor = editor_of(surveyed(map_of(block()[0])))
    plant = editor.current().survey.plants[[50]]
    with pytest.raises(InputError, match=f"Plant {plant.id[0]} is already counted"):
        ask(editor, "add", xy=plant.xy[0] + (0.4 * plant.diameter[0], 0))
    assert ask(editor, "add", xy=plant.xy[0] + (0.7 * plant.diameter[0], 0)).count == 781


def test_a_drawn_plot_is_carried_to_another_count_of_the_footage(counted):
    survey = counted[0]
    corners = np.median(survey.plants.xy, axis=0) + 2.5 * SQUARE
    drawn = assessment.assess(survey.field_map, restating.with_drawn_plot(survey, "A", corners))
    moves = np.tile(geometry.similarity(1, 0.7, (30, -9)), (len(survey.field_map.shots), 1, 1))
    other = assessment.assess(survey.field_map.moved(moves), survey.run)
    carried = assessment.assess(other.field_map, restating.with_drawn_plots_of(drawn, other))
    assert carried.plants.id.tolist() == drawn.plants.id.tolist() and drawn.count < survey.count / 2


def test_a_scale_that_moves_nothing_is_still_kept_and_shown(counted):
    editor = editor_of(counted[0])
    ask(editor, "scale", height=None, row_spacing=1.2, plant_spacing=0.5)
    shown = editor.current().survey
    assert shown.field_map.evidence.stated.row_spacing_m == 1.2
    at_the_count = tobaccostream.count(SAMPLE, row_spacing=1.2, plant_spacing=0.5).summary
    assert {key for key, value in shown.summary.items() if value != at_the_count[key]} <= {"seconds", "counted_at"}
    with pytest.raises(InputError, match="needs its row spacing"):
        ask(editor, "scale", height=None, row_spacing=None, plant_spacing=0.5)


def test_a_result_that_was_opened_while_it_was_counted_gets_its_pictures(counted):
    editor = editor_of(replace(counted[0], gallery=Gallery()))
    editor.current()
    folder.write(counted[0], editor.path)
    assert editor.current().survey.gallery.mosaic == counted[0].gallery.mosaic


def test_an_audit_is_not_kept_for_a_boundary_that_changed_while_its_cells_were_drawn(counted):
    editor, survey = editor_of(counted[0]), counted[0]
    ask(editor, "draw", name="", corners=np.median(survey.plants.xy, axis=0) + 2 * SQUARE)
    with pytest.raises(InputError, match="changed elsewhere"):
        stored.correct(editor.path, survey, replace(survey.run, audit={"checked": []}))


def test_a_batchs_tables_follow_a_correction_unasked():
    editor = editor_of(surveyed(map_of(block()[0]), PLOT), "season/a")
    listed = {"surveys": [{"survey": "a", "folder": "a"}], "plots": [{"name": "plot"}], "notes": []}
    Path("season", batch_tables.LISTING).write_text(json.dumps(listed))
    batch_tables.read(Path("season")).save(Path("season"))
    editor.change(lambda survey: corrections.rejecting(survey, 50))
    stored.catch_up(editor.path)
    for table in ("plots.csv", "surveys.csv"):
        assert next(csv.DictReader(Path("season", table).read_text().splitlines()))["count"] == "779"


def test_an_earlier_release_can_read_the_run_and_what_cannot_be_read_is_named(counted):
    def run_in(path):
        with np.load(path / archive.NAME) as file:
            return json.loads(file["about"].tobytes())["run"]

    assert run_in(counted[1]).keys() == run_in(STORED / "result-2").keys() < {each.name for each in fields(Run)}
    newer = Path(shutil.copytree(counted[1], "newer"))
    amended = json.loads(archive.changes(newer, counted[0].run))
    (newer / archive.CHANGES).write_text(json.dumps(amended | {"run": amended["run"] | {"yet_to_come": 1}}))
    with pytest.raises(InputError, match="newer tobaccostream"):
        stored.reopen(newer)
    (newer / archive.CHANGES).write_text("{")
    with pytest.raises(InputError, match=r"changes\.json is damaged"):
        stored.reopen(newer)
