"""Changes to a stored result: quick, never lost, and never beside a stale file."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import pytest
import shapely

import tobaccostream
from tests.agronomy.plantings import block, map_of, outline, surveyed
from tests.conftest import SAMPLE, summary_in
from tobaccostream.agronomy import assessment, corrections
from tobaccostream.errors import InputError
from tobaccostream.outputs import archive, folder
from tobaccostream.pipeline import editing, restating, stored

STORED = Path(__file__).parents[1] / "stored"
AUDITED = {"estimate": 300, "low": 280, "high": 320, "cells_checked": 9, "plants_checked": 20, "missed": 6, "extra": 0}


@pytest.fixture(autouse=True)
def files_follow_only_when_asked(monkeypatch):
    monkeypatch.setattr(editing.Editor, "_follow_soon", lambda _: None)


@pytest.fixture
def run(counted):
    return Path(shutil.copytree(counted[1], "run")).resolve()


def rejecting(plant):
    return partial(corrections.rejecting, plant_id=int(plant))


def contents(path):
    return {each.name: each.read_bytes() for each in path.iterdir() if each.is_file() and each.name != archive.NAME}


@pytest.mark.parametrize("name", ["result-1", "result-2"])
def test_a_quick_change_ends_in_the_files_of_a_slow_one(name):
    quick, slow = (Path(shutil.copytree(STORED / name, each)) for each in ("quick", "slow"))
    before, editor = stored.reopen(slow), editing.Editor(quick.resolve())
    changed = editor.change(rejecting(before.plants.id[20]))
    assert summary_in(quick)["count"] == stored.reopen(quick).count == before.count - 1
    editor.settle()
    stored.correct(slow, before, changed.survey.run)
    assert contents(quick) == contents(slow) and editor.current().revision == changed.revision


class Killed(BaseException):
    pass


def test_a_kill_at_any_step_loses_no_answered_correction_and_leaves_no_stale_table(run, counted, monkeypatch):
    first, second = counted[0].plants.id[[5, 9]]
    editing.Editor(run).change(rejecting(first))
    stored.catch_up(run)
    move = Path.replace
    for step in count(0, 3):
        copy, moves, is_answered = Path(shutil.copytree(run, f"killed-{step}")), count(), False

        def fatal(path, target, moves=moves, step=step):
            if next(moves) == step:
                raise Killed
            return move(path, target)

        with monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(Path, "replace", fatal)
            is_answered = bool(editing.Editor(copy).change(rejecting(second)))
            stored.catch_up(copy)
            break
        survey = stored.reopen(copy)
        assert first not in survey.plants.id and not (is_answered and second in survey.plants.id)
        for _ in range(2):
            assert (
                not (table := copy / "plants.csv").exists() or len(table.read_bytes().splitlines()) == survey.count + 1
            )
            stored.catch_up(copy)
        assert folder.is_of(survey, copy) and contents(copy).keys() == contents(run).keys()
    assert step > len(folder.names(counted[0]))


def test_writers_in_turn_keep_each_others_changes(run, counted):
    plants, stale = counted[0].plants.id[:8], stored.reopen(run)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda plant: editing.Editor(run).change(rejecting(plant)), plants))
    both = stored.correct(run, stale, replace(stale.run, expected=200))
    assert (both.count, both.summary["expected"]) == (stale.count - 8, 200) and not folder.is_behind(run)
    with pytest.raises(InputError, match="changed elsewhere"):
        stored.correct(run, stale, corrections.rejecting(stale, stale.plants.id[30]))


def test_a_change_is_refused_whole_while_excel_holds_a_file(run, counted, monkeypatch):
    before, opener, editor = contents(run), Path.open, editing.Editor(run)

    def locked(path, mode="r", *arguments, **options):
        if path == run / "gaps.csv" and "r" not in mode:
            raise PermissionError(13, "Permission denied", str(path))
        return opener(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", locked)
    with pytest.raises(InputError, match=r"Nothing was changed: gaps\.csv"):
        editor.change(rejecting(counted[0].plants.id[0]))
    assert contents(run) == before and editor.current().survey.count == counted[0].count


def test_the_names_offered_are_those_of_the_files_made(counted):
    xy, far = block()[0], {"far": outline(900, 0, 920, 20)}
    surveys = [surveyed(map_of(xy), plots) for plots in ({"A": outline(0, 0, 22, 19.5)}, far)]
    for survey in (counted[0], *surveys, surveyed(map_of(xy, origin=None), far)):
        assert {*folder.names(survey), archive.NAME, folder.SUMMARY} == folder.files(survey).keys()


def test_a_boundary_keeps_the_audit_for_the_ground_that_it_was_drawn_on(run, counted):
    editor, (west, north), (east, south) = editing.Editor(run), *np.quantile(counted[0].plants.xy, [0, 0.5], axis=0)
    editor.change(lambda survey: replace(survey.run, audit={"checked": [2, 3], "figures": AUDITED | {"seed": 0}}))
    corners = np.array([(west, north), (east, north), (east, south), (west, south)])
    part = editor.change(lambda survey: restating.with_drawn_plot(survey, "", corners)).survey
    assert part.count < counted[0].count / 2 and part.summary["audit"] is None
    assert f"before the boundary was changed (280 to 320), not the {counted[0].count} counted" in str(
        part.summary["warnings"]
    )
    assert restating.as_audited(stored.reopen(run)).count == counted[0].count
    stored.catch_up(run)
    whole = editor.change(partial(restating.without_plot, name="Drawn plot 1")).survey
    assert whole.summary["audit"]["estimate"] == 300 and whole.run.audit["checked"] == [2, 3]
    stored.catch_up(run)
    assert contents(run).keys() == contents(counted[1]).keys()  # the plots' files have gone


def test_a_scale_given_afterwards_keeps_corrections_and_checks():
    shutil.copy(SAMPLE, "plain.mp4")  # with no telemetry beside it
    before = tobaccostream.count("plain.mp4", "plain")
    editor = editing.Editor(Path("plain").resolve())
    editor.change(rejecting(before.plants.id[9]))
    editor.change(lambda survey: corrections.adding(survey, survey.gaps.xy[0]))
    audited = tobaccostream.audit("plain")
    after = editor.replace(lambda survey: restating.rescaled(survey, None, 1.1, None)).survey
    assert before.summary["row_spacing_m"] is None and after.summary["row_spacing_m"] == pytest.approx(1.1, rel=0.02)
    assert after.plants.id.tolist() == audited.plants.id.tolist() and len(after.gaps) == len(audited.gaps)
    assert json.dumps(after.run.audit["cells"]) == json.dumps(audited.run.audit["cells"])
    assert restating.as_audited(after).plants.xy == pytest.approx(audited.plants.xy, abs=1e-3)
    assert tobaccostream.audit("plain", more=True).run.audit["rounds"] == 2  # it goes on where it was
    with pytest.raises(InputError, match="in metres"):
        restating.rescaled(after, None, 110, None)

    # With a scale it can take a drawn plot, which keeps its plants under another scale.
    corners = np.median(after.plants.xy, axis=0) + np.array([(-2, -3), (2, -3), (2, 3), (-2, 3)])
    drawn = editor.change(lambda survey: restating.with_drawn_plot(survey, "A", corners)).survey
    wider = editor.replace(lambda survey: restating.rescaled(survey, None, 1.3, None)).survey
    assert 20 < drawn.count < 60 and wider.plants.id.tolist() == drawn.plants.id.tolist()
    assert {*folder.names(wider), folder.SUMMARY} == contents(Path("plain")).keys()
    with pytest.raises(InputError, match="drawn plots need one"):
        restating.rescaled(wider, None, None, None)


@pytest.mark.parametrize("seed", range(6))
def test_a_drawn_plot_counts_just_the_plants_inside_its_line(seed):
    rng, survey = np.random.default_rng(seed), surveyed(map_of(block()[0]), {"by GPS": outline(0, 0, 5.5, 19.5)})
    corners = shapely.get_coordinates(shapely.multipoints(rng.uniform((8, -3), (25, 23), (7, 2))).convex_hull)
    drawn = assessment.assess(survey.field_map, restating.with_drawn_plot(survey, "drawn", corners))
    by_gps, own = drawn.summary["plots"]
    assert own["count"] == shapely.contains_xy(shapely.Polygon(corners), survey.field_map.plants.xy).sum()
    assert (own["moved_m"], own["plants_in_doubt"], by_gps["count"]) == (0, 0, survey.count)
