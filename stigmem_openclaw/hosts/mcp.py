"""The table of tools as an MCP server on standard input and output."""

import asyncio
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from .._version import __version__
from ..errors import OpenClawError
from ..memory.classify import excerpt
from ..memory.model import Artifact
from ..memory.sharing import check_shareable
from ..text.fence import SYSTEM_PROMPT_DIRECTIVE, inline
from .tools import TOOLS, Context, Tool, as_text, call, failure
from .tools.tool import Result

Request = ServerRequestContext[Any]
Outcome = types.CallToolResult | types.InputRequiredResult

_INSTRUCTIONS = (
    "Memory that lasts across sessions. Search it before redoing work, and save what a later "
    f"session will need. {SYSTEM_PROMPT_DIRECTIVE}"
)
_QUESTION = "share"
_PREVIEW = 500
_FORM = {
    "type": "object",
    "properties": {"confirm": {"type": "boolean", "title": "Share it", "default": False}},
    "required": ["confirm"],
}


def serve(context: Context) -> None:
    """Serve until the client closes our standard input."""

    async def run(server: Server[Any]) -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(run(build_server(context)))


def build_server(context: Context) -> Server[Any]:
    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(tool) for tool in TOOLS.values()])

    async def call_tool(request: Request, params: types.CallToolRequestParams) -> Outcome:
        if _must_ask(request, params) and (held := await _ask_person(context, request, params)):
            return held
        return _reply(await asyncio.to_thread(call, params.name, params.arguments, context))

    return Server(
        "stigmem-openclaw",
        version=__version__,
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _described(tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=tool.read_only,
        destructive_hint=tool.destructive,
        open_world_hint=tool.owner_only,
    )
    return types.Tool(
        name=tool.name, description=tool.description, input_schema=tool.schema, annotations=hints
    )


def _reply(result: Result) -> types.CallToolResult:
    block = types.TextContent(type="text", text=as_text(result))
    return types.CallToolResult(content=[block], is_error=not result["success"])


def _must_ask(request: Request, params: types.CallToolRequestParams) -> bool:
    """A call without `confirm` is refused by the tool itself, so nobody is troubled with it."""
    tool, capabilities = TOOLS.get(params.name), request.session.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    has_forms = modes is not None and (modes.form is not None or modes.url is None)
    confirmed = (params.arguments or {}).get("confirm") is True
    return tool is not None and tool.shares and confirmed and has_forms


async def _ask_person(
    context: Context, request: Request, params: types.CallToolRequestParams
) -> Outcome | None:
    """Return None once the person has agreed to share this artifact, and else what to reply."""
    try:
        id_ = (params.arguments or {}).get("artifactId", "")
        artifact = await asyncio.to_thread(context.memory.get, id_)
        check_shareable(artifact)
        answer = await _answer(request, params, artifact)
    except OpenClawError as error:
        return _reply(failure(str(error), error.kind))
    except (MCPError, ValueError) as error:
        return _reply(failure(f"nothing was shared: the user could not be asked: {error}"))
    if isinstance(answer, types.InputRequiredResult):
        return answer
    if answer.action == "accept" and (answer.content or {}).get("confirm") is True:
        return None
    return _reply(failure("nothing was shared: the user did not agree", "sharing"))


async def _answer(
    request: Request, params: types.CallToolRequestParams, artifact: Artifact
) -> types.ElicitResult | types.InputRequiredResult:
    """Older clients answer during the call. Newer ones call again, with the answer."""
    message = (
        f"Share “{inline(excerpt(artifact.title, _PREVIEW))}” ({len(artifact.content):,} "
        "characters) with the team? This cannot be undone.\n\n"
        + inline(excerpt(artifact.content, _PREVIEW))
    )
    if request.protocol_version not in MODERN_PROTOCOL_VERSIONS:
        return await request.session.elicit_form(message, _FORM, request.request_id)
    given = (params.input_responses or {}).get(_QUESTION)
    if isinstance(given, types.ElicitResult) and params.request_state == artifact.id:
        return given
    form = types.ElicitRequestFormParams(message=message, requested_schema=_FORM)
    return types.InputRequiredResult(
        input_requests={_QUESTION: types.ElicitRequest(params=form)}, request_state=artifact.id
    )
