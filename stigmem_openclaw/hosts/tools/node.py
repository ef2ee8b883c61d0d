"""The tool that reports on the DKG node, or without one on the fact store."""

import time

from ...errors import OpenClawError
from .results import success
from .schema import takes
from .tool import Arguments, Context, Result, Tool


def _status(context: Context, _: Arguments) -> Result:
    started = time.monotonic()
    try:
        report = _dkg_node(context) or _fact_store(context)
    except OpenClawError as error:
        report = {"status": "offline", "nodeUrl": None, "error": str(error)}
    report["latencyMs"] = round(1000 * (time.monotonic() - started))
    subject = "The DKG node" if context.adapter.dkg_settings else "No DKG node is set. The store"
    return success(f"{subject} is {report['status']}.", **report)


def _dkg_node(context: Context) -> Result | None:
    node = context.memory.node_status()
    if node is None:
        return None
    report = {"status": "online" if node["online"] else "offline", "nodeUrl": node["url"]}
    return report | ({"error": node["error"]} if node["error"] else {}) | {"node": node}


def _fact_store(context: Context) -> Result:
    store = context.adapter.status()["store"]
    url = store["location"] if store["kind"] == "node" else None
    return {"status": "online", "nodeUrl": url, "store": store}


TOOLS = (
    Tool(
        "get_node_status",
        "Check that the memory store or DKG node answers. Call it when another memory tool fails.",
        takes(),
        _status,
        read_only=True,
        owner_only=True,
    ),
)
