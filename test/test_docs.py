"""The manual's links lead somewhere, and so do the mentions of its pages in the source."""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = sorted([ROOT / "README.md", ROOT / "models/README.md", *ROOT.glob("docs/*.md")])
SOURCES = "twin_node", "benchmarks", "config", "dashboards", "examples", "include", "launch"


def parsed(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def links(page):
    inline = [child for token in parsed(page) for child in token.children or ()]
    targets = [token.attrs.get("href") or token.attrs.get("src") for token in inline]
    return [target for target in targets if target and "://" not in target]


def anchors(page):
    """As GitHub makes them from the headings."""
    tokens = parsed(page)
    titles = [tokens[i + 1].content for i, each in enumerate(tokens) if each.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def resolves(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_resolves(page):
    assert [link for link in links(page) if not resolves(page, link)] == []


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in links(ROOT / "README.md")}
    assert set(PAGES) - linked == {ROOT / "README.md"}


def test_the_source_names_only_pages_that_exist():
    files = [path for folder in SOURCES for path in (ROOT / folder).rglob("*.*")]
    mentions = {
        (str(path.relative_to(ROOT)), name.decode())
        for path in [ROOT / "package.xml", *files]
        if path.is_file() and path.suffix != ".pyc"
        for name in re.findall(rb"docs/\S+?\.md", path.read_bytes())
    }
    assert mentions
    assert sorted(each for each in mentions if not (ROOT / each[1]).exists()) == []


def test_every_parameter_of_the_controller_is_documented():
    source = (ROOT / "include/twin_controller/src/parameters.hpp").read_text("utf-8")
    names = re.findall(r'get\(node, "(\w+)"', source)
    text = (ROOT / "docs/corrections.md").read_text("utf-8")
    assert names
    assert [name for name in names if f"`{name}`" not in text] == []
