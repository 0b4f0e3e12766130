"""A count under way, in a real browser: what the pilot sees, and what reloads, restarts and Stop do to it."""

import re
import signal
import sys
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from tests.agronomy.plantings import surveyed
from tests.agronomy.test_holes import flown, leg
from tests.conftest import SAMPLE, ffmpeg, free_port, summary_in, wait_for
from tests.dashboard.conftest import PHONE, has_ended, release
from tests.streams import push
from tobaccostream.dashboard import preview

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
OVERFLOWING = "parts => parts.filter(part => part.scrollWidth > part.clientWidth + 1).map(part => part.textContent)"
RED_IN_THE_MIDDLE = """canvas => {
    const [red, green] = canvas.getContext("2d").getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data;
    return red > 200 && green < 50;
}"""


def enter(page, label, value):
    page.get_by_label(re.compile(f"^{label}")).and_(page.locator("input:not([type=radio])")).fill(str(value))
    page.keyboard.press("Enter")


def push_form(page):
    page.get_by_text("Drone pushes to me").click()
    return page.get_by_test_id("stCode")


def listen(page, key):
    """Start listening on loopback, with a double click, and return the address."""
    port, shown = free_port(), push_form(page)
    page.get_by_label("Listen on this computer").click()
    page.get_by_role("option", name="127.0.0.1").click()
    expect(shown).to_contain_text("127.0.0.1")
    enter(page, "Port", port)
    expect(shown).to_contain_text(f":{port}/")
    enter(page, "Stream key", key)
    expect(shown).to_contain_text(f"/{key}")
    page.get_by_role("button", name="Start counting").dblclick()
    address = f"rtmp://127.0.0.1:{port}/live/{key}"
    expect(page.locator("#address")).to_have_text(address)
    return address


def count_a_long_file(page, tmp_path):
    ffmpeg("-stream_loop", 99, "-i", SAMPLE, "-c", "copy", tmp_path / "long.mp4")
    page.get_by_text("File or folder", exact=True).click()
    enter(page, "Path", tmp_path / "long.mp4")
    page.get_by_role("button", name="Start counting").dblclick()
    expect(page.locator("#preview")).to_be_visible()
    return Path("long-count")


def test_a_push_from_a_wrong_key_to_its_result_on_a_phone_and_a_laptop(tab, spawn, counted, dashboard):
    laptop = tab()
    push_form(laptop)
    enter(laptop, "Stream key", "my key")
    expect(laptop.get_by_role("alert")).to_contain_text("no spaces")
    expect(laptop.get_by_role("button", name="Start counting")).to_have_count(0)
    laptop.reload()
    push_form(laptop)
    laptop.get_by_text("Record the feed").click()
    address = listen(laptop, "k1")
    (folder,) = Path().glob("live-*")

    # A wrong key is named, as text, and none of the long status is cut off.
    assert push(spawn, address.replace("k1", "<b>old")).wait(60) != 0
    expect(laptop.locator("#advice")).to_contain_text("It sent “<b>old”")
    assert not laptop.locator("#advice, #title, #address, dd").evaluate_all(OVERFLOWING)

    # The count outlasts its tab, and on a phone all that the pilot needs is on the first screen.
    phone, asked = tab(laptop.url, PHONE, "dark"), []
    phone.on("request", lambda request: asked.append(request.url))
    laptop.close()
    sender = push(spawn, address, speed=2)
    expect(phone.locator("#preview")).to_have_js_property("naturalWidth", 960)
    for part in ("#count", "#stop", "#advice", "#preview", "#address"):
        expect(phone.locator(part)).to_be_in_viewport(ratio=1)
    expect(phone.locator("#facts")).to_contain_text("recording-001.ts")
    assert sender.wait(60) == 0
    phone.reload()
    expect(phone.locator("#advice")).to_contain_text("The sender has finished")
    expect(phone.locator("#address")).to_have_text(address)
    expect(phone.locator("#conditions")).to_contain_text("light: ")
    assert all(url.removeprefix("blob:").startswith((dashboard.url, "data:")) for url in asked)

    # A hole is told and drawn, also once the sender has finished. The sample's flight has none.
    assert "hole" not in phone.locator("#advice").inner_text() and not phone.locator("#map").evaluate(RED_IN_THE_MIDDLE)
    holed = preview.coverage(surveyed(flown([*leg(0), *leg(23)])), flying=True)
    phone.route("**/api/counts/*/map", lambda route: route.fulfill(json=holed))
    phone.reload()
    expect(phone.locator("#advice")).to_contain_text("1 hole to fly again")
    wait_for(lambda: phone.locator("#map").evaluate(RED_IN_THE_MIDDLE))

    # Stop in one tab takes every tab to the result.
    laptop = tab()
    laptop.get_by_role("button", name="Still counting").click()
    laptop.get_by_role("button", name="Stop").dblclick()
    for page in (laptop, phone):
        expect(page.get_by_text("The feed is recorded in recording-001.ts")).to_be_attached()
    assert summary_in(folder)["count"] == pytest.approx(counted[0].count, rel=0.01) and summary_in(folder)["reliable"]


@posix_only
def test_a_count_goes_on_without_its_server_and_is_saved_when_that_is_killed(tab, spawn, dashboard):
    page = tab()
    address = listen(page, "k2")
    push(spawn, address, before=("-stream_loop", -1))
    expect(page.locator("#facts")).to_contain_text("Connected")
    (folder,), workers = Path().glob("live-*"), psutil.Process(dashboard.process.pid).children()

    dashboard.process.send_signal(signal.SIGSTOP)
    expect(page.locator("#advice")).to_contain_text("No connection to the dashboard")
    expect(page.locator("#facts")).not_to_contain_text("Connected")
    wait_for((folder / "summary.json").exists)
    saved = summary_in(folder)["seconds"]["total"]
    wait_for(lambda: summary_in(folder)["seconds"]["total"] > saved)

    dashboard.stop()
    wait_for(lambda: all(map(has_ended, workers)))
    assert (folder / "report.html").exists() and not summary_in(folder)["reliable"]

    # The open tab finds the result by itself, and the drone's app needs no new address.
    dashboard.start()
    expect(page.get_by_text("The dashboard was ended before the feed was")).to_be_attached()
    expect(push_form(tab())).to_have_text(address)


def test_stop_is_heard_at_once_and_the_result_says_how_far_it_got(tab, tmp_path):
    page, held = tab(), []
    folder = count_a_long_file(page, tmp_path)
    page.route("**/stop", lambda route: held.append(route))  # the sign may not wait for the server
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("button", name="Stopping…")).to_be_disabled()
    expect(page.locator("#advice")).to_contain_text(re.compile(r"Stopping at \d+%"))
    release(page, held)
    expect(page.get_by_text(re.compile(r"The count was stopped after \d+% of the footage"))).to_be_attached()
    assert [*Path().glob("*-count*")] == [folder] and not summary_in(folder)["complete"]


@posix_only
def test_ending_the_server_saves_a_file_count_and_leaves_no_process(tab, dashboard, tmp_path):
    folder = count_a_long_file(tab(), tmp_path)
    workers = psutil.Process(dashboard.process.pid).children()
    dashboard.process.terminate()
    dashboard.process.wait(60)
    assert workers and all(map(has_ended, workers))
    assert summary_in(folder)["count"] and (folder / "report.html").exists()
    assert any("was stopped after" in note for note in summary_in(folder)["warnings"])
