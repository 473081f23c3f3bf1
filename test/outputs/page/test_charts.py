"""How the charts answer a user in Chromium."""

import csv
import math
import re
import time
from dataclasses import replace
from datetime import datetime, timezone

import numpy as np
import pypdf
import pytest
from chart_history import HOUR, START, minutes, row
from plant import DAY
from playwright.sync_api import expect

from twin_node.common.records import Maintenance
from twin_node.outputs.page.charts import spectrum
from twin_node.outputs.page.templates import templates

MARKUP = '</script><a href="x">%{y}</a>&lt;<br>'
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
PAGE = """{% extends "frame.html.j2" %}{% from "charts.html.j2" import figure %}{% block body %}
{% for own in joints %}
<details class="joint"{{ " open" if loop.index <= unfolded }}><summary>Joint</summary>
<div class="charts">{% for chart in own %}{{ figure(chart, "wide" * loop.first) }}{% endfor %}</div>
</details>
{% endfor %}{% endblock %}"""


@pytest.fixture
def season(past):
    """Forty days of two hours' work, in which friction rises by half a per cent a day."""
    shifts = [minutes(d * DAY, d * DAY + 2 * HOUR, friction_shift=d / 200) for d in range(40)]
    past.details["joints"]["lift"]["fan"] = [
        (START + (40 + i) * DAY, 0.2 + 0.01 * i, 0.2 + 0.02 * i, 0.2 + 0.03 * i) for i in range(20)
    ]
    past.events = [Maintenance(START + 20.5 * DAY, "lift", "regrease", MARKUP)]
    return past.add(each for shift in shifts for each in shift)


def html(*joints, unfolded=1):
    values = {"live": False, "charted": True, "nonce": "test", "unfolded": unfolded}
    return templates().from_string(PAGE).render(values, joints=joints)


@pytest.fixture
def shown(browser, tmp_path):
    """Opens joints' charts far from UTC, and sees that nothing is fetched and no error logged."""
    pages, others = [], []

    def show(*joints, unfolded=1, **how):
        (file := tmp_path / "charts.html").write_text(html(*joints, unfolded=unfolded), "utf-8")
        pages.append(page := browser.new_page(timezone_id="Asia/Tokyo", **how))
        page.on("request", lambda r: r.url.startswith(("file:", "blob:")) or others.append(r.url))
        page.on("console", lambda message: others.append(message.text))
        page.on("pageerror", others.append)
        page.goto(file.as_uri())
        return page

    yield show
    for page in pages:
        page.close()
    assert not others


def drawn(page, kind):
    figure = page.locator(f"figure[data-kind='{kind}']").first
    figure.scroll_into_view_if_needed()
    figure.locator(".tools").wait_for()
    return figure


def view(figure):
    """The days since `START` that are in view."""
    ends = figure.locator(".plot").evaluate("plot => plot.layout.xaxis.range")
    times = (datetime.fromisoformat(end).replace(tzinfo=timezone.utc).timestamp() for end in ends)
    return [(time - START) / DAY for time in times]


def spot(figure, day):
    box, (first, last) = figure.locator(".nsewdrag").bounding_box(), view(figure)
    return box["x"] + box["width"] * (day - first) / (last - first), box["y"] + box["height"] / 2


def drag(figure, first, last):
    mouse, start, end = figure.page.mouse, spot(figure, first), spot(figure, last)
    mouse.move(*start)
    mouse.down()
    mouse.move(*end, steps=3)
    mouse.up()
    expect(figure.get_by_text("Reset")).to_be_enabled()


def parts(figure, name):
    """Into how many unbroken parts a line is drawn."""
    count = "(plot, name) => plot.data.find(t => t.name == name).x.filter(x => x === null).length"
    return figure.locator(".plot").evaluate(count, name)


def test_a_lone_row_shows_and_close_fault_orders_share_a_label(past, shown):
    assert "friction" not in past.add([]).charts()
    lone = past.add([row(START, sensitivity=math.inf)]).charts()["friction"]
    assert [each.name for each in lone.series] == ["friction"]
    orders = {"outer_race": 3.0, "rolling_element": 4.9, "inner_race": 5.0}
    found = {"orders": [0, 10, 20], "prominence": [1, 1, 1], "lines": orders, "fault": "none"}
    page = shown([spectrum(MARKUP, found, MARKUP), lone])
    expect(drawn(page, "friction").locator(".point")).to_be_visible()
    figure = drawn(page, "spectrum")
    assert figure.locator(".annotation-text").all_text_contents() == ["OR", "RE·IR"]
    assert figure.locator("figcaption").inner_text() == MARKUP


def test_values_and_notes_can_be_pointed_at_and_downloaded(season, shown):
    page = shown([replace(season.charts(START + 41 * DAY)["friction"], subject="../=lift")])
    figure = drawn(page, "friction")
    label = figure.locator(".hoverlayer")
    page.mouse.move(*spot(figure, 10))
    expect(label).to_contain_text(re.compile(r"2026-01-11 00:\d\d:\d\d UTC"))
    expect(label).to_contain_text("friction: 5.0 ± 1.2%")
    expect(label).to_contain_text("sensitivity: 18%")
    page.mouse.move(*spot(figure, 50))
    expect(label).to_contain_text("forecast: 40%80% interval: 30 to 50%")
    page.mouse.move(*spot(figure, 20.5))
    expect(label).to_contain_text("2026-01-21 12:00:00 UTCregreased</script><a")
    expect(label).to_contain_text('href="x">%{y}</a>&lt;<br>')
    assert page.locator("a").count() == 0
    named = figure.locator(".annotation-text").all_text_contents()
    assert named == ["warning", "end of life", "regreased", "2026-02-11"]

    files = {}
    for button in ("CSV", "PNG"):
        with figure.page.expect_download() as download:
            figure.get_by_text(button).click()
        files[download.value.suggested_filename] = download.value.path().read_bytes()
    assert files["lift_friction.png"].startswith(b"\x89PNG")
    table = list(csv.DictReader(files["lift_friction.csv"].decode("utf-8-sig").splitlines()))
    assert {key: cell for key, cell in table[-21].items() if cell} == {
        "time (UTC)": "2026-02-09T01:59:00Z",
        "friction (%)": "19.5",
        "friction sd (%)": "1.2",
        "sensitivity (%)": "18",
    }
    assert table[-1]["forecast 90th percentile (%)"] == "77"


def test_a_view_has_one_step_and_zooming_refines_it(past, shown):
    """Else the minutes at its end would look like a joint that has become noisy."""
    rows = [each._replace(rms_torque=10 + 20 * (i % 2)) for i, each in enumerate(minutes(0, DAY))]
    figure = drawn(shown([past.add(rows).charts()["rms_torque"]]), "rms_torque")
    heights = "plot => plot.data.find(trace => trace.name == 'values').y"
    *means, newest = figure.locator(".plot").evaluate(heights)
    assert (means, newest) == (pytest.approx([20] * 144, abs=1.2), 30)
    drag(figure, 0.85, 0.95)
    assert set(figure.locator(".plot").evaluate(heights)) == {10, 30}


def test_zoom_is_shared_shows_the_nights_and_outlives_an_update(season, shown):
    charts = season.charts(START + 41 * DAY)
    page = shown([charts[kind] for kind in ("friction", "temperature", "rms_torque")])
    friction, temperature = drawn(page, "friction"), drawn(page, "temperature")
    whole = view(friction)
    assert parts(friction, "friction") == 1  # Daily shifts read as a trend.
    for name, days in (("Month", 30), ("Week", 7), ("Day", 1)):
        friction.get_by_text(name).click()
        assert view(friction) == pytest.approx([39.08 - days, 39.08], abs=days / 50)
    assert parts(friction, "friction") == 40
    friction.get_by_text("Reset").click()
    assert view(friction) == whole
    drag(friction, 10, 20)
    assert view(friction) == pytest.approx([10, 20], abs=0.2)
    expect(temperature.get_by_text("Reset")).to_be_enabled()
    assert view(temperature) == view(friction)

    season.add([row(START + 15.5 * DAY, friction_shift=0.9, vibration_index=2.0)])
    charts, zoom = season.charts(START + 41 * DAY), view(friction)
    fresh = html([charts[kind] for kind in ("friction", "vibration_index", "temperature")])
    page.evaluate(
        """text => twinCharts.update(document.querySelector(".charts"),
            new DOMParser().parseFromString(text, "text/html").querySelector(".charts"))""",
        fresh[: fresh.index('<script nonce="test">')],
    )
    expect(friction.locator(".ytick").last).to_have_text("100")
    assert view(friction) == view(drawn(page, "vibration_index")) == zoom
    kinds = page.locator("figure").evaluate_all("all => all.map(each => each.dataset.kind)")
    assert kinds == ["friction", "vibration_index", "temperature"]
    page.mouse.dblclick(*spot(friction, 12))
    expect(friction.get_by_text("Reset")).to_be_disabled()


def test_today_is_a_line_unless_that_would_squeeze_the_data(past, shown):
    now = time.time()
    past.add([row(now - day * DAY) for day in range(400, 360, -1)])
    old = past.charts(now)["friction"]
    past.add([row(now - day * DAY) for day in range(40, 10, -1)])
    page = shown([replace(old, kind="old"), past.charts(now)["friction"]])
    has_line = "plot => plot.layout.shapes.some(shape => shape.name == 'today')"
    for kind, label, days in (("old", "today: 12 months later →", 39), ("friction", "today", 400)):
        figure = drawn(page, kind)
        assert figure.locator(".annotation-text").last.text_content() == label
        assert np.ptp(view(figure)) == pytest.approx(days, rel=0.03)
        assert figure.locator(".plot").evaluate(has_line) == (label == "today")
    assert parts(figure, "friction") == 2


def test_a_phone_can_read_scroll_and_zoom(season, shown):
    page = shown(season.charts(START + 41 * DAY).values(), **PHONE)
    for kind in ("rms_torque", "temperature", "friction curve", "friction"):
        figure = drawn(page, kind)
    illegible = """texts => texts.filter(text => {
        const own = text.getBoundingClientRect();
        const box = text.closest(".plot").getBoundingClientRect();
        const size = parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a;
        return own.width && (size < 10.99 || own.left < box.left || own.right > box.right
            || own.top < box.top || own.bottom > box.bottom);
    }).map(text => text.textContent)"""
    assert page.locator(".plot text").count() > 30
    assert page.locator(".plot text").evaluate_all(illegible) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    finger = page.context.new_cdp_session(page)

    def swipe(start, end):
        for i, (x, y) in enumerate(np.linspace(start, end, 6).tolist()):
            touch = {"type": "touchMove" if i else "touchStart", "touchPoints": [{"x": x, "y": y}]}
            finger.send("Input.dispatchTouchEvent", touch)
        finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    page.touchscreen.tap(*spot(figure, 10))
    expect(figure.locator(".hoverlayer")).to_contain_text("friction: 5.0")
    assert page.locator(".hoverlayer text").evaluate_all(illegible) == []
    swipe(spot(figure, 10), spot(figure, 30))
    assert view(figure) == pytest.approx([10, 30], abs=0.5)
    before, (x, y) = page.evaluate("scrollY"), spot(figure, 20)
    swipe((x, y + 60), (x, y - 60))
    for _ in range(50):
        if page.evaluate("scrollY") > before + 50:
            break
        page.wait_for_timeout(100)
    assert page.evaluate("scrollY") > before + 50


def test_charts_are_drawn_when_seen_or_printed(season, shown, tmp_path):
    charts = [season.charts()[kind] for kind in ("friction", "rms_torque")]
    joints = [[replace(chart, subject=str(j)) for chart in charts] for j in range(12)]
    page = shown(*joints, unfolded=4, viewport={"width": 900, "height": 500})
    drawn(page, "rms_torque")
    fourth, last = (page.locator("details").nth(j) for j in (3, 11))
    assert fourth.locator("svg").count() == 0
    page.pdf(path=tmp_path / "charts.pdf", format="A4")
    texts = [each.extract_text() for each in pypdf.PdfReader(tmp_path / "charts.pdf").pages]
    assert len(texts) <= 2
    assert "".join(texts).count("end of life") == 4
    assert last.locator("svg").count() == 0
    last.locator("summary").click()
    last.locator(".wide").scroll_into_view_if_needed()
    expect(last.get_by_text("end of life")).to_be_visible()
    first = drawn(page, "friction").locator(".plot")
    width = str(first.evaluate("plot => plot.clientWidth"))
    expect(first.locator("svg").first).to_have_attribute("width", width)


def test_without_javascript_a_chart_says_so(season, shown):
    page = shown(season.charts().values(), java_script_enabled=False)
    assert "needs JavaScript" in page.locator("figure").first.inner_text()
