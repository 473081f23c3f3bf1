"""The fleet's page, in Chromium."""

import io
import time

import pytest
from fleets import answering, healthy, wearing
from plant import command
from playwright.sync_api import expect
from pypdf import PdfReader

ROWS = ".ranking tbody tr:visible"
HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def written(template, many, tmp_path_factory):
    """The page of those robots, a missing one and a live one, and that one's address."""
    out = tmp_path_factory.mktemp("page") / "fleet.html"
    with answering(wearing(healthy(template, HOSTILE), "yaw", days=1)) as url:
        assert command("fleet", many, many / ("long" * 30), url, "--out", out).code == 0
    return out, url


@pytest.fixture
def page(browser):
    opened, problems = browser.new_page(viewport={"width": 1280, "height": 1000}), []
    opened.on("request", lambda asked: asked.url.startswith("file:") or problems.append(asked.url))
    opened.on("console", lambda message: problems.append(message.text))
    opened.on("pageerror", problems.append)
    yield opened
    opened.close()
    assert problems == []


def test_the_first_screen_has_the_work_and_the_silent_and_links_to_live_pages(page, written):
    page.goto(written[0].as_uri())
    expect(page.locator(ROWS).first).to_contain_text("Replace bend's gear now")
    expect(page.get_by_text("The robot is silent").first).to_be_in_viewport()
    expect(page.get_by_role("link", name=HOSTILE)).to_have_attribute("href", written[1])
    expect(page.locator("#outdated")).to_be_hidden()
    assert page.locator("#sound tbody tr:visible").count() == 0
    page.locator("#sound button").click()
    assert page.locator("#sound tbody tr:visible").count() > 200


def test_the_filter_finds_folded_rows_and_outlasts_a_reload(page, written):
    page.goto(written[0].as_uri())
    for words, count in {"blind": 2, "simulated": 3, "nothing such": 0, "CELL001 lift": 1}.items():
        page.get_by_label("Filter").fill(words)
        expect(page.locator(ROWS)).to_have_count(count)
    page.reload()
    expect(page.locator(ROWS)).to_have_count(1)
    expect(page.get_by_role("status")).to_contain_text("1 of 24")


def test_nothing_is_tiny_or_cut_off_on_a_phone(page, written):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(written[0].as_uri())
    sizes = page.locator("main *:visible").evaluate_all(
        "all => all.map(e => [parseFloat(getComputedStyle(e).fontSize), "
        "e.getBoundingClientRect().right, e.scrollWidth - e.clientWidth])"
    )
    fonts, edges, clipped = zip(*sizes, strict=True)
    assert (min(fonts) >= 12, max(edges) <= 390, max(clipped) <= 1) == (True, True, True)


def test_paper_has_all_the_work_on_a_few_sheets(page, written):
    page.goto(written[0].as_uri())
    work = page.locator("#work tbody th").all_text_contents()
    assert len(work) > page.locator("#work tbody tr:visible").count()
    sheets = PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    text = "".join("".join(sheet.extract_text().split()) for sheet in sheets)
    assert all("".join(name.split()) in text for name in work)
    assert len(sheets) <= 2


def test_a_wall_screen_sees_that_it_is_old_and_takes_the_next_page(page, made, stored, tmp_path):
    def write(*statuses):
        command("fleet", stored(*statuses), "--out", tmp_path / "f.html", "--refresh", 60)

    write(made("arm"))
    page.clock.install(time=time.time())
    page.goto((tmp_path / "f.html").as_uri())
    expect(page.locator(ROWS)).to_have_count(3)
    dot, banner = page.locator("#counts .dot"), page.locator("#outdated")
    expect(dot).not_to_have_css("background-color", "rgba(0, 0, 0, 0)")
    page.clock.set_system_time(time.time() + 600)
    expect(banner).to_contain_text("This page is 10 minutes old")
    expect(dot).to_have_css("background-color", "rgba(0, 0, 0, 0)")
    page.clock.set_system_time(time.time() - 3600)
    expect(banner).to_contain_text("clock is behind")
    page.clock.set_system_time(time.time())
    write(wearing(made("other"), "yaw"))
    page.clock.fast_forward(60_000)
    expect(page.locator("#counts")).to_contain_text("1 warning")
    expect(banner).to_be_hidden()
