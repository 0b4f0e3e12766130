"""Earlier runs: each shown for what it is, at an address that lasts."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

from tests.conftest import summary_in
from tests.dashboard.conftest import LAPTOP, PHONE
from tobaccostream.dashboard import links, saved

STORED = Path(__file__).parents[1] / "stored"
CUT_OFF = """() => [...document.querySelectorAll('.stMain *')].filter(each => {
    if (!each.checkVisibility({opacityProperty: true}) || !each.innerText || each.clientWidth < 2) return false;
    const clipped = each.scrollWidth > each.clientWidth + 1 && getComputedStyle(each).overflowX !== 'visible';
    return clipped || each.getBoundingClientRect().right > innerWidth + 1;
}).map(each => each.innerText.slice(0, 60))"""


def run(name, version=2, **changes):
    folder = shutil.copytree(STORED / f"result-{version}", Path(name)).resolve()
    (folder / "summary.json").write_text(json.dumps(summary_in(folder) | changes))
    return folder


def marked(*figures):
    return {"reliable": False, "unreliable_figures": figures, "unreliable_because": ["Fly lower."]}


@pytest.mark.parametrize(
    ("changes", "word", "count"),
    [
        ({}, "Reliable", 214),
        ({"version": 1}, "Older version", 214),
        ({"version": 1, "reliable": False, "unreliable_because": ["Fly lower."]}, "Not reliable", 214),
        (marked("count", "stand"), "Not reliable", 214),
        (marked("metres"), "Metres not reliable", 214),
        ({"complete": False, **marked("count")}, "Incomplete", 214),
        ({"format_version": 99}, "Newer version", None),
        ({"count": "many"}, "Damaged", None),
        ({"sources": None}, "Damaged", None),
    ],
)
def test_a_summary_says_what_its_run_is(changes, word, count):
    described = saved.describe(run("field", **changes))
    assert (described.trust.word, described.count) == (word, count)


@pytest.mark.parametrize(("name", "opens"), [("summary.json", True), ("survey.npz", False)])
def test_a_file_that_is_cut_short_later_is_noticed(name, opens):
    folder = run("field")
    assert saved.describe(folder).trust.word == "Reliable"
    (folder / name).write_bytes((folder / name).read_bytes()[:500])
    assert (saved.describe(folder).trust.word, saved.describe(folder).opens) == ("Damaged", opens)


def test_only_runs_are_listed_and_each_is_read_once(monkeypatch):
    run("new", counted_at="2026-07-01T08:00:00+08:00"), run("2026/old", counted_at="2026-06-01T08:00:00+08:00")
    run(".hidden"), Path("pictures").mkdir(), Path("head-count/notes").mkdir(parents=True)
    assert [each.name for each in saved.all_runs()] == ["new", "2026/old"]
    monkeypatch.setattr(Path, "read_bytes", None)
    assert [each.place for each in saved.all_runs()] == ["25.3001° N, 102.9001° E"] * 2


def test_a_run_stays_on_its_page_through_new_runs_and_reloads(tab, dashboard, result, counted, tmp_path):
    far = run(tmp_path / "card" / "<i>old & far", version=1)
    Path("killed-count").mkdir()
    page = tab("earlier")
    table = page.get_by_role("table", name="Runs")
    row = table.get_by_role("row", name=result.name)
    for said in ("2026-06-12 09:30", "25.3001° N", str(counted[0].count), "Reliable"):
        expect(row).to_contain_text(said)
    expect(table.get_by_role("row", name="killed-count")).to_contain_text("Nothing saved")
    page.get_by_text("Runs in another folder").click()
    page.get_by_role("textbox", name="Path of a run").fill(str(far.parent))
    page.get_by_role("button", name="Add to the list").click()
    expect(table.get_by_role("row", name="<i>old & far")).to_contain_text("Older version")
    page.get_by_role("textbox", name="Find by").fill("older")
    expect(table.get_by_role("link")).to_have_count(1)

    table.get_by_role("link").click()
    heading = page.get_by_role("heading", name="214 tobacco plants")
    expect(heading).to_be_visible()
    shutil.copytree(result, "just-finished-count")
    page.reload()
    expect(heading).to_be_visible()
    assert links.key(far) in page.url

    page.goto(f"{dashboard.url}/{links.address(Path('killed-count'))}")
    expect(page.get_by_role("alert")).to_contain_text("ended before")
    page.goto(f"{dashboard.url}/?run=gone-0123456789")
    expect(page.get_by_role("alert")).to_contain_text("There is no run at this address")
    page.get_by_role("link", name="Count", exact=True).click()
    expect(page.get_by_role("button", name="Start counting")).to_be_visible()


def test_no_text_is_cut_off_on_a_laptop_or_a_phone(tab, home):
    def cut_off():
        found = []
        for width, height in (PHONE, LAPTOP):
            page.set_viewport_size({"width": width, "height": height})
            with suppress(PlaywrightTimeout):  # Streamlit takes a moment to lay the page out again
                page.wait_for_function(f"!({CUT_OFF})().length", timeout=10_000)
            found += page.evaluate(CUT_OFF)
        return found

    run("Li_Wei_and_family_north_terraces_2026-06-12_DJI_20260612093000_0001_D", **marked("count"))
    page = tab()
    for title in ("Boundary: count", "Contract spacing", "Model, device"):
        page.get_by_text(title).click()
    expect(page.get_by_text("Also make a video")).to_be_visible()
    assert cut_off() == []
    for link, table in (("Earlier runs", "Runs"), ("Models", "Heights"), ("Hard conditions", "By condition")):
        page.get_by_text(link, exact=True).first.click()
        expect(page.get_by_role("table", name=table)).to_be_visible()
        assert cut_off() == [], link
