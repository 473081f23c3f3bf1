"""The report, in a real browser."""

import re
import time

import numpy as np
import pytest
from plant import DAY, EPOCH, Robot, work, write_csv
from pypdf import PdfReader

MARKUP = '</title></script></svg><img src=x onerror="document.title=1">'
PHONE = {"viewport": {"width": 390, "height": 800}}

ILLEGIBLE = """() => {
  const found = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let text; (text = texts.nextNode()); ) {
    const range = new Range(), holder = text.parentElement;
    range.selectNode(text);
    const box = range.getBoundingClientRect();
    if (!text.data.trim() || !box.width || holder.closest("#js-plotly-tester")) continue;
    const size = parseFloat(getComputedStyle(holder).fontSize) * (holder.getScreenCTM?.().a || 1);
    if (size < 11 || box.left < 0 || box.right > innerWidth) found.push(text.data);
  }
  return found;
}"""


def row(page, joint):
    return page.locator("#joints tbody tr", has=page.get_by_role("link", name=joint))


def test_the_top_leads_with_what_to_do_and_the_evidence_follows(opened, worn):
    page = opened(worn)
    assert page.inner_text("#verdict h1") == "Regrease and inspect lift's gear"
    assert re.match(r"Friction is (29|30)% ± \d% above", page.inner_text("#verdict li"))
    assert re.search(r"lift\s.*\s\+(29|30)%", page.inner_text("#joints tbody tr"))
    assert page.locator("button", has_text="Acknowledge").count() == 0
    assert not page.is_visible("#joint-1-facts")
    page.click("#joints a:text('yaw')")
    page.wait_for_selector("#joint-1-facts")
    assert "no output encoder" not in page.inner_text("#joint-1")
    page.click("#joint-1 summary:text-matches('Not measured: .*backlash')")
    assert "no output encoder" in page.inner_text("#joint-1")


def test_a_regreasing_is_not_good_news_until_friction_confirms_it(opened, failing):
    due = failing.status()["joints"]["lift"]["end_of_life"]["low"]
    page = opened(failing)
    assert page.inner_text("#verdict h1") == f"Regrease and inspect lift's gear by {due}"
    assert "days" in row(page, "lift").inner_text()

    failing("maintenance", "regrease", "lift", "--at", EPOCH + 32.5 * DAY, "--note", MARKUP)
    page = opened(failing)
    assert page.inner_text("#verdict h1") == "lift: Regreased, not yet confirmed"
    assert row(page, "lift").get_attribute("class") == "notice"
    assert due not in page.inner_text("main")
    assert "no end in sight" not in row(page, "lift").inner_text()
    assert MARKUP in page.inner_text("#joint-2-facts")
    assert "twin excite" not in page.inner_text("#joint-2-facts")
    assert page.locator("img").count() == 0
    assert "lift: Regreased, not yet confirmed." in failing("status").out


@pytest.mark.parametrize(
    ("shift", "summary"), [(0.0, "No wear seen"), (0.3, "Replace lift's gear")]
)
def test_the_friction_after_a_regreasing_decides(opened, worn, shift, summary):
    worn("maintenance", "regrease", "lift", "--at", EPOCH + 5.5 * DAY)
    worn.store(work(6, 150, [0, shift, 0], celsius=30, rate=50))
    assert row(opened(worn), "lift").locator(".summary").inner_text().startswith(summary)


def test_a_silent_sensor_is_to_be_checked_and_leaves_its_joint_to_friction(opened, healthy):
    sensor = {"joint": "lift", "topic": "shake", "rate_hz": 10_000}
    healthy.configure(vibration={"lift_accel": sensor})
    healthy.store(work((time.time() - EPOCH) / DAY - 0.1, 65, celsius=30, rate=50))
    page = opened(healthy)
    assert page.inner_text("#verdict h1") == "Check the vibration sensor lift_accel"
    assert row(page, "lift").get_attribute("class") == "unknown"
    assert "friction alone, since sensor lift_accel is silent" in row(page, "lift").inner_text()
    assert "friction alone, since sensor lift_accel is silent (lift)" in healthy("status").out
    assert "sensor silent" in row(page, "lift").inner_text()


def test_old_data_and_an_old_report_say_so(opened, healthy):
    page = opened(healthy)
    assert re.fullmatch(r"No wear seen until \d+ \w+ ago", page.inner_text("#verdict h1"))
    assert page.locator(".sound").count() == 0
    assert not page.is_visible("#outdated")
    page.clock.set_system_time(time.time() + 3 * DAY)
    page.reload()
    assert page.inner_text("#outdated h1") == "This report was made 3 days ago"


def test_a_phone_shows_every_word_whole(opened, failing):
    page = opened(failing, **PHONE)
    for figure in page.locator("#joint-2 figure").all():
        figure.scroll_into_view_if_needed()
        figure.locator("svg text").first.wait_for()
    assert re.search(r"\d+ \w+ \(\d+ \w+ to \d+ \w+\)", row(page, "lift").inner_text())
    assert page.evaluate(ILLEGIBLE) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_paper_takes_two_pages_and_has_every_joint_and_the_worn_ones_charts(opened, failing):
    page = opened(failing)
    life = row(page, "lift").locator("[data-label=RUL]").inner_text()
    page.pdf(path=(out := failing.folder / "report.pdf"), format="A4")
    sheets = [" ".join(sheet.extract_text().split()) for sheet in PdfReader(out).pages]
    assert len(sheets) <= 2
    assert all(words in sheets[0] for words in ("Regrease and inspect", "yaw", "bend", life))
    assert "end of life" in " ".join(sheets).partition("Remaining useful life")[2]


def test_names_stay_text_and_unknowns_say_why(opened, tmp_path):
    names = [MARKUP, "b", "c"]
    robot = Robot(tmp_path).configure(
        robot=MARKUP, urdf=None, tool_links=[], joints=dict.fromkeys(names)
    )
    block = work(0, 4)
    block.effort[:, 2] = np.nan
    robot("replay", write_csv(tmp_path / "run.csv", block, names))
    page = opened(robot, **PHONE)
    assert (page.title().startswith(f"{MARKUP}: "), page.locator("img").count()) == (True, 0)
    assert page.inner_text("#verdict h1") == "Cannot tell how these joints are"
    assert "Learning its baseline" in row(page, MARKUP).inner_text()
    assert "Cannot tell: its samples lack effort" in page.inner_text("#joints")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
