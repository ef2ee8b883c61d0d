import sys

import pytest

from stigmem_openclaw.dkg import errors
from stigmem_openclaw.errors import OpenClawInputError, OpenClawNotFoundError, OpenClawSharingError
from stigmem_openclaw.memory.model import artifact_id
from stigmem_openclaw.memory.records import Records

from . import tools
from .conftest import GRAPH, assets, current_only, legacy_only

TEXT = 'kiln "notes"\nC:\\glaze 😀'
SHARE = "(promote|share)$"


@pytest.fixture
def item(memory):
    origin = {"conversation": "private-chat", "files": ["/private/file"], "author": "owner"}
    return memory.capture(TEXT, status="validated", **origin)


def test_promotion_shares_one_artifact_and_keeps_its_working_copy(node, machine, memory, item):
    memory.capture("private plan", status="validated")
    uri = memory.promote(item.id, confirm=True).shared_as
    memory.flush()
    assert uri.startswith(f"did:dkg:context-graph:{GRAPH}/")
    assert {quad["subject"] for quad in node.shared(GRAPH)} == {item.id, f"{item.id}/provenance"}
    assert "private" not in str(node.shared(GRAPH))
    assert len(assets(node)) == 2
    peer = machine("peer")
    assert [hit.content for hit in peer.search_shared("glaze")] == [TEXT]
    assert peer.search_shared("private plan") == []
    assert (peer.get(item.id).content, peer.get(item.id).provenance.author) == (TEXT, "owner")
    peer.pull()
    assert peer.get(item.id).shared_as == uri


def test_the_largest_text_is_shared_whole(machine, memory):
    text = '"😀\n' * (500 * 1024 // 6)
    large = memory.capture(text, status="validated")
    memory.promote(large.id, confirm=True)
    assert machine("peer").get(large.id).content == text


def test_sharing_again_shows_the_later_status(machine, memory, item):
    for status in ("ready_to_share", "validated"):
        memory.set_status(item.id, status)
        memory.promote(item.id, confirm=True)
        assert machine("peer").get(item.id).status == status


def test_a_turn_is_shared_without_its_conversation(node, machine, memory):
    memory.add_turn("private-chat", "owner", "private remark")
    turn = memory.add_turn("private-chat", "owner", TEXT, data={"private": 1})
    memory.promote(turn.id, confirm=True)
    assert "private" not in str(node.shared(GRAPH))
    (hit,) = machine("peer").search_shared("glaze")
    assert (hit.id, hit.content, hit.type) == (turn.id, TEXT, "chat")
    assert machine("peer").get(turn.id) == hit


def test_a_lost_reply_is_settled_by_looking(node, memory, item):
    node.lose_reply(SHARE)
    assert memory.promote(item.id, confirm=True).shared_as


def test_a_refused_share_leaves_only_the_working_copy(node, memory, item):
    node.receive(GRAPH, tools.quads(tools.artifact(TEXT)))
    with pytest.raises(errors.DkgShareError, match="owned by peer"):
        memory.promote(item.id, confirm=True)
    assert len(assets(node)) == 1
    assert not memory.forget(item.id).shared_copy_remains


@current_only
def test_forget_owns_up_to_a_share_with_no_known_outcome(node, memory, item):
    node.fail(SHARE, 503, {"code": "PROMOTE_POST_COMMIT_FAILURE"})
    with pytest.raises(errors.DkgSharePendingError):
        memory.promote(item.id, confirm=True)
    assert memory.flush()["pending"] == 0
    assert len(assets(node)) == 2
    assert memory.forget(item.id).shared_copy_remains
    assert not assets(node)


@current_only
def test_an_artifact_raised_during_promotion_is_not_shared(node, machine, memory, item):
    memory.flush()
    listing = node.node.list_graphs

    def raise_first(fields):
        machine(dkg=False).capture(TEXT, sensitivity="confidential")
        return listing(fields)

    node.node.list_graphs = raise_first
    with pytest.raises(OpenClawSharingError, match="confidential"):
        memory.promote(item.id, confirm=True)
    assert not node.holds("kiln")


def test_what_peers_shared_is_read_unless_it_is_forged_or_broken(node, memory):
    memory.capture("graph theory from a private note")
    memory.flush()
    real = tools.artifact("graph theory from a peer")
    forged = [t._replace(object=t.object.replace("true", "false")) for t in tools.artifact("true")]
    broken = tools.artifact("graph without a text")[:2]
    node.receive(GRAPH, tools.quads(real + forged + broken))
    hits = memory.search_shared('graph theory from } " false')
    assert [hit.content for hit in hits] == ["graph theory from a peer"]
    for id_ in (artifact_id("true"), '" } graph '):
        with pytest.raises(OpenClawNotFoundError):
            memory.get(id_)


@legacy_only
def test_reading_creates_nothing(node, memory):
    assert memory.search_shared("kiln") == memory.sparql("SELECT * { ?s ?p ?o }") == []
    assert memory.pull() == {"artifacts": 0, "turns": 0, "known": 0, "warnings": []}
    assert GRAPH not in node.node.graphs


def test_raw_sparql_takes_values_and_returns_plain_text(memory, item):
    memory.flush()
    query = "SELECT ?s ?text { ?s <https://schema.org/text> ?text FILTER(CONTAINS(?text, $word)) }"
    assert memory.sparql(query, values={"word": '"notes"\n'}) == [{"s": item.id, "text": TEXT}]
    assert memory.sparql(query, values={"word": ""}, view="shared-working-memory") == []
    with pytest.raises(OpenClawInputError):
        memory.sparql(query, view="everything")


@legacy_only
def test_forget_owns_up_to_the_shared_part_of_a_long_text(node, memory):
    large = memory.capture("kiln " * 100_000, status="validated")
    node.receive(GRAPH, tools.quads(tools.artifact(large.content)[:1]))
    with pytest.raises(errors.DkgShareError, match="owned by peer"):
        memory.promote(large.id, confirm=True)
    assert "kiln" in str(node.shared(GRAPH))
    assert memory.forget(large.id).shared_copy_remains


def test_forget_owns_up_to_a_share_whose_program_ended_before_it_was_noted(
    node, memory, item, monkeypatch
):
    monkeypatch.setattr(Records, "mark_shared", lambda *_: sys.exit())
    with pytest.raises(SystemExit):
        memory.promote(item.id, confirm=True)
    assert len(assets(node)) == 1
    assert memory.forget(item.id).shared_copy_remains


@current_only
def test_raising_an_artifact_does_not_hide_a_share_with_no_known_outcome(node, memory, item):
    node.fail(SHARE, 503, {"code": "PROMOTE_POST_COMMIT_FAILURE"})
    with pytest.raises(errors.DkgSharePendingError):
        memory.promote(item.id, confirm=True)
    memory.capture(TEXT, sensitivity="confidential")
    memory.flush()
    assert not assets(node)
    assert memory.forget(item.id).shared_copy_remains


@legacy_only
def test_forget_does_not_name_a_sharing_asset_that_is_already_gone(node, memory, item):
    uri = memory.promote(item.id, confirm=True).shared_as
    memory.flush()
    (working,) = assets(node)
    node.down = True
    assert memory.forget(item.id).remains == (
        f"shared copy: {uri}",
        f"DKG asset {working} in {GRAPH}, until the outbox drains",
    )


@pytest.mark.parametrize("status", ["deprecated", "discarded"])
def test_a_shared_artifact_is_marked_as_retired_for_its_readers(machine, memory, item, status):
    peer = machine("peer")
    memory.promote(item.id, confirm=True)
    memory.set_status(item.id, status)
    memory.promote(item.id, confirm=True)
    assert (peer.get(item.id).status, peer.get(item.id).content) == (status, TEXT)
    assert peer.search_shared("glaze") == []
    memory.set_status(item.id, "validated")
    memory.promote(item.id, confirm=True)
    assert [hit.status for hit in peer.search_shared("glaze")] == ["validated"]


def test_a_retired_artifact_reaches_no_new_reader(node, machine, memory, item):
    memory.set_status(item.id, "deprecated")
    with pytest.raises(OpenClawSharingError, match="only validated"):
        memory.promote(item.id, confirm=True)
    memory.set_status(item.id, "validated")
    memory.promote(item.id, confirm=True)
    memory.set_status(item.id, "deprecated")
    with pytest.raises(OpenClawSharingError, match="no shared copy"):
        machine(context_graph="other").promote(item.id, confirm=True)
    assert not node.shared("other")


@legacy_only
def test_a_copy_in_the_fact_store_is_marked_where_it_is(node, machine, memory, item):
    machine(dkg=False).promote(item.id, confirm=True)
    memory.set_status(item.id, "deprecated")
    memory.promote(item.id, confirm=True)
    assert memory.space("reader").get(item.id).status == "deprecated"
    assert memory.search_shared("glaze") == node.shared(GRAPH) == []


@current_only
def test_a_share_that_may_have_gone_through_is_pending_when_it_cannot_be_looked_up(
    node, memory, item
):
    memory.flush()
    node.fail("/swm/share", 504, {"error": "timeout"})
    node.fail("/api/query", 500, {"error": "broken"}, times=5)
    with pytest.raises(errors.DkgSharePendingError):
        memory.promote(item.id, confirm=True)
