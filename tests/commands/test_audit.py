"""Audits of the sample, as a user makes them."""

import csv
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import shapely

import tobaccostream
from tests.conftest import SAMPLE, SAMPLE_PLANTS, ffmpeg, summary_in
from tobaccostream.agronomy import corrections
from tobaccostream.cli import main
from tobaccostream.mapping import earth
from tobaccostream.outputs import audit_sheet
from tobaccostream.pipeline import stored
from tobaccostream.simulation import sample

RESULT = Path("result")
SHEET = RESULT / "audit/cells.csv"


@pytest.fixture(scope="module")
def drawn(counted, tmp_path_factory):
    folder = shutil.copytree(counted[1], tmp_path_factory.mktemp("audit") / "result")
    assert main(["audit", str(folder)]) == 0
    return folder


@pytest.fixture
def rows(drawn):
    shutil.copytree(drawn, RESULT)
    return read()


def read():
    return list(csv.DictReader(SHEET.read_text("utf-8-sig").splitlines()))


def save(rows, encoding="utf-8", **dialect):
    with SHEET.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)


def truly_checked(rows):
    plants = sample.planting().plants
    for row in rows:
        pixels = sample.FLIGHT.to_picture(int(row["frame"]), plants, sample.FLIGHT.canopy_m)[0]
        row["checked"] = shapely.contains_xy(shapely.from_wkt(row["outline_px"]), pixels).sum()
    return rows


def audited():
    assert main(["audit", "result"]) == 0
    return summary_in(RESULT)


def test_a_draw_has_a_picture_for_each_cell_and_no_figure_yet(rows):
    assert list(rows[0])[:8] == ["cell", "source", "frame", "outline_px", "lat", "lon", "counted", "checked"]
    assert not any(row["checked"] for row in rows) and summary_in(RESULT)["audit"] is None
    for row in truly_checked(rows[:40]):
        blue, green, red = cv2.split(cv2.imread(str(SHEET.with_name(row["picture"]))).astype(int))
        leaves = np.mean((green > red + 15) & (green > blue + 15) & (green > 110))
        assert leaves > 0.002 or not row["checked"]


def test_a_true_check_gives_the_true_count_in_the_summary_and_the_report(rows, capsys):
    save(truly_checked(rows))
    summary = audited()
    assert summary["audit"]["low"] <= SAMPLE_PLANTS <= summary["audit"]["high"] <= 1.02 * SAMPLE_PLANTS
    assert summary["reliable"] or summary["count"] != SAMPLE_PLANTS
    assert tobaccostream.reopen(RESULT).summary["audit"] == summary["audit"]
    for text in ((RESULT / "report.html").read_text("utf-8"), capsys.readouterr().out):
        assert "random cells of this field" in text and "never trained on" not in text
    assert tobaccostream.remap(RESULT).summary["audit"] is None


def test_a_count_outside_its_interval_is_unreliable_until_it_is_corrected(rows):
    for row in rows:
        row["checked"] = row["counted"]
    for row in [row for row in rows if row["counted"] == "2"][:6]:
        row["checked"] = 1
    save(rows)
    before = audited()
    assert not before["reliable"] and "The audit finds" in before["unreliable_because"][0]
    assert "earlier count" in tobaccostream.remap(RESULT).summary["unreliable_because"][0]
    survey = tobaccostream.reopen(RESULT)
    for plant in survey.plants.id[:6]:
        survey = stored.correct(RESULT, survey, corrections.rejecting(survey, plant))
    after = audited()
    assert after["reliable"] and after["audit"] == before["audit"]


@pytest.mark.parametrize(("encoding", "delimiter"), [("utf-8-sig", ";"), ("utf-16", "\t"), ("cp1252", ",")])
def test_a_sheet_as_spreadsheets_save_it_gives_the_same_figures(rows, encoding, delimiter):
    save(truly_checked(rows))
    clean = audited()["audit"]
    resaved = [{"Checked ": f" {row['checked']}.0", "Cell": row["cell"], "note": "vérifié"} for row in rows[::-1]]
    save([*resaved, {}], encoding, delimiter=delimiter)
    assert audited()["audit"] == clean


def test_cells_after_a_blank_wait_and_more_cells_keep_the_checks(rows, capsys):
    truly_checked(rows)[50]["checked"] = ""
    save([row | {"note": "=mine"} for row in rows])
    assert audited()["audit"]["cells_checked"] == 50 and "Cell 51 is not checked" in capsys.readouterr().err
    assert main(["audit", "result", "--more"]) == 0
    more = read()
    assert len(more) >= len(rows) and more[0]["note"] == "'=mine"
    assert [(row["outline_px"], row["checked"]) for row in more[: len(rows)]] == [
        (row["outline_px"], str(row["checked"])) for row in rows
    ]


def test_a_stale_sheet_loses_no_check_and_a_stopped_draw_blocks_none(rows, capsys):
    unchecked = [dict(row) for row in rows]
    save(truly_checked(rows[:30]) + rows[30:])
    figures = audited()["audit"]
    save([*unchecked[5:], unchecked[0] | {"cell": len(rows) + 1}])
    assert audited()["audit"] == figures and "30 cells are blank" in capsys.readouterr().err
    audit_sheet.answer(SHEET, {1: rows[0]["checked"].item() + 1})
    assert audited()["audit"]["missed"] == figures["missed"] + 1


@pytest.mark.parametrize(
    ("delimiter", "typed"), [(",", "150 120, 190 230"), (";", "150 120; 190 230"), (",", "150,120;190,230")]
)
def test_centres_typed_in_a_text_editor_are_all_read(delimiter, typed):
    Path("cells.csv").write_text(
        f"cell{delimiter}checked{delimiter}centres\n1{delimiter * 2}{typed}\nTotal{delimiter}2"
    )
    (row,) = audit_sheet.read(Path("cells.csv")).values()
    assert row["checked"] == 2 and audit_sheet.centres(row["centres"]).tolist() == [[150, 120], [190, 230]]


def test_a_spreadsheet_cannot_take_one_centre_for_a_number():
    assert audit_sheet.as_centres(np.array([[150, 120]])) == "150 120;"


@pytest.mark.parametrize(
    ("column", "text", "cause"),
    [
        ("checked", "two", "`checked` of cell 3 is 'two'"),
        ("checked", "-1", "not a whole number"),
        ("checked", "1.5", "not a whole number"),
        ("cell", "2", "cell 2 twice"),
        ("cell", "9999", "not as it was drawn"),
        ("counted", "7", "not as it was drawn"),
    ],
)
def test_a_bad_sheet_is_named_and_left_as_it_is(rows, capsys, column, text, cause):
    rows[2] |= {"checked": 1, column: text}
    save(rows)
    before = SHEET.read_bytes()
    assert main(["audit", "result"]) == 2 and cause in capsys.readouterr().err and SHEET.read_bytes() == before


def test_a_seed_repeats_its_draw_and_cannot_be_changed_after_a_check(rows, capsys):
    assert main(["audit", "result", "--seed", "7"]) == 0 and read() != rows
    assert main(["audit", "result", "--seed", "0"]) == 0 and read() == rows
    assert len(list(SHEET.parent.glob("*.jpg"))) == len(rows)
    save(truly_checked(rows))
    assert main(["audit", "result", "--seed", "7"]) == 2 and "have been checked" in capsys.readouterr().err


def test_footage_that_moved_is_asked_for_and_other_footage_is_refused(capsys):
    Path("card").mkdir()
    ffmpeg("-i", SAMPLE, "-t", 2, "-c", "copy", "card/DJI_0001.MP4")
    tobaccostream.count("card/DJI_0001.MP4", RESULT)
    Path("card").rename("moved")
    assert main(["audit", "result"]) == 2 and "--footage" in capsys.readouterr().err
    ffmpeg("-i", SAMPLE, "-t", 2, "-vf", "eq=brightness=0.05", "-preset", "ultrafast", "DJI_0001.MP4")
    assert main(["audit", "result"]) == 2 and "not the footage that was counted" in capsys.readouterr().err
    assert not SHEET.parent.exists()
    assert tobaccostream.audit(RESULT, footage="moved").run.audit["cells"] and SHEET.exists()


def test_an_orthomosaics_cells_are_outlined_in_the_rasters_own_pixels(shared):
    survey = tobaccostream.count(shared / "orthomosaic/tile_782_x7280_y8320.tif", RESULT)
    tobaccostream.audit(RESULT)
    pixels = survey.to_dataframe()[["x_px", "y_px"]].to_numpy()
    inside = [shapely.contains_xy(shapely.from_wkt(row["outline_px"]), pixels).sum() for row in read()]
    assert inside == [int(row["counted"]) for row in read()] and sum(inside) > 0.6 * survey.count


def test_the_plots_table_has_each_plots_interval(counted):
    degrees = earth.to_degrees(counted[0].field_map, counted[0].plants.xy)
    tobaccostream.remap(counted[1], RESULT, boundary=shapely.multipoints(degrees[:, ::-1]).convex_hull.buffer(4e-6))
    tobaccostream.audit(RESULT)
    save(truly_checked(read()))
    assert audited()["audit"]["estimate"] == SAMPLE_PLANTS
    (plot,) = csv.DictReader((RESULT / "plots.csv").read_text("utf-8-sig").splitlines())
    assert int(plot["audit_low"]) <= int(plot["audit_estimate"]) == SAMPLE_PLANTS <= int(plot["audit_high"])
    assert "Audit, 95%" in (RESULT / "report.html").read_text("utf-8")
