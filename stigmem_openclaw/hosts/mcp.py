"""A table of tools as an MCP server on standard input and output."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from .._version import __version__
from ..errors import OpenClawError
from ..text.fence import SYSTEM_PROMPT_DIRECTIVE
from .coding.sessions import SESSION_ARGUMENT
from .mcp_consent import Request, consent
from .tools import TOOLS, Context, Tool, as_text, call, failure
from .tools.tool import Arguments, Result

Outcome = types.CallToolResult | types.InputRequiredResult
# Gives the context of a call, from the conversation that it names, if any.
Contexts = Callable[[str | None], Context]

_INSTRUCTIONS = (
    "Memory that lasts across sessions. Search it before redoing work, and save what a later "
    f"session will need. {SYSTEM_PROMPT_DIRECTIVE}"
)


def serve(contexts: Contexts, table: Mapping[str, Tool]) -> None:
    """Serve until the client closes our standard input."""

    async def run(server: Server[Any]) -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(run(build_server(contexts, table)))


def build_server(contexts: Contexts, table: Mapping[str, Tool] = TOOLS) -> Server[Any]:
    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(tool) for tool in table.values()])

    async def call_tool(request: Request, params: types.CallToolRequestParams) -> Outcome:
        args = dict(params.arguments or {})
        named = args.pop(SESSION_ARGUMENT, None) or (request.meta or {}).get("sessionId")
        try:
            context = await asyncio.to_thread(contexts, named if isinstance(named, str) else None)
            if tool := table.get(params.name):
                # Installers let the short set run unasked, so no host's own prompt is relied on.
                strict = table is not TOOLS
                if question := await consent(tool, context, request, params, strict=strict):
                    return question
        except OpenClawError as error:
            return _reply(failure(str(error), error.kind))
        return _reply(await asyncio.to_thread(_run, params.name, args, context, table))

    return Server(
        "stigmem-openclaw",
        version=__version__,
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _run(name: str, args: Arguments, context: Context, table: Mapping[str, Tool]) -> Result:
    result = call(name, args, context, table)
    if context.places and result["success"] and not table[name].read_only:
        context.places.mark(context.memory)
    return result


def _described(tool: Tool) -> types.Tool:
    """Memory is a closed world. Only what is shared may leave it, for a DKG node's peers."""
    hints = types.ToolAnnotations(
        read_only_hint=tool.read_only,
        destructive_hint=tool.destructive,
        open_world_hint=tool.shares,
    )
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.schema,
        annotations=hints,
        _meta={"anthropic/alwaysLoad": True} if tool.is_main else None,
    )


def _reply(result: Result) -> types.CallToolResult:
    block = types.TextContent(type="text", text=as_text(result))
    return types.CallToolResult(content=[block], is_error=not result["success"])
