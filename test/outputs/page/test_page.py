"""The page, in a real browser."""

from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from plant import DAY, EPOCH, Robot, work, write_csv
from playwright.sync_api import sync_playwright

from twin_node.common.errors import TwinError
from twin_node.outputs.page import serving

MARKUP = '</title></svg><img src=x onerror="document.title=1">'


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program("chromium"), args=["--disable-quic"]
        )


def opened(browser, robot, **how):
    """The robot's report, having fetched nothing and logged no error."""
    out, page, others = robot.folder / "report.html", browser.new_page(**how), []
    assert robot("report", "--out", out).code == 0
    page.on("request", lambda request: others.append(request.url))
    page.on("console", lambda message: others.append(message.text))
    page.goto(out.as_uri())
    assert others == [out.as_uri()]
    return page


def test_the_top_says_which_joint_and_what_to_do(browser, worn):
    page = opened(browser, worn)
    assert page.inner_text("h1") == "lift needs you"
    assert "Regrease and inspect" in page.inner_text("#verdict")
    assert page.inner_text("#joints tr:nth-child(2)").split()[:2] in (
        ["lift", "+30%"],
        ["lift", "+29%"],
    )
    page.click("#joints a")
    lift = page.locator(":target")
    assert "unknown: no output encoder" in lift.inner_text()
    now, then = (lift.locator(f"polyline.{name}").bounding_box() for name in ("now", "baseline"))
    assert now["y"] < then["y"]


def test_a_season_shows_its_phases_forecast_and_maintenance(browser, robot):
    shifts = {day: [0, 0.01 * 1.16 ** (day - 10), 0] for day in range(3, 34)}
    robot.store(*(work(day, 5, shift, celsius=30, rate=50) for day, shift in shifts.items()))
    robot("maintenance", "regrease", "yaw", "--at", EPOCH + 33.5 * DAY, "--note", MARKUP)
    page = opened(browser, robot, viewport={"width": 390, "height": 800})
    assert page.inner_text("h1").startswith("lift needs you by 2025-07")
    for mark in ("polygon.accelerated", "polygon.fan", "polyline.measured"):
        assert page.locator(f"#joint-2 .wide {mark}").last.is_visible()
    assert page.locator("#joint-1 .wide text.event").text_content().endswith(MARKUP + "regrease")
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_names_stay_text_and_unknowns_say_why(browser, tmp_path):
    names = [MARKUP, "b", "c"]
    robot = Robot(tmp_path).configure(
        robot=MARKUP, urdf=None, tool_links=[], joints=dict.fromkeys(names)
    )
    robot("replay", write_csv(tmp_path / "run.csv", work(0, 2), names))
    page = opened(browser, robot)
    assert (page.title(), page.locator("img").count()) == (f"{MARKUP}: joint health", 0)
    assert page.inner_text("h1").startswith("Too early to tell")
    assert MARKUP in page.inner_text("#joints")
    assert "not enough motion" in page.inner_text("#joints")


def test_the_server_is_live_read_only_and_local(browser, robot):
    with serving(robot.config, robot.state, port=0) as address:
        page = browser.new_page()
        page.goto(address)
        assert page.inner_text("h1") == "No joint needs you"
        robot.store(work(5, 30, shift=[0, 0, 0.3], celsius=30))
        page.reload()
        assert page.inner_text("h1") == "bend needs you"

        def code(method, path, **headers):
            connection = HTTPConnection(urlsplit(address).netloc)
            connection.request(method, path, headers=headers)
            return connection.getresponse().status

        assert address.startswith("http://127.0.0.1:")
        assert [code("POST", "/"), code("GET", "/twin.sqlite3")] == [501, 404]
        assert code("GET", "/", Host="elsewhere.example") == 403
        taken = serving(robot.config, robot.state, port=urlsplit(address).port)
        with pytest.raises(TwinError, match="--port"), taken:
            pass
