import base64
import os
import uuid

import pytest
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    ChatMessage,
    HumanMessage,
    RemoveMessage,
    SystemMessage,
    ToolMessage,
)
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableLambda

from stigmem_openclaw import OpenClawInputError, OpenClawStoreError
from stigmem_openclaw.langchain.history import StigmemChatMessageHistory as History
from stigmem_openclaw.langchain.history import wrap_chain
from stigmem_openclaw.memory.records import Records

pytestmark = pytest.mark.filterwarnings(
    "ignore::langchain_core._api.deprecation.LangChainDeprecationWarning"
)
PROMPT = ChatPromptTemplate([("placeholder", "{history}"), ("human", "{input}")])


def blob(size=300):
    return base64.b64encode(os.urandom(size)).decode()


def texts(history):
    return [message.content for message in history.messages]


def session(name):
    return {"configurable": {"session_id": name}}


def exchange(call_id="call_1"):
    return [
        AIMessage("", tool_calls=[{"name": "weather", "args": {"city": "Oslo"}, "id": call_id}]),
        ToolMessage("sleet", tool_call_id=call_id, artifact={"degrees": 1}, status="error"),
    ]


def rich_messages(call_id):
    # Random bytes can spell a key by chance, as these do.
    image = blob() + "/AKIA" + base64.b32encode(os.urandom(10)).decode() + "/" + blob()
    pictures = [
        {"type": "text", "text": "Look 👀\n"},
        {"type": "image", "base64": image, "mime_type": "image/png"},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": image}},
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{image}"}},
        {"type": "input_audio", "input_audio": {"data": image, "format": "wav"}},
    ]
    thoughts = [
        {"type": "thinking", "thinking": "Hm.", "signature": blob()},
        {"type": "redacted_thinking", "data": image},
        {"type": "reasoning", "reasoning": "Hm.", "extras": {"signature": blob()}},
    ]
    signatures = {"__gemini_function_call_thought_signatures__": {"1": image}}
    usage = {"input_tokens": 1, "output_tokens": 2, "total_tokens": 3}
    return [
        SystemMessage("Be brief."),
        HumanMessage(pictures, name="u1", id="m1"),
        AIMessage(thoughts, additional_kwargs=signatures, usage_metadata=usage),
        *exchange(call_id),
        ChatMessage("**AI:** no", role="critic"),
    ]


def test_roles_tool_calls_and_blocks_round_trip(connect, secret):
    messages = rich_messages(secret)
    History(connect(), "s").add_messages(messages)
    assert History(connect(), "s").messages == messages


def test_secrets_are_redacted_wherever_they_are(adapter, secret, on_disk):
    args = {"id": secret, "data": secret, "signature": "Zq7" + secret[4:], "url": secret}
    history = History(adapter, "s")
    history.add_user_message(f"my key is {secret}")
    history.add_message(AIMessage("", tool_calls=[{"name": "t", "args": args, "id": "c"}]))
    history.add_message(ToolMessage([{"type": "text", "text": secret}], tool_call_id="c"))
    assert set(history.messages[1].tool_calls[0]["args"].values()) == {"[REDACTED]"}
    assert secret[4:].encode() not in on_disk()


def test_redaction_can_be_switched_off(adapter, secret):
    History(adapter, "s", redaction=False).add_user_message(secret)
    assert texts(History(adapter, "s")) == [secret]


def test_long_messages_chunks_and_odd_artifacts_are_kept(adapter):
    history, long = History(adapter, "s"), "é" * 300_000
    result = ToolMessage("ok", tool_call_id="c", artifact=range)
    history.add_messages([HumanMessage(long), AIMessageChunk("part"), result])
    first, second, third = history.messages
    assert (first.content, type(second), third.artifact) == (long, AIMessage, repr(range))


def test_turns_without_data_take_their_role_from_the_speaker(adapter):
    for speaker in ("Human", "AI", "System", "Tool", "assistant", "Guest 2"):
        adapter.memory.add_turn("s", speaker, "hello")
    adapter.memory.add_turn("s", "ai", "hello", data={"langchain": "other"})
    messages = History(adapter, "s").messages
    assert [m.type for m in messages] == ["human", "ai", "system", "tool", "ai", "human", "ai"]
    assert {m.content for m in messages} == {"hello"} and messages[5].name == "Guest_2"


@pytest.mark.parametrize("bad", [object(), HumanMessage("\ud800"), RemoveMessage("m1")])
def test_one_bad_message_stores_none(adapter, bad):
    history = History(adapter, "s")
    with pytest.raises(OpenClawInputError):
        history.add_messages([HumanMessage("fine"), bad])
    assert history.messages == []


def test_a_failure_half_way_stores_none(adapter, monkeypatch):
    add_turn = Records.add_turn

    def failing(records, turn):
        if turn.text == "second":
            raise OpenClawStoreError("the disk is full")
        return add_turn(records, turn)

    monkeypatch.setattr(Records, "add_turn", failing)
    with pytest.raises(OpenClawStoreError):
        History(adapter, "s").add_messages([HumanMessage("first"), AIMessage("second")])
    assert History(adapter, "s").messages == []


def test_one_conversation_never_sees_another(adapter):
    History(adapter, "u1").add_user_message("my tea is green")
    for query in (None, "tea"):
        assert History(adapter, "u10", search_query=query).messages == []
        assert History(adapter, "u1", space="other", search_query=query).messages == []


@pytest.mark.parametrize("name", [None, "", " "])
def test_a_conversation_needs_a_name(adapter, name):
    with pytest.raises(OpenClawInputError, match="session_id"):
        History(adapter, name)


def test_a_query_selects_and_tool_calls_stay_with_their_results(adapter):
    name = uuid.uuid4()
    messages = [HumanMessage("my tea is green"), *exchange(), AIMessage("Take a coat.")]
    History(adapter, name).add_messages(messages)
    assert History(adapter, str(name), search_query="tea", limit=1).messages == messages[:1]
    assert History(adapter, name, search_query="sleet", limit=1).messages == messages[1:3]
    assert History(adapter, name, limit=1).messages == messages[3:]
    assert History(adapter, name, limit=2).messages == messages[1:]


async def test_clear_erases_one_conversation(adapter, on_disk):
    history, other = History(adapter, "s"), History(adapter, "other")
    await history.aadd_messages([HumanMessage("zqxword")])
    other.add_user_message("stays")
    await history.aclear()
    assert await history.aget_messages() == [] and texts(other) == ["stays"]
    assert b"zqxword" not in on_disk()


async def test_a_wrapped_chain_remembers_however_it_is_called(adapter):
    sizes = []
    spy = RunnableLambda(lambda prompt: sizes.append(len(prompt.messages)) or prompt)
    chain = wrap_chain(PROMPT | spy | FakeListChatModel(responses=["ok"]), adapter)
    assert chain.invoke({"input": "1"}, session("a")).content == "ok"
    assert (await chain.ainvoke({"input": "2"}, session("a"))).content == "ok"
    assert [part.content for part in chain.stream({"input": "3"}, session("a"))] == ["o", "k"]
    assert len([part async for part in chain.astream({"input": "4"}, session("a"))]) == 2
    chain.with_config(session("b")).batch([{"input": "5"}])
    assert sizes == [1, 3, 5, 7, 1]
    assert texts(History(adapter, "a")) == ["1", "ok", "2", "ok", "3", "ok", "4", "ok"]


async def test_a_wrapped_chain_raises_when_it_cannot_save(adapter, monkeypatch):
    def failing(*_, **__):
        raise OpenClawStoreError("the disk is full")

    chain = wrap_chain(PROMPT | FakeListChatModel(responses=["ok"]), adapter)
    monkeypatch.setattr(Records, "add_turn", failing)
    with pytest.raises(OpenClawStoreError):
        chain.invoke({"input": "1"}, session("a"))
    with pytest.raises(OpenClawStoreError):
        list(chain.stream({"input": "1"}, session("a")))
    with pytest.raises(OpenClawStoreError):
        await chain.ainvoke({"input": "1"}, session("a"))
    with pytest.raises(OpenClawStoreError):
        [part async for part in chain.astream({"input": "1"}, session("a"))]


def test_a_wrapped_chain_checks_its_options_at_once(adapter):
    with pytest.raises(OpenClawInputError, match="limit"):
        wrap_chain(PROMPT, adapter, limit=0)


def test_private_text_is_not_stored(adapter):
    text, history = "Hi<private> Fabrikam</private>", History(adapter, "s")
    history.add_messages(
        [
            HumanMessage(text),
            AIMessage(
                [{"type": "text", "text": text}],
                tool_calls=[{"name": "look", "args": {"q": text}, "id": "1"}],
            ),
        ]
    )
    assert [message.text for message in history.messages] == ["Hi", "Hi"]
    assert "Fabrikam" not in str(history.turns())
