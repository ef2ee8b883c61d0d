"""Replies that the live reference node cannot produce."""

import logging
import secrets
import traceback

import httpx
import pytest

from stigmem_openclaw import OpenClawBootError, OpenClawStigmemAdapter, OpenClawWriteError

URL = "https://node.test"
KEY = secrets.token_hex(16)


@pytest.fixture
def adapter():
    with OpenClawStigmemAdapter(URL, KEY, "agent:a", timeout=1.5) as opened:
        yield opened


def row(number, id_=None):
    return {
        "id": id_ or f"id{number:04}",
        "entity": "user:u",
        "relation": f"preference:p{number}",
        "value": {"type": "string", "v": "on"},
        "source": "agent:a",
        "timestamp": "2026-01-01T00:00:00Z",
        "confidence": 1,
        "scope": "company",
    }


def serve_user(respx_mock, reply):
    respx_mock.get(f"{URL}/v1/facts", params={"entity": "user:u"}).mock(side_effect=reply)
    respx_mock.get(f"{URL}/v1/facts").respond(json={"facts": [], "cursor": None})


@pytest.mark.parametrize("order", [1, -1])
def test_a_working_cursor_is_followed_to_the_end(adapter, respx_mock, order):
    rows = [row(number) for number in range(1200)][::order]

    def page(request):
        cursor = request.url.params.get("cursor")
        start = [r["id"] for r in rows].index(cursor) + 1 if cursor else 0
        facts = rows[start : start + 500]
        more = start + 500 < len(rows)
        return httpx.Response(
            200, json={"facts": facts, "cursor": (more and facts[-1]["id"]) or None}
        )

    serve_user(respx_mock, page)
    context = adapter.boot("user:u")
    assert (len(context.facts), context.complete) == (1200, True)


def test_a_broken_cursor_that_repeats_nothing_is_still_caught(adapter, respx_mock):
    first = [row(number, f"id{number * 7 % 499:04}") for number in range(499)] + [row(999)]

    def page(request):
        body = {"facts": first, "cursor": "id0999"}
        return httpx.Response(200, json={"facts": []} if "cursor" in request.url.params else body)

    serve_user(respx_mock, page)
    assert not adapter.boot("user:u").complete


@pytest.mark.parametrize(
    "bad",
    [
        None,
        7,
        {"id": "x"},
        row(1) | {"value": "on"},
        row(1) | {"entity": 1},
        row(1) | {"confidence": 10**400},
    ],
)
def test_one_unreadable_fact_is_skipped_with_a_warning(adapter, respx_mock, bad):
    serve_user(respx_mock, lambda _: httpx.Response(200, json={"facts": [bad, row(2)]}))
    context = adapter.boot("user:u")
    assert [fact.id for fact in context.facts] == ["id0002"]
    assert "unreadable" in context.warnings[0]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (httpx.Response(200, html="<html>Sign in</html>"), "not JSON.*text/html"),
        (httpx.Response(200, text='{"facts": ['), "not JSON"),
        (httpx.Response(200, text="[" * 100_000), "not JSON"),
        (httpx.Response(200, json=[]), "HTTP 200"),
        (httpx.Response(200, json={"facts": "none"}), "facts|not a fact"),
        (httpx.Response(401, json={"detail": f"bad key {KEY}"}), r"401.*bad key \[key\]"),
        (httpx.Response(422, json={"detail": [{"msg": "too long"}]}), "422.*too long"),
        (httpx.Response(502, text=f"Bearer {KEY}"), "502"),
        (httpx.Response(307, headers={"Location": "https://elsewhere.test/"}), "redirect"),
        (httpx.ConnectError(f"no route for {KEY}"), "ConnectError"),
    ],
)
def test_any_other_reply_is_a_typed_error_without_the_key(
    adapter, respx_mock, caplog, reply, cause
):
    caplog.set_level(logging.DEBUG)
    respx_mock.route().mock(side_effect=reply if isinstance(reply, Exception) else lambda _: reply)
    calls = {
        OpenClawBootError: lambda: adapter.boot("user:u"),
        OpenClawWriteError: lambda: adapter.emit_decision("decision:d", "text"),
    }
    for kind, call in calls.items():
        with pytest.raises(kind, match=cause) as raised:
            call()
        shown = "".join(traceback.format_exception(raised.value))
        assert KEY not in shown + caplog.text + repr(adapter) + repr(vars(adapter))
    assert {call.request.url.host for call in respx_mock.calls} == {"node.test"}
