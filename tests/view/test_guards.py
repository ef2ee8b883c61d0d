"""What the viewer refuses, and how it fails, over plain HTTP."""

import html
import os
import re
import signal
import socket
import subprocess
import sys
from types import SimpleNamespace

import httpx
import pytest

from stigmem_openclaw.cli import main
from tests.support.node import free_port
from tests.support.postgres import Place

LISTS = ("/", "/work", "/facts", "/facts/changes", "/memory", "/memory/conversations", "/boot")
PREFERENCE = {"kind": "preference", "name": "theme", "text": "dark"}
MARKUP = '"></textarea><img src=x onerror=alert(1)>{{7*7}}'


def links_in(page):
    return {html.unescape(link) for link in re.findall(r'<a [^>]*href="(/[^"]*)"', page.text)}


def follow(client, link):
    return client.send(httpx.Request("GET", client.base_url.join(link)), follow_redirects=True)


@pytest.mark.parametrize("token", ["", "wrong", "é"])
def test_nothing_is_served_or_changed_without_the_token(visit, connect, token):
    client = visit()
    for path in (*LISTS, "/static/view.css", "/nowhere"):
        reply = client.get(path, params={"token": token})
        assert reply.status_code == 403 and client.params["token"] not in reply.text
    assert client.post("/facts/add", params={"token": token}, data=PREFERENCE).status_code == 403
    assert connect().list_facts() == []


def test_only_the_viewers_own_host_names_are_answered(visit):
    client = visit()
    port = client.base_url.port
    assert client.get("/", headers={"Host": f"localhost:{port}"}).status_code == 200
    for host in (f"example.test:{port}", f"127.0.0.1.example.test:{port}", "127.0.0.1"):
        assert client.get("/", headers={"Host": host}).status_code == 403


def test_a_post_from_another_site_is_refused_even_with_the_token(visit, connect):
    client, adapter = visit(), connect()
    foreign = [{"Origin": origin} for origin in ("http://example.test", "null", "http://127.0.0.1")]
    for headers in [*foreign, {"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}]:
        assert client.post("/facts/add", data=PREFERENCE, headers=headers).status_code == 403
    assert client.get("/facts/add", params=PREFERENCE).status_code == 405
    assert adapter.list_facts() == []
    own = {"Origin": str(client.base_url).rstrip("/"), "Sec-Fetch-Site": "same-origin"}
    assert client.post("/facts/add", data=PREFERENCE, headers=own).status_code == 200
    assert len(adapter.list_facts()) == 1


def test_empty_pages_help_and_have_a_strict_policy_that_they_keep_to(visit):
    client = visit()
    for path in LISTS:
        page = client.get(path)
        policy = page.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert 'class="empty"' in page.text, path
        assert not re.search(r'<style| style=|<script>|(src|href)="(https?:)?//', page.text)


def test_stored_text_stays_text_on_every_page_that_links_lead_to(visit, connect, store, unique):
    adapter, name = connect(store, targets=["user:owner"]), f"{unique}{MARKUP}"
    adapter.set_preference(f"user:{name}", MARKUP, MARKUP)
    rule = adapter.add_constraint(f"project:{name}", MARKUP)
    made = adapter.emit_decision(f"decision:{name}", MARKUP, derived_from=rule.fact_ids)
    sent = adapter.emit_handoff("agent:a", "agent:a", MARKUP, made.fact_ids, MARKUP)
    adapter.complete(sent.entity, MARKUP)
    asked = adapter.emit_escalation("user:owner", MARKUP, project=f"project:{name}")
    client = visit(store)
    # With a node, the viewer's working memory is in the default file, as this adapter's is.
    memory = adapter.memory.space(MARKUP)
    parent = memory.capture(MARKUP, conversation=MARKUP, author=MARKUP)
    memory.capture(f"Also {MARKUP}", title=MARKUP, derived_from=[parent.id])
    memory.add_turn(MARKUP, MARKUP, MARKUP)

    pages = [client.get(path, params={"q": "onerror img"}) for path in LISTS]
    pages.append(client.get("/boot", params={"host": "openclaw", "agent": "a", "user": MARKUP}))
    pages.append(client.post("/erase", data={"target": rule.fact_ids[0], "label": MARKUP}))
    pages.append(client.post("/facts/add", data={"kind": "constraint", "text": MARKUP}))
    links = set().union(*map(links_in, pages))
    own = (unique, "onerror", *rule.fact_ids, *made.fact_ids, sent.entity, asked.entity)
    followed = [follow(client, link) for link in links if any(part in link for part in own)]
    assert {page.status_code for page in followed} == {200}
    assert {"/facts/fact", "/work/item", "/memory/artifact", "/memory/conversation"} <= {
        page.url.path for page in followed
    }
    for page in pages + followed:
        assert "<img src=x" not in page.text
    assert sum("&lt;img src=x onerror=alert(1)&gt;{{7*7}}" in page.text for page in followed) > 5
    adapter.cancel(asked.entity)


@pytest.mark.parametrize("kind", ["embedded", "node", "postgres"])
def test_a_store_that_is_down_gives_a_clear_page_that_keeps_what_was_typed(visit, tmp_path, kind):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{unanswered.getsockname()[1]}"
        (tmp_path / "memory.db").write_text("This is no database. " * 100)
        store = {
            "embedded": None,
            "node": SimpleNamespace(url=f"http://{place}", key="made-up"),
            "postgres": Place(f"postgresql://owner:made-up@{place}/memory"),
        }[kind]
        client = visit(store, timeout=0.3)
        typed = {**PREFERENCE, "text": "A long thought"}
        pages = [*map(client.get, ("/", "/facts", "/boot")), client.post("/facts/add", data=typed)]
        for page in pages:
            assert page.status_code == 503 and "The store cannot be used" in page.text
            assert "made-up" not in page.text
        assert "A long thought</textarea>" in pages[-1].text
        assert client.get("/memory").status_code == (200 if kind == "node" else 503)


@pytest.mark.parametrize(
    ("path", "values", "status", "said"),
    [
        ("/facts", {"page": "0"}, 400, "page must be a whole number"),
        ("/facts", {"page": "999999999"}, 400, "offset must be"),
        ("/facts", {"as_of": "yesterday"}, 400, "is not a time"),
        ("/facts", {"as_of": "0001-01-01T00:00"}, 400, "is not a time"),
        ("/facts", {"kind": "rumour"}, 400, "is not one of"),
        ("/facts", {"user": "\0"}, 400, "NUL"),
        ("/facts", {"_method": "POST", "endpoint": "x", "page": "2"}, 200, "No facts match"),
        ("/facts/fact", {}, 400, "id is empty"),
        ("/facts/fact", {"id": "nothing"}, 404, "there is no fact"),
        ("/work", {"state": "lost"}, 400, "is not one of"),
        ("/work/item", {"entity": "handoff:nothing"}, 404, "there is no handoff"),
        ("/memory/artifact", {"id": "0" * 16}, 404, "That is not here"),
        ("/boot", {"budget": "lots"}, 400, "budget must be"),
        ("/boot", {"folder": "shop"}, 400, "whole path"),
        ("/boot", {"host": "toaster"}, 400, "is not one of"),
        ("/nowhere", {}, 404, "Not Found"),
    ],
)
def test_a_bad_address_says_what_is_wrong(visit, path, values, status, said):
    page = visit().get(path, params=values)
    assert (page.status_code, said in page.text) == (status, True)


def test_a_node_past_its_listing_limit_shows_the_newest_and_warns(visit, connect, own_node):
    adapter = connect(own_node, targets=["user:owner"])
    adapter.set_preference("user:owner", "theme", "sepia")
    adapter.emit_escalation("user:owner", "May I?")
    for summary, renewals in (("Renewed often", 5), ("Taken once", 0)):
        adapter.emit_handoff("agent:a", "agent:a", summary, [])
        claim = adapter.claim()
        for _ in range(renewals):
            adapter.renew(claim)
    adapter.release(claim)
    for number in range(501):
        own_node.put(f"project:n{number}", "roadmap:constraint", f"Rule {number}")

    states = {work.summary: work.state for work in adapter.list_work()}
    assert states == {"May I?": "waiting", "Renewed often": "claimed", "Taken once": "waiting"}
    client = visit(own_node)
    assert "Renewed often" in client.get("/").text
    for kind, newest in (("preference", "sepia"), ("constraint", "Rule 500")):
        page = client.get("/facts", params={"kind": kind}).text
        assert newest in page and "only its newest 500" in page


def test_the_command_prints_its_url_first_serves_it_and_stops_on_ctrl_c():
    port = free_port()
    command = [sys.executable, "-m", "stigmem_openclaw", "view", "--no-browser", f"--port={port}"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        text=True,
        # A test run in the background passes on that this signal is ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith(f"http://127.0.0.1:{port}/?token=")
            assert "agent:viewer" in httpx.get(url, trust_env=False).text
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 0
        finally:
            process.kill()


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_the_browser_gets_a_private_file_in_place_of_the_token(tmp_path, ending):
    browser = tmp_path / "browser"
    browser.write_text('#!/bin/sh\necho "$@"\n')
    browser.chmod(0o700)
    with subprocess.Popen(
        [sys.executable, "-m", "stigmem_openclaw", "view"],
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, "BROWSER": str(browser), "TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL),
    ) as process:
        try:
            opened, url = sorted(process.stdout.readline().strip() for _ in range(2))
            (file,) = tmp_path.glob("*.html")
            assert opened == file.as_uri()
            assert file.stat().st_mode & 0o777 == 0o600 and url in file.read_text()
            process.send_signal(ending)
            assert process.wait(30) == 0 and not file.exists()
        finally:
            process.kill()


def test_the_command_says_when_the_port_is_taken_or_the_extra_is_missing(capsys, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["view", "--no-browser", "--port", str(taken.getsockname()[1])]) == 1
    assert "cannot listen on port" in capsys.readouterr().err
    monkeypatch.delitem(sys.modules, "stigmem_openclaw.hosts.view.server")
    monkeypatch.setitem(sys.modules, "waitress", None)
    assert main(["view"]) == 1
    assert "[view]" in capsys.readouterr().err
