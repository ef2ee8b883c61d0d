"""A node that restarts undoes what it had acknowledged."""

import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest

from stigmem_openclaw.dkg import comparison, courier
from stigmem_openclaw.dkg.vocabulary import INDEX_ASSET
from stigmem_openclaw.hosts.capture import CaptureSettings, capture_answer, capture_rules
from stigmem_openclaw.memory.api import space_of
from stigmem_openclaw.memory.kinds import is_rule

from .conftest import GRAPH, assets, legacy_only
from .standin import MODES

every_build = pytest.mark.parametrize("node", MODES, indirect=True)
DONE = {"pending": 0, "set_aside": [], "error": None}


@pytest.fixture
def server(sql_store):
    return sql_store


def withdraw(memory, item, how):
    if how == "forget":
        memory.forget(item.id)
    elif how == "erase_space":
        memory.erase_space()
    else:
        memory.capture(item.content, sensitivity="confidential")
    memory.flush()


@every_build
@pytest.mark.parametrize("graph", [GRAPH, None])
def test_flush_sends_everything_again_to_a_node_that_lost_it(node, machine, graph):
    memory = machine(context_graph=graph)
    with node.unsaved():
        memory.capture("kiln notes")
        memory.space("guest").add_turn("chat", "owner", "kiln talk")
        memory.flush()
    assert memory.flush() == {"sent": 2, **DONE}
    assert memory.flush() == {"sent": 0, **DONE}
    pulled = machine("fresh", context_graph=graph).pull()
    assert (pulled["artifacts"], pulled["turns"]) == (1, 1)


@every_build
@pytest.mark.parametrize("second_agent", [False, True])
def test_flush_sends_only_what_was_lost_or_turned_back(node, machine, second_agent):
    memory = machine(token=node.second_token() if second_agent else node.token)
    _, changed, linked = (memory.capture(f"kiln notes {number}") for number in range(3))
    memory.flush()
    with node.unsaved():
        memory.set_status(changed.id, "deprecated")
        memory.capture(linked.content, conversation="chat")
        memory.capture("kiln plans")
        memory.flush()
    assert memory.flush() == {"sent": 3, **DONE}
    fresh = machine("fresh")
    fresh.pull()
    assert fresh.search(include_retired=True) == memory.search(include_retired=True)


@legacy_only
def test_a_lost_index_or_part_of_a_text_is_sent_again(node, machine, memory):
    item = memory.capture("kiln " * 20_000)
    memory.flush()
    (asset,) = assets(node)
    store = node.node.store
    store.remove(store.held(node.node.asset_uri(GRAPH, asset), f"{item.id}/text/1"))
    assert memory.flush()["sent"] == 1
    store.drop(node.node.asset_uri(GRAPH, INDEX_ASSET))
    assert memory.flush()["sent"] == 1
    second = machine("second", token=node.second_token())
    second.pull()
    assert second.get(item.id).content == item.content


def test_a_node_that_lost_nothing_costs_a_few_requests(node, memory):
    items = [memory.capture(f"kiln notes {number}") for number in range(20)]
    memory.flush()
    for item in items[:10]:
        memory.forget(item.id)
    before = len(node.requests)
    assert memory.flush() == {"sent": 0, **DONE}
    assert len(node.requests) - before <= 4


@legacy_only
def test_flush_says_when_it_could_not_compare(node, memory):
    memory.capture("kiln notes")
    memory.flush()
    node.down = True
    assert memory.flush()["error"]


@every_build
@pytest.mark.parametrize("how", ["forget", "erase_space", "confidential"])
@pytest.mark.parametrize("call", ["flush", "pull"])
def test_what_comes_back_is_discarded_again_and_never_restored(node, memory, how, call):
    item = memory.capture("private plan")
    memory.flush()
    with node.unsaved():
        withdraw(memory, item, how)
    assert node.holds("private plan")
    getattr(memory, call)()
    assert not node.holds("private plan")
    expected = ["confidential"] if how == "confidential" else []
    assert [found.sensitivity for found in memory.search()] == expected


@legacy_only
def test_redaction_does_not_disguise_a_forgotten_item(node, memory):
    item = memory.with_defaults(redaction=False).capture(f"plan ghp_{secrets.token_hex(18)}")
    memory.flush()
    with node.unsaved():
        memory.forget(item.id)
    assert memory.pull()["artifacts"] == 0
    assert not node.holds("plan ghp_")


@legacy_only
@pytest.mark.parametrize("how", ["forget", "confidential"])
def test_text_left_in_a_sharing_asset_is_discarded_again(node, memory, how):
    item = memory.capture("private\nplan", status="validated")
    saved, promote = [], node.node.promote
    node.node.promote = lambda *given: (promote(*given), saved.append(node.node.saved()))[0]
    memory.promote(item.id, confirm=True)
    withdraw(memory, item, how)
    node.node.restart(*saved)
    assert any("-shared-" in name for name in assets(node))
    memory.flush()
    assert not assets(node)


@legacy_only
def test_a_confidential_copy_that_the_outbox_never_knew_is_discarded(node, machine, memory):
    other = machine("other")
    other.capture("private plan")
    other.flush()
    memory.capture("private plan", sensitivity="confidential")
    memory.capture("kiln notes")
    memory.flush()
    assert not node.holds("private plan")


@every_build
def test_a_text_that_is_captured_again_after_forget_is_kept_on_the_node(node, memory):
    item = memory.capture("kiln notes")
    memory.flush()
    memory.forget(item.id)
    with node.unsaved():
        memory.capture("kiln notes")
        memory.flush()
    assert (memory.flush()["sent"], memory.flush()["sent"]) == (1, 0)
    assert node.holds("kiln notes")


@legacy_only
def test_a_space_renamed_and_back_keeps_its_copy(node, memory):
    memory.space("a").capture("kiln notes")
    for old, new in ("ab", "ba"):
        memory.flush()
        memory.space(old).rename_space(new)
    memory.flush()
    assert (memory.flush()["sent"], len(assets(node))) == (0, 1)


@every_build
def test_another_machines_forget_or_later_status_is_not_taken_for_a_loss(node, machine, memory):
    doomed, changed = memory.capture("private plan"), memory.capture("kiln notes")
    memory.set_status(changed.id, "validated")
    memory.flush()
    other = machine("other")
    other.pull()
    other.forget(doomed.id)
    other.set_status(changed.id, "deprecated")
    other.flush()
    assert memory.flush()["sent"] == 0
    assert not node.holds("private plan")
    assert node.holds("deprecated")


@legacy_only
def test_a_running_program_mends_a_restart_unasked(node, memory, monkeypatch):
    item = memory.capture("private plan")
    memory.flush()
    with node.unsaved():
        memory.forget(item.id)
        memory.capture("kiln notes")
        memory.flush()
    monkeypatch.setattr(comparison, "LOOK_SECONDS", 0)
    monkeypatch.setattr(courier, "IDLE_SECONDS", 0.05)
    space_of(memory).mirror.wake()
    node.wait_until(lambda: node.holds("kiln notes") and not node.holds("private plan"))


@legacy_only
def test_a_lost_graph_comes_back_invite_only_even_if_a_discard_is_first(node, memory):
    with node.unsaved():
        item = memory.capture("kiln notes")
        memory.flush()
    memory.forget(item.id)
    assert node.node.participants({}, GRAPH)["allowedAgents"] == [node.node.address]


@every_build
@pytest.mark.parametrize("change", ["promotion", "sensitivity", "conversations"])
def test_two_machines_do_not_undo_each_other_on_every_flush(node, machine, memory, change):
    item = memory.capture("kiln notes", status="validated", sensitivity="public")
    memory.promote(item.id, confirm=True)
    memory.flush()
    other = machine("other")
    other.pull()
    if change == "promotion":
        memory.promote(item.id, confirm=True)
    elif change == "sensitivity":
        memory.capture(item.content, sensitivity="internal")
    else:
        other.capture(item.content, sensitivity="public", conversation="theirs")
        other.flush()
        memory.capture(item.content, sensitivity="public", conversation="mine")
    memory.flush()
    latest = assets(node)
    assert [each.flush()["sent"] for each in (other, memory, other)] == [0, 0, 0]
    assert assets(node) == latest


@every_build
@pytest.mark.parametrize("change", ["promotion", "sensitivity"])
def test_a_first_promotion_or_a_raised_sensitivity_is_noted_again(node, memory, change):
    item = memory.capture("kiln notes", status="validated", sensitivity="public")
    memory.flush()
    with node.unsaved():
        if change == "promotion":
            memory.promote(item.id, confirm=True)
        else:
            memory.capture(item.content, sensitivity="internal")
        memory.flush()
    assert (memory.flush()["sent"], memory.flush()["sent"]) == (1, 0)


@legacy_only
def test_a_copy_that_is_deposited_during_a_comparison_is_not_discarded(node, memory):
    memory.space("a").capture("kiln notes")
    memory.flush()
    memory.space("a").rename_space("b")
    memory.flush()
    with ThreadPoolExecutor() as pool, node.hold("/api/agent/identity") as arrived:
        flushed = pool.submit(memory.flush)
        assert arrived.wait(60)
        memory.space("b").rename_space("a")
        memory.flush()
    assert flushed.result()["error"] is None
    memory.flush()
    assert node.holds("kiln notes")


@legacy_only
@pytest.mark.parametrize("status", [400, 500, 504])
def test_a_node_that_cannot_answer_the_overview_is_compared_by_name(node, machine, status):
    memory = machine(timeout=0.5)
    item, _ = memory.capture("private plan"), memory.capture("kiln notes")
    memory.flush()
    with node.unsaved():
        memory.forget(item.id)
        memory.capture("kiln plans")
        memory.flush()
    node.fail("/api/query", status, times=1_000)
    assert memory.flush() == {"sent": 2, **DONE}
    assert node.holds("kiln plans")
    assert not node.holds("private plan")


@legacy_only
def test_a_refused_discard_is_not_counted_as_sent(node, memory):
    item, _ = memory.capture("private plan"), memory.capture("kiln notes")
    memory.flush()
    node.fail("/discard", 400, times=1_000)
    memory.forget(item.id)
    report = memory.flush()
    assert (report["sent"], len(report["set_aside"])) == (0, 1)


def test_a_forgotten_text_stays_gone_when_the_assertion_name_is_like_a_share(node, machine):
    first, second = (machine(name, assertion_name="team-shared") for name in ("first", "second"))
    item = first.capture("kiln secret")
    first.flush()
    second.pull()
    first.forget(item.id)
    first.flush()
    second.flush()
    assert not node.holds("kiln secret")


@legacy_only
def test_an_answer_that_became_the_users_rule_is_sent_again(node, memory, machine):
    text, settings = "From now on, always use tabs.", CaptureSettings(min_content_length=5)
    capture_answer(memory, text, settings)
    memory.flush()
    with node.unsaved():
        capture_rules(memory, text, settings)
        memory.flush()
    memory.flush()
    other = machine("second")
    other.pull()
    assert [is_rule(item) for item in other.search()] == [True]
