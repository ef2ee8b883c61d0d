"""Finding a tool, checking the call, and turning every failure into a result."""

from collections.abc import Mapping
from types import MappingProxyType

from attrs import evolve

from ...adapter import view_for
from ...errors import OpenClawError, OpenClawInputError
from ...text.private import without_private
from . import artifacts, facts, history, node, paging, schema, team, work
from .results import failure
from .tool import Arguments, Context, Result, Tool

TOOLS: Mapping[str, Tool] = MappingProxyType(
    {
        tool.name: tool
        for group in (facts, work, history, artifacts, team, node)
        for tool in group.TOOLS
    }
)


def call(
    name: str, arguments: Arguments | None, context: Context, table: Mapping[str, Tool] = TOOLS
) -> Result:
    """Run a tool and return JSON-ready data. A failure is `success: false` with its cause."""
    tool = table.get(name) if isinstance(name, str) else None
    if tool is None:
        return failure(f"there is no tool named {str(name)[:100]!r}", "not_found")
    if tool.owner_only and not context.owner:
        return failure(f"{name} is for the owner only, outside groups", "forbidden")
    try:
        if not context.owner:
            private = context.memory.space(context.memory.name, shared=False)
            context = evolve(context, memory=private)
        context = evolve(context, adapter=view_for(context.adapter, context.caller))
        given, ignored = schema.checked(tool.schema, {} if arguments is None else arguments)
        kept = given if tool.read_only else _without_private(given, tool.schema["required"])
        result = tool.run(context, kept)
        if kept != given:
            result["message"] += " Text in <private> tags was left out."
        if ignored:
            result["ignored"] = ignored
        return paging.page(result, tool, given)
    except OpenClawError as error:
        return paging.within(failure(str(error), error.kind))
    except Exception as error:
        return paging.within(failure(f"{name} failed: {type(error).__name__}: {error}"))


def _without_private(given: Arguments, required: list[str]) -> Arguments:
    kept = dict(given)
    for name, value in given.items():
        if isinstance(value, list):
            kept[name] = [text for text in map(without_private, value) if text.strip()]
        elif isinstance(value, str) and (text := without_private(value)) != value:
            if text.strip():
                kept[name] = text
            elif name in required:
                raise OpenClawInputError(f"nothing was stored: all of {name} is in <private> tags")
            else:
                del kept[name]
    return kept
