"""The result page and its map, in a real browser."""

import contextlib
import csv
import io
import json
import re
import shutil
import zipfile
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import cv2
import numpy as np
import pytest
import shapely
from playwright.sync_api import expect

import tobaccostream
from tests.agronomy.plantings import block, map_of, outline, surveyed
from tests.conftest import summary_in
from tests.dashboard.conftest import PHONE
from tobaccostream.agronomy import corrections
from tobaccostream.dashboard import links
from tobaccostream.outputs import archive, folder
from tobaccostream.pipeline import stored

STORED = Path(__file__).parents[1] / "stored"


def opened(tab, run, **options):
    page = tab(links.address(run), **options)
    page.locator(".canvas[aria-busy=false]").wait_for()
    return page


def button(page, name):
    return page.get_by_role("button", name=name)


def find(page, text, title=None):
    page.get_by_label("Find on the map").fill(text)
    page.keyboard.press("Enter")
    expect(page.locator(".card h2")).to_contain_text(title or text, ignore_case=True)


def click_map(page, right=0, down=0):
    """Click so many pixels from the middle."""
    box = page.locator(".canvas").bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2 + right, box["y"] + box["height"] / 2 + down)


def expect_count(page, count):
    expect(page.get_by_role("heading", level=1)).to_contain_text(f"{count:,} tobacco plants")


def made_in(run):
    return [(each["action"], each["id"]) for each in tobaccostream.reopen(run).run.corrections]


def downloaded(page, name):
    with page.expect_download() as download:
        button(page, name).click()
    return download.value.suggested_filename, Path(download.value.path()).read_bytes()


def stop_polling(page):
    """Make it a tab in the background, which has not heard of what others do."""
    page.evaluate("Object.defineProperty(document, 'hidden', {value: true})")


def test_double_clicks_correct_once_and_the_map_agrees_with_the_figure(tab, result, counted):
    page, survey = opened(tab, result), counted[0]
    plant = int(survey.plants.id[50])
    button(page, "Next gap").click()
    button(page, "This is a plant").dblclick()
    expect_count(page, survey.count + 1)
    find(page, f"plant {plant}")
    expect(page.locator(".looks img").nth(1)).to_have_js_property("naturalWidth", 264)
    button(page, "Not a plant").dblclick(delay=150)  # its second click may come after the answer
    expect(page.get_by_role("status")).to_have_text(f"Plant {plant} was rejected.")
    expect_count(page, survey.count)
    assert [action for action, _ in made_in(result)] == ["add", "reject"]

    button(page, f"Undo: plant {plant} was rejected").dblclick(delay=150)
    expect(page.get_by_role("status")).to_have_text(f"Undone: plant {plant} was rejected.")
    expect(button(page, "Undo: plant")).to_be_enabled()
    assert [action for action, _ in made_in(result)] == ["add"]
    page.get_by_role("tab", name="Layers").click()
    expect(page.get_by_text(f"{survey.count + 1} counted")).to_be_visible()
    expect_count(page, survey.count + 1)


def test_the_map_zooms_to_a_leaf_and_takes_a_plant_anywhere(tab, result, counted):
    page, survey = opened(tab, result), counted[0]
    plant = survey.plants[[100]]
    find(page, f"plant {plant.id[0]}")
    page.locator(".detail img.leaflet-tile-loaded").first.wait_for()
    page.get_by_role("tab", name="Layers").click()
    for layer in ("Plants", "Rows", "Doubt"):
        page.get_by_label(layer, exact=True).uncheck()
    picture = cv2.imdecode(np.frombuffer(page.locator(".canvas").screenshot(), np.uint8), cv2.IMREAD_COLOR)
    top, left = np.array(picture.shape[:2]) // 2 - 8
    _, green, red = picture[top : top + 16, left : left + 16].mean((0, 1))
    assert green > red + 15  # the plant is where the map says

    page.reload()  # it comes back to the same place and layers
    expect(page.locator(".card h2")).to_contain_text(f"Plant {plant.id[0]}")
    page.locator(".canvas[aria-busy=false]").wait_for()
    click_map(page, right=110)
    button(page, "Add a plant here").click()
    expect_count(page, survey.count + 1)
    east, south = tobaccostream.reopen(result).plants.xy[-1] - plant.xy[0]
    assert 0.3 < east < 0.8 and abs(south) < 0.02
    find(page, f"row {plant.row[0]}")
    expect(page.locator(".looks img")).to_have_count(4)


def test_tabs_keep_each_others_corrections_and_their_own_run(tab, result, home, counted):
    other_run, count = shutil.copytree(result, home / "other"), counted[0].count
    first, second = opened(tab, result), opened(tab, result)
    one, two = counted[0].plants.id[[30, 60]].tolist()
    stop_polling(first), stop_polling(second)
    for page, plant in ((first, one), (second, two)):
        find(page, f"plant {plant}")
    for page, left in ((first, count - 1), (second, count - 2)):
        button(page, "Not a plant").click()
        expect_count(page, left)
    button(first, f"Undo: plant {one}").click()
    expect(first.get_by_role("status")).to_contain_text("Nothing was undone")
    expect(button(first, f"Undo: plant {two}")).to_be_visible()
    assert made_in(result) == [("reject", one), ("reject", two)] and not made_in(other_run)

    first.goto(first.url.replace(links.key(result), links.key(other_run)))
    expect_count(first, count)
    first.get_by_text("Figures", exact=True).click()
    expect(first.get_by_text("Plant width")).to_be_visible()
    other = tobaccostream.reopen(other_run)
    stored.correct(other_run, other, corrections.rejecting(other, one))
    expect(first.get_by_role("cell", name="1 change")).to_be_visible()  # every view follows other programs too
    expect_count(first, count - 1)
    assert len(made_in(result)) == 2


def test_a_correction_outlasts_the_server_and_downloads_and_prints_are_never_stale(tab, dashboard, result, counted):
    page, count = opened(tab, result), counted[0].count - 1
    button(page, "Next unsure plant").click()
    button(page, "Not a plant").click()
    expect_count(page, count)
    dashboard.stop()
    assert summary_in(result)["count"] == count
    with contextlib.suppress(FileNotFoundError):  # it is set aside, or else up to date
        assert len((result / "plants.csv").read_text().splitlines()) == count + 1
    expect(page.get_by_text("The dashboard is not answering")).to_be_visible()

    dashboard.start()
    page.reload()
    expect_count(page, count)
    name, data = downloaded(page, "plants.csv")
    assert name.startswith(f"{result.name}-{counted[0].run.counted_at[:10]}") and name.endswith("-plants.csv")
    assert len(list(csv.DictReader(data.decode().splitlines()))) == count
    assert data == (result / "plants.csv").read_bytes()
    with zipfile.ZipFile(io.BytesIO(downloaded(page, "all.zip")[1])) as everything:
        assert set(everything.namelist()) == {each.name for each in result.iterdir()}

    with page.expect_popup() as popup:
        page.get_by_role("link", name="Report").click()
    expect_count(report := popup.value, count)
    expect(report.get_by_role("heading", name="How far to trust it")).to_be_visible()
    expect(report.locator("button, iframe")).to_have_count(0)
    printed = report.pdf()
    assert len(re.findall(rb"/Type /Page\b", printed)) > 1 and b"/Subtype /Image" in printed


def test_a_boundary_a_track_and_a_ground_count_are_given_after_the_count(tab, home):
    xy, row, _ = block()
    (run := home / "washed").mkdir()
    folder.write(surveyed(map_of(xy[abs(row - 8) > 1])), run)
    page, name = opened(tab, run, size=PHONE), "<b>**plot**"
    page.get_by_role("tab", name="Field").click()
    shape = shapely.from_wkt(outline(0, 0, 22, 19.5)).__geo_interface__
    feature = json.dumps({"type": "Feature", "geometry": shape, "properties": {"name": name}})
    for text, said in (("nonsense", "The boundary plot.geojson cannot be read"), (feature, f"{name} was counted")):
        page.locator("input[type=file]").set_input_files(
            {"name": "plot.geojson", "mimeType": "application/json", "buffer": text.encode()}
        )
        expect(page.get_by_role("status")).to_contain_text(said)
    assert summary_in(run)["stand_percent"] == pytest.approx(85, abs=1)
    find(page, "B1")
    button(page, "This is a track").dblclick()
    expect(button(page, "Undo: bare area B1 was marked as a track")).to_be_visible()

    page.get_by_role("tab", name="Field").click()
    page.get_by_label("Plants counted on foot").fill("1,000")
    page.keyboard.press("Enter")
    expect(page.get_by_text("1,000: relative error")).to_be_visible()
    page.reload()
    expect(page.get_by_role("row", name=f"{name} 663 100.0%")).to_be_in_viewport()
    assert name in downloaded(page, "plots.csv")[1].decode() and len(made_in(run)) == 1


def test_a_plot_is_drawn_and_a_scale_is_given(tab, result, counted):
    page = opened(tab, result)
    page.get_by_role("tab", name="Field").click()
    button(page, "Draw a plot").click()
    for corner in ((-250, -200), (0, -200), (0, 200), (-250, 200)):
        click_map(page, *corner)
    page.get_by_label("Its name").fill("West")
    button(page, "Count this plot").dblclick()
    expect(page.get_by_role("row", name="West")).to_be_visible()
    count = summary_in(result)["count"]
    assert 0.3 < count / counted[0].count < 0.6
    for label, metres in (("Row spacing", "1,1"), ("Plant spacing", "0.55")):
        page.get_by_label(label).fill(metres)
    button(page, "Save the scale").click()
    expect(page.get_by_role("status")).to_contain_text("The scale is from")
    assert summary_in(result)["contract_places"] == pytest.approx(count, rel=0.3)
    page.on("dialog", lambda dialog: dialog.accept())
    button(page, "Remove West").click()
    expect_count(page, counted[0].count)


def test_a_result_of_format_1_is_shown_and_corrected_without_its_footage(tab, home):
    run = shutil.copytree(STORED / "result-1", home / "old")
    page, count = opened(tab, run), summary_in(run)["count"]
    assert len(downloaded(page, "plants.csv")[1].splitlines()) == count + 1
    button(page, "Next unsure plant").click()
    expect(page.locator(".looks img")).to_have_js_property("naturalWidth", 132)
    button(page, "Not a plant").click()
    expect_count(page, count - 1)


def test_a_request_that_is_repeated_stale_or_malformed_changes_nothing(dashboard, result, counted):
    survey, ground = counted[0], archive.state(result).ground

    def status(route, asked=None):
        address = f"{dashboard.url}/api/result/{links.key(result)}/{route}"
        try:
            with urlopen(address, asked and json.dumps({"ground": ground} | asked).encode(), 60) as response:
                return response.status
        except HTTPError as refusal:
            return refusal.code

    fill = {"action": "add", "xy": survey.gaps.xy[0].tolist()}
    reject = {"action": "reject", "id": int(survey.plants.id[40]), "xy": survey.plants.xy[40].tolist()}
    assert status("change", fill | {"ground": ground + 1}) == 400
    assert [status("change", each) for each in (fill, fill, reject, reject)] == [200, 400, 200, 400]
    crossed = {"action": "draw", "name": "", "corners": [[0, 0], [9, 9], [9, 0], [0, 9]]}
    far = crossed | {"corners": [[900, 0], [909, 0], [909, 9]]}
    malformed = [fill | {"xy": "here"}, fill | {"action": "track"}, {"action": "expected", "expected": -1}, {"a": 1}]
    assert {status("change", each) for each in (crossed, far, *malformed, {"action": "undo", "correction": None})} == {
        400
    }
    assert len(made_in(result)) == 2 and not summary_in(result)["plots"]
    (result.parent / "private.txt").write_text("not of this result")
    for name in ("..%2Fprivate.txt", "out-of-date/plants.csv", "plots.csv"):
        assert status(f"files/{name}") in (400, 404)
