"""What a receiver is to be told, as statuses follow each other."""

import msgspec
import pytest
from outputs.notify.receiving import LONG_AGO, alert, over, status

from twin_node.outputs.notify.ledger import SETTLED, Ledger


class Told:
    """A ledger that is stored and read back at each step."""

    def __init__(self, live=False, wanted=lambda _: True):
        self.ledger, self.live, self.wanted, self.sent = Ledger(), live, wanted, []

    def __call__(self, *alerts, now=0.0, renames=None, down=False):
        self.ledger.update(status(*alerts), self.wanted, renames or {}, now, self.live, self.live)
        self.ledger = msgspec.json.decode(msgspec.json.encode(self.ledger), type=Ledger)
        news = [] if down else [each.payload for each in self.ledger.waiting]
        for each in news:
            self.ledger.delivered(each["event_id"], now)
        self.sent += news
        return [(each["id"], each["event"]) for each in news]


def test_only_a_change_of_stage_is_news():
    told = Told()
    assert told(alert(1, level="info")) == [(1, "raised")]
    later = {"raised": LONG_AGO + 50}
    assert told(alert(1, **later)) == [(1, "worsened")]
    assert told(alert(1, **later, message="Other words.", acknowledged=LONG_AGO)) == []
    assert told(alert(1, **later, level="critical")) == [(1, "worsened")]
    for _ in range(2):
        assert told(over(1, **later, level="critical")) == [(1, "cleared")]
        assert told(over(1, **later, level="critical")) == []
        assert told(alert(1, **later, level="critical")) == [(1, "reopened")]
    assert len({each["event_id"] for each in told.sent}) == 7


def test_a_whole_life_during_an_outage_arrives_in_order():
    told = Told()
    for stage in (alert(1), alert(1, level="critical"), over(1, level="critical")):
        told(stage, down=True)
    events = [event for _, event in told(alert(1, level="critical"))]
    assert events == ["raised", "worsened", "cleared", "reopened"]
    assert [each["level"] for each in told.sent[:2]] == ["warning", "critical"]


def test_a_long_outage_ends_with_each_alert_and_no_more():
    told, past = Told(), []
    for number in range(1, 41):
        told(*past, alert(number), down=True)
        past.append(over(number))
    assert told(*past) == [(number, "cleared") for number in range(1, 41)]


@pytest.mark.parametrize("live", [False, True])
def test_history_is_left_out_and_what_is_open_is_not(live):
    assert Told(live)(*map(over, range(1, 100)), alert(100)) == [(100, "raised")]


def test_what_came_and_went_is_news_only_if_it_was_watched():
    for live, news in ((True, [(1, "cleared")]), (False, [])):
        (told := Told(live))()
        assert told(over(1)) == news
        assert told(over(1)) == []


def test_an_id_that_is_used_again_is_another_alert():
    told, first, second = Told(), alert(1), alert(1, joint="wrist")
    told(first)
    for now, gone in ((second, "j1"), (first, "wrist")):
        told(now)
        withdrawn, opened = told.sent[-2:]
        assert (withdrawn["joint"], withdrawn["event"]) == (gone, "cleared")
        assert withdrawn["withdrawn"]
        assert (opened["joint"], opened["cleared"]) == (now["joint"], None)
    assert len({each["event_id"] for each in told.sent}) == 5


def test_an_alert_that_is_undone_before_it_is_sent_never_is():
    told = Told()
    told(alert(1), down=True)
    assert told() == []
    assert told(alert(1)) == [(1, "raised")]


def test_a_renamed_joint_and_a_sharper_diagnosis_keep_their_alerts():
    told = Told()
    told(alert(1), alert(2, sensor="a", kind="vibration"))
    now = alert(1, joint="new"), alert(2, sensor="a", kind="outer_race")
    assert told(*now, renames={"j1": "new"}) == []
    assert told(*now) == []


def test_an_alert_is_raised_for_a_receiver_once_it_is_bad_enough():
    told = Told(wanted=lambda each: each["level"] == "critical")
    assert told(alert(1), alert(2)) == []
    assert told(alert(1, level="critical"), over(2)) == [(1, "raised")]


@pytest.mark.parametrize("outages", [False, True])
def test_a_flapping_problem_stays_open_until_it_settles(outages):
    told, past, what = Told(live=True), [], {"joint": None, "kind": "stale", "category": "data"}
    for turn in range(100):  # Over three hours.
        number = 1 + turn * outages
        told(*past, alert(number, **what), now=120 * turn)
        told(*past, last := over(number, **what), now=120 * turn + 60)
        past += [last] * outages
    assert len(told.sent) == 7
    assert (told.sent[-1]["cleared"], told.sent[-1]["flapping"]) == (None, True)
    past, number = (past, number + 1) if outages else ([], 1)
    worse = what | {"level": "critical"}
    assert len(told(*past, alert(number, **worse), now=12_000)) == 1
    assert told(*past, over(number, **worse), now=12_060) == []
    settled = told(*past, over(number, **worse), now=12_060 + SETTLED)
    assert [event for _, event in settled] == ["cleared"] * (1 + outages)
