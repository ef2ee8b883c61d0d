"""Finding a tool, checking the call, and turning every failure into a result."""

from collections.abc import Mapping
from types import MappingProxyType

from attrs import evolve

from ...errors import OpenClawError
from . import artifacts, facts, node, schema, team
from .results import failure
from .tool import Arguments, Context, Result, Tool

TOOLS: Mapping[str, Tool] = MappingProxyType(
    {tool.name: tool for group in (facts, artifacts, team, node) for tool in group.TOOLS}
)


def call(name: str, arguments: Arguments | None, context: Context) -> Result:
    """Run a tool and return JSON-ready data. A failure is `success: false` with its cause."""
    tool = TOOLS.get(name) if isinstance(name, str) else None
    if tool is None:
        return failure(f"there is no tool named {str(name)[:100]!r}", "not_found")
    if tool.owner_only and not context.owner:
        return failure(f"{name} is for the owner only, outside groups", "forbidden")
    try:
        if not context.owner:
            private = context.memory.space(context.memory.name, shared=False)
            context = evolve(context, memory=private)
        given = schema.checked(tool.schema, {} if arguments is None else arguments)
        return tool.run(context, given)
    except OpenClawError as error:
        return failure(str(error), error.kind)
    except Exception as error:
        return failure(f"{name} failed: {type(error).__name__}: {error}")
