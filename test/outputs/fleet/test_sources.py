"""Every source is a robot, or a row that says why it is not."""

import lzma
import shutil
import socket
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from fleets import DAY, answering, store, wearing
from plant import command

from twin_node.outputs.fleet.sources import Page
from twin_node.outputs.page.server import serving
from twin_node.state import checkpoints
from twin_node.state.database import FILE
from twin_node.state.session import Session
from twin_node.state.store import Store

FORMAT1 = Path(__file__).parents[2] / "state" / "format1"


def by_source(document):
    return {source: robot for robot in document["robots"] for source in robot["sources"]}


def names(document):
    return sorted(robot["robot"] for robot in document["robots"])


def test_folders_backups_pages_and_lists_are_one_fleet(robot, tmp_path, made, fleet):
    store(tmp_path / "plant" / "line" / "a" / "state", made("a"))
    (tmp_path / "plant" / "line" / "a" / "logs").mkdir()
    store(robot.state, made("three"))
    assert checkpoints.take(shutil.copytree(robot.state, tmp_path / "plant" / "b"), "three")
    shutil.copy(store(tmp_path / "c", made("c")) / FILE, tmp_path / "plant" / "c.sqlite3")
    store(tmp_path / "d d", made("d"))
    with answering(made("e")) as url:
        (tmp_path / "list").write_text(f"\ufeff# Hall 2\r\n\r\nd d  # Beside the list\n{url}#yaw\n")
        found = fleet(tmp_path / "plant", "--list", tmp_path / "list", tmp_path / "plant" / "b")
    assert names(found) == ["a", "c", "d", "e", "three"]
    assert all(len(robot["sources"]) == 1 for robot in found["robots"])
    assert (found["level"], by_source(found)[url]["page"]) == ("sound", url)


def test_without_sources_it_reads_the_default_root(tmp_path, made, fleet, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    nothing = command("fleet")
    assert nothing.code == 2
    assert "holds no robot" in nothing.err
    store(tmp_path / "twin_node" / "arm", made("arm"))
    store(tmp_path / "twin_node" / "arm.simulated", made("arm") | {"simulated": True})
    assert names(fleet()) == ["arm", "arm (simulated)"]


def test_an_owned_state_its_page_and_its_older_backup_are_one_robot(robot, worn, fleet, tmp_path):
    backup = checkpoints.backup(robot.state, "three", tmp_path / "before.sqlite3")
    with Session(worn.config, worn.state), serving(worn.config, worn.state, port=0) as url:
        found = fleet(backup, worn.state, url, f"{url}status.json")
    (one,) = found["robots"]
    assert (one["robot"], one["page"], one["level"]) == ("three", url, "warning")
    assert set(one["sources"]) == {url, str(worn.state), str(backup)}
    first = found["ranking"][0]
    assert (first["joint"], first["action"]) == ("lift", worn.status()["alerts"][0]["action"])


def test_two_robots_of_one_name_are_both_shown(robot, worn, made, fleet):
    """Even where one state was copied from the other, or a backup has an alert of its own."""
    assert names(fleet(robot.state, worn.state)) == sorted(
        f"three at {each.state}" for each in (robot, worn)
    )
    older = store(robot.folder / "older", wearing(made("arm", age=DAY), "yaw"))
    with answering(made("arm")) as url:
        assert len(fleet(older, url)["robots"]) == 2
    with answering(made("arm", "other")) as url:
        found = command("fleet", store(robot.folder / "sound", made("arm", age=DAY)), url)
    assert "2 robots are named arm" in found.out


def test_a_released_state_and_daemon_are_read_unchanged_and_without_numpy(tmp_path, fleet):
    (tmp_path / FILE).write_bytes(before := lzma.decompress((FORMAT1 / f"{FILE}.xz").read_bytes()))
    with answering((FORMAT1 / "status.json").read_bytes()) as url:
        stored, served, both = fleet(tmp_path), fleet(url), fleet(tmp_path, url)
    assert stored["ranking"] == served["ranking"] == both["ranking"]
    first = stored["ranking"][0]
    assert (first["joint"], first["due"], first["overdue"]) == ("lift", "2025-06-29", True)
    assert {row["level"] for row in stored["ranking"][1:]} == {"unknown"}
    assert (tmp_path / FILE).read_bytes() == before
    run = [sys.executable, "-X", "importtime", "-m", "twin_node.cli", "fleet", tmp_path]
    imports = subprocess.run(run, capture_output=True, text=True, check=True).stderr
    assert "sqlite3" in imports
    assert "numpy" not in imports


def test_each_bad_folder_is_a_row_that_says_why(robot, tmp_path, made, fleet):
    root = tmp_path / "fleet"
    for name in ("good", "cut", "newer"):
        store(root / name, made(name))
    (root / "cut" / FILE).write_bytes((root / "cut" / FILE).read_bytes()[:9000])
    with closing(sqlite3.connect(root / "newer" / FILE)) as db:
        db.execute("PRAGMA user_version = 99")
    checkpoints.take(shutil.copytree(robot.state, root / "gone"), "three")
    (root / "gone" / FILE).unlink()
    Store(root / "new", "new", False).close()
    (root / "unmounted").mkdir()
    (root / "link").symlink_to("nowhere")
    shutil.copy(__file__, root / "robots.txt")
    why = {
        "cut": "damaged",
        "newer": "upgrade twin_node",
        "gone": "is gone",
        "new": "no state here yet",
        "unmounted": "no state here yet",
        "link": "no such folder",
        "typo": "no such folder",
        "robots.txt": "--list",
    }
    sources = root, root / "typo", root / "robots.txt"
    found, printed = by_source(fleet(*sources)), command("fleet", *sources, "--check")
    assert found.pop(str(root / "good"))["level"] == "sound"
    assert len(found) == len(why)
    for name, words in why.items():
        assert words in found[str(root / name)]["problem"]
        assert str(root / name) in printed.out
    assert printed.code == 1


def test_each_bad_page_is_a_row_that_says_why(made, fleet):
    good, odd = made("good"), made("odd")
    odd["joints"]["yaw"]["backlash"]["value"] = "much"
    with ExitStack() as stack:

        def url(*arguments, **how):
            return stack.enter_context(answering(*arguments, **how))

        deaf, closed = (stack.enter_context(socket.socket()) for _ in range(2))
        for each in (deaf, closed):
            each.bind(("127.0.0.1", 0))
        deaf.listen()
        why = {
            f"http://127.0.0.1:{closed.getsockname()[1]}/": "refused",
            f"http://127.0.0.1:{deaf.getsockname()[1]}/": "no answer within 1 s",
            url(good, pause=0.3): "no answer within 1 s",
            url(b"the disk is full", 503, kind="text/plain"): "503: the disk is full",
            url(b"<html>"): "not JSON",
            url(b"[" * 100_000): "not JSON",
            url([]): "no twin's status",
            url(odd): "no twin's status",
            url(wearing(made("later"), "yaw", level="dire")): "a later release's",
            "http://127.0.0.1:port/": "no valid URL",
            "file:///nowhere/": "begins with http",
        }
        found = by_source(fleet(*why, sound := url(good), "--timeout", 1))
    assert found.pop(sound)["level"] == "sound"
    assert {key: why[key] in robot["problem"] for key, robot in found.items()} == dict.fromkeys(
        why, True
    )


@pytest.mark.parametrize("ahead", [-3 * DAY, 3 * DAY])
def test_a_twin_is_judged_on_its_own_clock(made, fleet, ahead):
    live, hung = (made(n, source="live", age=s - ahead) for n, s in (("live", 0), ("hung", 600)))
    with answering(live, ahead=ahead) as one, answering(hung, ahead=ahead) as other:
        found = by_source(fleet(one, other))
    assert (found[one]["freshness"], found[other]["freshness"]) == ("live", "lost")
    assert found[other]["age"] == pytest.approx(600, abs=10)
    assert f"3 days {'ahead' if ahead > 0 else 'behind'}" in found[one]["notes"][0]


def test_the_secrets_in_a_url_are_sent_and_never_shown(made, tmp_path):
    asked, files = [], [tmp_path / name for name in ("page", "table", "calendar")]
    with answering(wearing(made("arm"), "yaw"), asked=asked) as url:
        secret = url.replace("//", "//me:hush@") + "cell/?to=a@b&key=hush"
        outputs = "--out", files[0], "--csv", files[1], "--calendar", files[2]
        done = command("fleet", secret, "--json", *outputs)
    assert asked == [("/cell/status.json?to=a@b&key=hush", "Basic bWU6aHVzaA==")]
    for text in (done.out, *(file.read_text() for file in files)):
        assert "hush" not in text
        assert f"{url}cell/" in text
    assert Page("http://me:hu#sh@127.0.0.1:1/?key=hush").address == "http://127.0.0.1:1/"


def test_bad_options_are_refused_and_no_source_is_overwritten(made, stored, tmp_path):
    root, listing = stored(made("arm")), tmp_path / "list"
    listing.write_text("# Nothing yet\n")
    for arguments, words in {
        ("--list", listing): "names no folder",
        ("--list", tmp_path / "absent"): "cannot read this list",
        ("--list", root / "0" / FILE): "UTF-8 text",
        ("--csv", root / "0" / FILE): "choose another name",
        ("--csv", tmp_path / "x", "--out", tmp_path / "x"): "choose another name",
        ("--out", tmp_path / "absent" / "x"): "cannot write it",
        ("--timeout", "nan"): "--timeout",
        ("--max-age", 5): "--check",
    }.items():
        done = command("fleet", root, *arguments)
        assert (done.code, words in done.err) == (2, True), done.err
    assert command("fleet", root, "--check").code == 0
