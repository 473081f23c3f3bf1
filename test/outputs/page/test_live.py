"""The live page of a real `LiveTwin`, in a real browser."""

import json
import os
import re
import resource
import signal
import threading
import time
from contextlib import contextmanager
from http.server import HTTPServer, SimpleHTTPRequestHandler
from urllib.request import urlopen

import pytest
from children import estimators, eventually
from plant import DAY, EPOCH, Robot, work
from playwright.sync_api import expect

import twin_node
from twin_node.state.reader import Reader

TOKEN = "correct horse battery staple"
NOTE = "<b>2 g</b> of 4B No. 2"

expect.set_options(timeout=60_000)


def step(twin, block, i):
    signals = ("position", "velocity", "effort", "temperature")
    twin.step(block.t[i], **{name: getattr(block, name)[i] for name in signals})


@contextmanager
def running(twin, day=6, **how):
    """The robot works, at its own pace."""
    block, stopping = work(day, 120, celsius=30, rate=50, **how), threading.Event()

    def run():
        for i in range(len(block.t)):
            if stopping.wait(0.02):
                return
            step(twin, block, i)

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


@contextmanager
def watched(browser, robot, **how):
    config = robot.folder / "robot.yaml"
    with (
        twin_node.LiveTwin(config, robot.state, page=True, port=0, **how) as twin,
        browser.new_context() as context,
    ):
        page, errors = context.new_page(), []
        page.on("pageerror", errors.append)
        page.goto(twin.address)
        yield twin, page
        assert errors == []


def headline(page):
    return page.locator("h1:visible").first


def test_a_new_twin_says_what_it_waits_for_and_how_far_it_has_got(browser, tmp_path):
    with watched(browser, Robot(tmp_path).configure(), simulated=True) as (twin, page):
        expect(headline(page)).to_have_text("Waiting for the first joint states")
        assert not re.search("needs maintenance|no end in sight", page.inner_text("body"))
        block = work(0, 30, rate=50)
        for i in range(len(block.t)):
            step(twin, block, i)
        with running(twin, day=30 / DAY):
            expect(headline(page)).to_contain_text("Too early to tell")
            expect(page.locator("#joints .summary").first).to_have_text(
                re.compile(r"Learning its baseline: [4-6]\d% of the motion")
            )
            assert 0.4 < page.locator("progress").first.evaluate("bar => bar.value") < 0.7
        assert page.locator(".sound").count() == 0


def test_a_page_reloaded_at_a_joint_goes_on_refreshing_and_misses_its_twin(browser, healthy):
    with watched(browser, healthy) as (twin, page):
        with running(twin):
            page.click("#joints a:text('lift')")
            page.reload()
            expect(headline(page)).to_have_text("No joint needs maintenance")
            expect(page.locator("#joint-2-facts")).to_be_visible()
            green = page.locator("#joint-2 .dot").evaluate("e => getComputedStyle(e).background")
            with urlopen(twin.address + "metrics") as metrics:
                assert b'twin_friction_shift{joint="lift",robot="three"}' in metrics.read()
        twin.close()
        expect(headline(page)).to_have_text(re.compile(r"The twin does not answer: .* seconds ago"))
        expect(headline(page)).to_be_in_viewport()
        assert (
            page.locator("#joint-2 .dot").evaluate("e => getComputedStyle(e).background") != green
        )
    assert "The twin is not running: the last data came" in healthy("status").out


def test_data_that_stops_is_the_headline_ahead_of_wear(browser, worn):
    with watched(browser, worn) as (twin, page):
        with running(twin, shift=[0, 0.3, 0]):
            expect(headline(page)).to_have_text("Regrease and inspect lift's gear")
        expect(headline(page)).to_have_text(re.compile(r"The robot is silent: .* \d+ seconds ago"))
        expect(page.locator("#verdict")).to_contain_text("Still to do: Regrease and inspect lift")


def test_failing_storage_and_a_hung_estimator_are_the_headline(browser, healthy):
    with watched(browser, healthy) as (twin, page), running(twin):
        (estimator,) = estimators(os.getpid())
        expect(headline(page)).to_have_text("No joint needs maintenance")
        unlimited = resource.prlimit(estimator, resource.RLIMIT_FSIZE)
        resource.prlimit(estimator, resource.RLIMIT_FSIZE, (0, unlimited[1]))
        try:
            expect(headline(page)).to_have_text("Restore the twin's storage now")
            expect(page.locator("#verdict")).to_contain_text("Nothing is being stored")
            assert "storage" not in [alert["kind"] for alert in healthy.status()["alerts"]]

            os.kill(estimator, signal.SIGSTOP)
            lost = re.compile(r"The twin has stopped reporting: .* \d+ seconds ago")
            expect(headline(page)).to_have_text(lost)
            assert page.locator(".sound").count() == 0
            checked = healthy("status", "--check")
            assert (checked.code, bool(lost.search(checked.out))) == (1, True)
        finally:
            resource.prlimit(estimator, resource.RLIMIT_FSIZE, unlimited)
            os.kill(estimator, signal.SIGCONT)
        expect(headline(page)).to_have_text("No joint needs maintenance")


def log(robot):
    with Reader(robot.state, robot.config.robot) as reader:
        return [event[1:] for event in reader.maintenance()]


def record(page, kind, note="", when=""):
    page.click("#verdict button:text('Record work')")
    page.check(f"#work [value={kind}]")
    page.fill("#work [name=note]", note)
    page.fill("#work [name=time]", when)
    page.click("#work .primary")


@pytest.fixture
def another_site(tmp_path):
    class Empty(SimpleHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Empty) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


FORGE = """async ([address, body]) => {
  const send = (how) => fetch(address + "acknowledge", { method: "POST", body, ...how });
  await Promise.allSettled([
    send({ headers: { "Content-Type": "application/json" } }),
    send({ headers: { "Content-Type": "application/json" }, mode: "no-cors" }),
    send({ body: new Blob([body], { type: "application/json" }), mode: "no-cors" }),
  ]);
  const frame = Object.assign(document.createElement("iframe"), { src: address });
  await new Promise((loaded) => document.body.append(Object.assign(frame, { onload: loaded })));
}"""


def test_the_page_acknowledges_and_records_work_and_no_other_site_can(browser, worn, another_site):
    with watched(browser, worn) as (twin, page), running(twin, shift=[0, 0.3, 0]):
        other = page.context.new_page()
        other.goto(another_site)
        other.evaluate(FORGE, [twin.address, json.dumps({"alerts": [1]})])
        assert other.frames[1].locator("#verdict").count() == 0
        assert not (worn.state / "requests").exists()
        other.close()

        page.click("button:text('Acknowledge')")
        expect(page.locator("#verdict small")).to_contain_text("acknowledged")
        assert worn.status()["alerts"][0]["acknowledged"] == pytest.approx(time.time(), abs=60)

        record(page, "regrease", when="2999-01-01T00:00")
        expect(page.locator("#work .problem")).to_contain_text("is in the future")
        page.click("#work .cancel")
        record(page, "regrease", NOTE)
        expect(headline(page)).to_have_text("lift: Regreased, not yet confirmed")
        expect(page.locator("#joint-2-facts")).to_contain_text(NOTE)
        assert log(worn) == [("lift", "regrease", NOTE)]
    assert worn("undo", "--force").code == 0
    assert log(worn) == []


def test_with_a_token_the_page_asks_for_it_once(browser, worn, monkeypatch):
    monkeypatch.setenv("TWIN_PAGE_TOKEN", TOKEN)
    with watched(browser, worn) as (twin, page), running(twin, shift=[0, 0.3, 0]):
        assert TOKEN not in page.content()
        page.click("#acknowledge-1")
        page.fill("#token input", TOKEN.upper())
        page.press("#token input", "Enter")
        expect(page.locator("#token .problem")).to_have_text("That token was refused.")
        assert not (worn.state / "requests").exists()
        page.fill("#token input", TOKEN)
        page.press("#token input", "Enter")
        expect(page.locator("#verdict small").first).to_contain_text("acknowledged")
        record(page, "replace")
        eventually(lambda: log(worn) == [("lift", "replace", "")])
        expect(page.locator("#joints")).to_contain_text("Replaced. Learning its baseline")
    assert worn.status()["time"] > EPOCH + 6 * DAY
