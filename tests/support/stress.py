"""Running a crew, and checking its logs against what the store tells the sender."""

import json
import math
import os
import signal
import subprocess
import sys
import time
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path

from stigmem_openclaw.facts.jobs import LAPSED_REASON, MOST_LAPSES, OUTCOMES
from tests.support.crew import SENDER, connect
from tests.support.node import ROOT

# The store's clock is this machine's, but is read a moment before it is used.
_SLACK = 0.001


def stress(plan, seconds=600):
    """Carry out a plan, assert that nothing went wrong, and count what happened."""
    began = time.monotonic()
    _run(plan, seconds)
    counts, by_item = Counter(seconds=round(time.monotonic() - began)), defaultdict(list)
    for path in Path(plan.folder).glob("*.jsonl"):
        for event in map(json.loads, path.read_text().splitlines()):
            if "entity" in event:
                by_item[event["entity"]].append(event)
            if event["event"] != "tried" and ("entity" in event or event["event"] != "confirmed"):
                counts[f"{event.get('verb', '')} {event['event']}".strip()] += 1
    with connect(plan.sender_url, SENDER) as sender:
        sent = sender.sent()
        assert len(sent) == plan.items
        assert by_item.keys() == {work.entity for work in sent}
        for work in sent:
            events = sorted(by_item[work.entity], key=lambda event: event["at"])
            try:
                counts[_check_outcome(work, sender.history(work.entity), events)] += 1
                counts["overtook the last lapse"] += _check_replies(work, events)
                _check_leases(events)
            except AssertionError as error:
                raise AssertionError("\n".join(map(str, [work, *events]))) from error
            counts["lapses"] += max(work.attempt - 1, 0)
    return counts


def _run(plan, seconds):
    command = [sys.executable, "-m", "tests.support.crew", json.dumps(plan)]
    with subprocess.Popen(command, cwd=ROOT, start_new_session=True) as crew:
        try:
            assert crew.wait(seconds) == 0
        finally:
            if crew.returncode is None:
                os.killpg(crew.pid, signal.SIGKILL)


def _having(events, kind, *verbs):
    return [e for e in events if e["event"] == kind and (not verbs or e["verb"] in verbs)]


def _check_outcome(work, history, events):
    """An item has one outcome, which every caller that was confirmed gave it, or five lapses."""
    tried, confirmed, refused = (
        [(e["verb"], e["result"]) for e in _having(events, kind, *OUTCOMES)]
        for kind in ("tried", "confirmed", "refused")
    )
    stored = [(c.kind, c.fact.value.v) for c in history if c.kind in OUTCOMES]
    outcome = (work.state, work.result)
    assert stored == [outcome]
    if work.result == LAPSED_REASON:
        assert (work.state, work.attempt, confirmed) == ("failed", MOST_LAPSES, [])
        return "ended by lapses"
    assert set(confirmed) <= {outcome}
    assert tried.count(outcome) > refused.count(outcome)
    assert sum(e["created"] for e in _having(events, "confirmed", *OUTCOMES)) <= 1
    return f"ended {work.state}"


def _check_replies(work, events):
    """The sender hears an item's outcome once, unless it cancelled the item.

    Return 1 for the one exception: a write that began within the last lease and landed after it
    overtakes the failure by lapses, of which the sender may have heard meanwhile.
    """
    heard = _having(events, "heard")
    told = [(event["state"], event["result"]) for event in heard]
    if told == ([] if work.state == "cancelled" else [(work.state, work.result)]):
        return 0
    assert heard
    first = heard[0]
    assert (first["result"], work.attempt) == (LAPSED_REASON, MOST_LAPSES)
    assert any(
        e["began"] < first["at"] for e in _having(events, "tried", "renew", "release", *OUTCOMES)
    )
    return 1


def _check_leases(events):
    claims = _having(events, "confirmed", "claim")
    spans = [_span(claim, events) for claim in claims]
    for (start, end), (other_start, other_end) in combinations(spans, 2):
        assert min(end, other_end) - max(start, other_start) < _SLACK, "two leases overlap"
    for release in _having(events, "confirmed", "release"):
        later = [e for e in _having(events, "confirmed") if e["began"] > release["at"]]
        assert release["token"] not in [e.get("token") for e in later], "a released token worked"
    released = {event["token"] for event in _having(events, "tried", "release")}
    kept = [claim["attempt"] for claim in claims if claim["token"] not in released]
    assert len(kept) == len(set(kept)), "an item passed on with neither a release nor a lapse"
    assert all(claim["attempt"] <= MOST_LAPSES for claim in claims)


def _span(claim, events):
    """Return from when until when a worker had every reason to think that it held the item.

    A lease that has run out is still held for as long as its token is accepted.
    """
    own = [event for event in events if event.get("token") == claim["token"]]
    end = max(max(e["began"], e.get("until", 0)) for e in _having(own, "confirmed"))
    given_up = min((e["began"] for e in _having(own, "tried", "release")), default=math.inf)
    return claim["at"], min(end, given_up)
