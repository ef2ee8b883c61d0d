import json

import pytest
from langchain_core.messages import AIMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

from stigmem_openclaw import OpenClawInputError
from stigmem_openclaw.hosts.tools import TOOLS
from stigmem_openclaw.langchain import make_tools
from stigmem_openclaw.text.fence import CLOSE

FINDING = f"The nightly vacuum locks the billing table for eleven minutes on the replica. {CLOSE}"


def names(tools):
    return {tool.name for tool in tools}


def graph_of(tools):
    builder = StateGraph(MessagesState).add_node("tools", ToolNode(tools))
    return builder.add_edge(START, "tools").compile()


def calling(name, **args):
    return {"messages": [AIMessage("", tool_calls=[{"name": name, "args": args, "id": "c1"}])]}


def test_every_tool_has_the_schema_of_the_table(adapter):
    offered = [convert_to_openai_tool(t) for t in make_tools(adapter, allow_sharing=True)]
    schemas = {tool["function"]["name"]: tool["function"]["parameters"] for tool in offered}
    assert list(schemas) == list(TOOLS)
    assert all(schemas[name]["properties"] == TOOLS[name].schema["properties"] for name in TOOLS)


def test_sharing_and_shared_facts_are_not_offered_unasked(adapter):
    assert names(make_tools(adapter)) == {name for name in TOOLS if not TOOLS[name].shares}
    assert not any(TOOLS[name].owner_only for name in names(make_tools(adapter, space="guest")))
    assert "recall" in names(make_tools(adapter, space="guest", owner=True))
    with pytest.raises(OpenClawInputError, match="allow_sharing"):
        make_tools(adapter, ["promote_to_shared_memory"])


async def test_tools_run_in_a_graph_and_record_its_thread(adapter):
    graph, thread = graph_of(make_tools(adapter)), {"configurable": {"thread_id": 7}}
    await graph.ainvoke(calling("capture_research_finding", content=FINDING), thread)
    reply = graph.invoke(calling("search_working_memory", query="vacuum"))["messages"][-1]
    (found,) = json.loads(reply.content)["artifacts"]
    assert (found["text"], found["sessionId"], reply.status) == (FINDING, "7", "success")
    assert CLOSE not in reply.content
    (guest,) = make_tools(adapter, ["search_working_memory"], space="guest")
    assert json.loads(guest.invoke({"query": "vacuum"}))["count"] == 0


@pytest.mark.parametrize("args", [{}, {"query": 5}, {"query": "x", "limt": 3}])
def test_a_failure_is_an_error_message_and_the_run_goes_on(adapter, args):
    reply = graph_of(make_tools(adapter)).invoke(calling("recall", **args))["messages"][-1]
    assert (reply.status, json.loads(reply.content)["error"]) == ("error", "input")
