"""Teaching from a result's checked cells and corrections."""

import csv
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely
import torch

import tobaccostream
from tests.conftest import SAMPLE, summary_in
from tests.lessons import true_boxes
from tobaccostream import geometry
from tobaccostream.agronomy import corrections
from tobaccostream.agronomy.assessment import assess
from tobaccostream.cli import main
from tobaccostream.detection import catalogue
from tobaccostream.errors import InputError
from tobaccostream.geometry import boxes
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.networks import weights
from tobaccostream.outputs import audit_sheet
from tobaccostream.pipeline import auditing, checking, rechecking, stored
from tobaccostream.training import shelf
from tobaccostream.training.teaching import checks, patches
from tobaccostream.training.teaching.judging import Score

RESULT = Path("result")
SHEET = auditing.sheet_of(RESULT)


@pytest.fixture(scope="module")
def drawn(counted, tmp_path_factory):
    folder = shutil.copytree(counted[1], tmp_path_factory.mktemp("drawn") / "result")
    tobaccostream.audit(folder)
    return folder


@pytest.fixture
def right(drawn):
    return tobaccostream.reopen(shutil.copytree(drawn, RESULT))


def test_clicks_land_on_their_plants_in_other_looks_and_no_unchecked_plant_is_taught_as_ground(blind):
    survey, video = blind
    gathered = checks.gather(survey, survey.run.audit)
    cut = patches.cut(gathered, survey.field_map, video)
    assert sum(len(patch.picture.boxes) for own in cut for patch in own[1:]) > 50
    off_centre = []  # in plant widths
    for patch in (patch for own in cut for patch in own):
        true = geometry.project_boxes(patch.from_look, true_boxes(survey, patch.look))
        distance, nearest = (
            each[:, 0] for each in Neighbours(boxes.centres(true)).nearest(boxes.centres(patch.picture.boxes))
        )
        off_centre += (distance / boxes.diameters(true[nearest])).tolist()
        assert not shapely.contains_xy(patch.ground, np.delete(boxes.centres(true), nearest, 0)).any()
    assert max(off_centre) < 0.5 and np.quantile(off_centre, 0.9) < 0.25


def test_nothing_is_learnt_where_nothing_is_known():
    network, images = weights.load(catalogue.locate(None)), torch.randint(256, (1, 64, 64, 3), dtype=torch.uint8)
    known = torch.zeros(1, 64, 64, dtype=torch.bool)
    known[:, :, :24] = True
    none, unknown, seen = torch.empty(0, 4), torch.tensor([[44.0, 20, 60, 36]]), torch.tensor([[4.0, 20, 20, 36]])
    losses = [network.loss(images, [each], known).item() for each in (none, unknown, seen)]
    assert losses[0] == pytest.approx(losses[1], abs=1e-6) and losses[2] > losses[0] + 0.01


def test_numbers_alone_teach_where_they_agree_or_are_zero_and_otherwise_only_judge(right):
    cells = checking.cells(right.run.audit)
    first, second, third = [cell for cell in cells if len(cell.counted) == 2][:3]
    audit_sheet.answer(SHEET, {first.number: 2, second.number: 0, third.number: 3})
    gathered = checks.gather(right, auditing.updated(right, RESULT))
    said = [(len(each.centres), each.unplaced) for each in gathered if each.kind == checks.CELL]
    assert said == [(2, 0), (0, 0), (0, 3)] and checks.held_out(gathered)[2]
    assert gathered[0].centres == pytest.approx(boxes.centres(first.counted))


def test_corrections_teach_but_a_plant_rejected_as_a_double_is_not_taught_as_ground(right):
    survey = stored.correct(RESULT, right, corrections.filling(right, right.gaps.id[0]))
    survey = stored.correct(RESULT, survey, corrections.rejecting(survey, survey.plants.id[50]))
    double = survey.plants[[100]]
    survey = stored.correct(RESULT, survey, corrections.adding(survey, double.xy[0] + 0.3 * double.diameter[0]))
    survey = stored.correct(RESULT, survey, corrections.rejecting(survey, double.id[0]))
    kinds = [each.kind for each in checks.gather(survey, {})]
    assert (kinds.count(checks.ADDED), kinds.count(checks.REJECTED)) == (2, 1) and checks.ASSUMED in kinds
    with pytest.raises(InputError, match="has 3"):
        tobaccostream.teach(RESULT)
    assert not Path("result-model").exists()


def test_a_stopped_teaching_leaves_no_model(blind):
    def stop(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tobaccostream.teach(blind[1].with_name("result"), "model", on_progress=stop)
    assert not Path("model").exists()


def test_a_model_that_is_no_better_is_not_kept_and_its_count_is_audited_on_other_cells(right):
    audit_sheet.answer(SHEET, {cell.number: len(cell.counted) for cell in checking.cells(right.run.audit)[:30]})
    script = "import sys; from tobaccostream.cli import main; assert not main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "train", "result", "--steps", "4", "--rate", "0.1"]
    said = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert "held-out checks" in said and "(before: " in said and "no better" in said and not shelf.kept(Path())
    assert summary_in(RESULT)["audit"]["cells_checked"] == 30  # though `audit` was not run again
    assert not {"ultralytics", "torch._dynamo", "matplotlib"} & set(said.split())  # each takes seconds to import
    again = tobaccostream.count(SAMPLE, "again", model="result-model")
    assert again.reliable and again.count == again.summary["model"]["rechecked"]["estimate"] == right.count
    first, second = (
        [view["outline"] for view in each.run.audit["views"][:30]] for each in (right, tobaccostream.audit("again"))
    )
    assert len(set(first) & set(second)) < 15  # by chance, about 5


def test_one_look_of_one_plant_does_not_make_a_model_better():
    old = Score(plants=20, missed=0.2, false=0.4, confidence=0.9)
    assert not replace(old, missed=0).beats(old) and replace(old, missed=0, false=0).beats(old)


def test_a_recount_is_marked_if_the_cells_that_taught_its_model_show_it_wrong(right, counted):
    audit_sheet.answer(SHEET, {cell.number: len(cell.counted) for cell in checking.cells(right.run.audit)[:120]})
    audited, model = auditing.caught_up(right, RESULT, SAMPLE), Path("model.safetensors")
    rechecking.keep(audited, [SAMPLE], Path())
    same = rechecking.rechecked(counted[0], model)
    assert same.reliable and same.summary["model"]["rechecked"]["estimate"] == same.count

    plants = same.field_map.plants
    short = assess(replace(same.field_map, plants=plants[np.arange(len(plants)) % 8 > 0]), counted[0].run)
    marked = rechecking.rechecked(short, model)
    assert short.reliable and "plants short" in marked.summary["unreliable_because"][0]
    assert not rechecking.remapped(short, audited.run.audit).reliable

    # Other footage of the same name is not judged by those cells.
    Path(SAMPLE.name).write_bytes(SAMPLE.read_bytes()[:-1])
    assert rechecking.rechecked(replace(short, run=replace(short.run, paths=[SAMPLE.name])), model).reliable


@pytest.mark.parametrize(
    ("checked", "centres", "cause"),
    [("", "(180, 180)", None), ("1", "180.4 180", None), ("2", "180 180", "but 1 centres"), ("", "180", "x and y"),
     ("", "900 180", "x and y"), ("", "left 180 180", "x and y"), ("", "2 2", "outside its outline")],
)  # fmt: skip
def test_centres_are_typed_into_the_sheet(right, capsys, checked, centres, cause):
    rows = list(csv.DictReader(SHEET.read_text("utf-8-sig").splitlines()))
    rows[0] |= {"checked": checked, "centres": centres}
    SHEET.write_bytes(audit_sheet.as_csv(rows))
    assert main(["audit", "result"]) == (2 if cause else 0)
    assert cause in capsys.readouterr().err if cause else tobaccostream.reopen(RESULT).run.audit["checked"][0] == 1
