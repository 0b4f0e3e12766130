"""The check-and-teach screen, in a browser."""

import csv
import shutil
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import shapely
from playwright.sync_api import expect

import tobaccostream
from tests.conftest import SAMPLE, SAMPLE_PLANTS, summary_in, wait_for
from tests.dashboard.conftest import GIVING_WAY_MS, PHONE
from tobaccostream.agronomy import assessment
from tobaccostream.dashboard import links
from tobaccostream.dashboard.checking import work
from tobaccostream.geometry import boxes
from tobaccostream.outputs import audit_sheet
from tobaccostream.pipeline import auditing, checking, restating, surveying
from tobaccostream.training import shelf


def screen(tab, result, **options):
    return tab(f"{links.address(result)}&view=check", **options)


def saved(result):
    rows = csv.DictReader(auditing.sheet_of(result).read_text("utf-8-sig").splitlines())
    return [int(row["checked"]) for row in rows if row["checked"]]


def at(page, point):
    side = page.locator("#picture").bounding_box()["width"]
    return dict(zip("xy", (np.asarray(point) * side / audit_sheet.PICTURE_PX).tolist()))


def go_on(page, number):
    expect(page.locator("#place")).to_contain_text(f"Cell {number} of")
    expect(page.locator("#next")).to_be_enabled()
    page.keyboard.press("Enter")


def test_clicks_and_keys_are_saved_once_each_and_outlast_a_reload_and_a_restart(tab, result, dashboard):
    page = screen(tab, result)
    page.get_by_role("button", name="Start checking").dblclick()
    expect(page.locator("#place")).to_contain_text("Cell 1 of")
    cells = checking.cells(tobaccostream.reopen(result).run.audit)
    truth = [len(cell.counted) for cell in cells]
    cell = next(cell for cell in cells if len(cell.counted) == 2)
    for number in range(1, cell.number):
        go_on(page, number)

    # Take one plant off, and add two.
    marks = cell.in_picture(boxes.centres(cell.counted))
    page.locator("#picture").dblclick(position=at(page, marks[0]))
    expect(page.locator("#marked")).to_have_text("1 plant marked")
    page.locator("#picture").click(position=at(page, (5, 350)))
    expect(page.locator("#marked")).to_have_text("That is outside this cell")
    inner = cell.in_picture(shapely.get_coordinates(cell.outline.buffer(-5)))
    for point in inner[[inner[:, 0].argmin(), inner[:, 0].argmax()]]:
        page.locator("#picture").click(position=at(page, point))
    page.get_by_role("button", name="Corrected: next").dblclick()
    truth[cell.number - 1] = 3
    wait_for(lambda: saved(result) == truth[: cell.number])
    expect(page.locator("#meaning")).to_contain_text("1 missed and 0 extra")

    page.reload()
    expect(page.locator("#place")).to_contain_text(f"Cell {cell.number + 1} of")
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".mark.added")).to_have_count(2)
    expect(page.locator(".mark.removed")).to_have_count(1)
    go_on(page, cell.number)

    # A number typed into the sheet outlasts passing its cell, and clicks outlast going back.
    audit_sheet.answer(auditing.sheet_of(result), {cell.number: 4})
    page.reload()
    expect(page.locator("#place")).to_contain_text(f"Cell {cell.number + 1} of")
    page.keyboard.press("ArrowLeft")
    page.get_by_role("button", name="Keep 4: next").click()
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#marked")).to_have_text("2 plants marked; the sheet says 4")
    page.locator("#picture").click(position=at(page, marks[0]))
    page.keyboard.press("ArrowLeft")
    truth[cell.number - 1] = 1
    wait_for(lambda: saved(result) == truth[: cell.number])
    page.reload()

    # An answer given while the server is away is saved when it is back.
    expect(page.locator("#next")).to_be_enabled()
    dashboard.stop()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#problem")).to_contain_text("Not saved yet")
    dashboard.start()
    wait_for(lambda: (summary_in(result)["audit"] or {}).get("cells_checked") == cell.number + 1)
    assert saved(result) == truth[: cell.number + 1]


def test_one_button_teaches_and_recounts_and_shows_before_and_after(tab, home, blind):
    result = Path(shutil.copytree(blind[1].with_name("result"), home / "negative-count"))
    page = screen(tab, result, size=PHONE, scheme="dark")
    expect(page.locator("#meaning")).to_contain_text("outside the interval")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE[0]
    page.get_by_role("button", name="Teach and count again").dblclick()
    expect(page.locator("#doing")).to_contain_text("Teaching the model")
    page.reload()
    expect(page.locator("#verdict")).to_contain_text("Taught:", timeout=GIVING_WAY_MS)
    assert [each.title for each in shelf.kept(home)] == ["negative-model (taught on negative.mp4)"]
    assert abs(tobaccostream.count(SAMPLE, model="negative-model").count - SAMPLE_PLANTS) <= 4  # it has not forgotten
    count = summary_in(home / "negative-taught-count")["count"]
    assert abs(count - SAMPLE_PLANTS) <= 0.03 * SAMPLE_PLANTS
    expect(page.get_by_role("row", name="Plants counted")).to_contain_text(str(count))
    page.get_by_role("link", name="Check the new count").click()
    expect(page.get_by_role("button", name="Start checking")).to_be_visible()
    assert "negative-taught-count" in page.url


def test_a_recount_keeps_all_that_was_said_of_the_field(counted):
    lon, lat = counted[0].field_map.origin[::-1]
    plots = [
        {
            "type": "Feature",
            "properties": said,
            "geometry": shapely.box(lon + east, lat, lon + east + 1e-4, lat + 1e-4).__geo_interface__,
        }
        for east, said in ((0, {"name": "North", "grower": "Ana"}), (2e-4, {}))
    ]
    said = {"expected": 200, "row_spacing": 1.1, "plant_spacing": 0.5, "height": 8}
    before = tobaccostream.remap(counted[1], boundary={"type": "FeatureCollection", "features": plots}, **said)
    options = work.options_of(before, Path("model"))
    again = surveying.said_of_the_field(options)
    assert [name for name, _ in again["plots"]] == ["North", "Plot 2"]
    assert again["plot_attributes"]["North"] == {"name": "North", "grower": "Ana"}
    assert {name: getattr(options, name) for name in said} == said


def test_a_recount_keeps_a_drawn_plot(counted):
    corners = np.median(counted[0].plants.xy, axis=0) + np.array([(-2, -3), (2, -3), (2, 3), (-2, 3)])
    before = assessment.assess(counted[0].field_map, restating.with_drawn_plot(counted[0], "A", corners))
    after = work._recount(Mock(), before, SAMPLE, None, Path("again"))
    assert after.reliable and summary_in(Path("again"))["plots"][0]["count"] == before.count < counted[0].count / 2
