"""Putting to the person what a model must not do alone: sharing, and ending a shared fact."""

import asyncio
import shlex
from typing import Any

from mcp import types
from mcp.server import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from ..errors import OpenClawSharingError
from ..memory.classify import excerpt
from ..memory.sharing import check_shareable
from ..text.fence import inline
from .tools import Context, Tool
from .tools.artifacts import holder, is_item_id
from .tools.tool import Arguments

Request = ServerRequestContext[Any]

_QUESTION = "consent"
_PREVIEW = 500
# Clients that cannot show our question, and by default ask none of their own.
_NEVER_ASK = ("opencode",)


async def consent(
    tool: Tool,
    context: Context,
    request: Request,
    params: types.CallToolRequestParams,
    *,
    strict: bool,
) -> types.InputRequiredResult | None:
    """Return None if the call may go ahead, or a question that the client has to ask first.

    With a client that cannot ask, its own prompt for the tool has to do, unless `strict`.

    Raises:
        OpenClawError: The person did not agree or could not be asked, or the call must fail.
    """
    args = params.arguments or {}
    if not _needs_consent(tool, args):
        return None
    what = "nothing was shared" if tool.shares else "the fact still holds"
    client = request.session.client_params
    if not (
        _has_forms(request) or strict or (client and client.client_info.name.lower() in _NEVER_ASK)
    ):
        return None
    subject, message = await asyncio.to_thread(_question, tool, context, args)
    if not _has_forms(request):
        command = shlex.join(["stigmem-openclaw", "promote" if tool.shares else "retract", subject])
        raise OpenClawSharingError(
            f"{what}: the user cannot be asked here. They can run: {command}"
        )
    try:
        answer = await _answer(request, params, subject, message)
    except (MCPError, ValueError) as error:
        raise OpenClawSharingError(f"{what}: the user could not be asked: {error}") from None
    if isinstance(answer, types.InputRequiredResult):
        return answer
    if answer.action == "accept" and (answer.content or {}).get("confirm") is True:
        return None
    raise OpenClawSharingError(f"{what}: the user did not agree")


def _needs_consent(tool: Tool, args: Arguments) -> bool:
    """A call without `confirm` or an id is refused by the tool itself, and troubles nobody."""
    if tool.shares:
        return args.get("confirm") is True
    return tool.name == "forget" and isinstance(args.get("id"), str) and not is_item_id(args["id"])


def _has_forms(request: Request) -> bool:
    capabilities = request.session.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    return modes is not None and (modes.form is not None or modes.url is None)


def _question(tool: Tool, context: Context, args: Arguments) -> tuple[str, str]:
    """Return the id of what is at stake, and what to ask."""
    if not tool.shares:
        fact = context.adapter._fact(args["id"], context.user)
        said = inline(excerpt(f"{fact.relation} on {fact.entity}: {fact.value}", _PREVIEW))
        return fact.id, f"End this shared fact, for every agent?\n\n{said}"
    artifact = holder(context, args).get(args.get("artifactId", ""))
    check_shareable(artifact)
    return artifact.id, (
        f"Share “{inline(excerpt(artifact.title, _PREVIEW))}” ({len(artifact.content):,} "
        "characters) with the team? This cannot be undone.\n\n"
        + inline(excerpt(artifact.content, _PREVIEW))
    )


async def _answer(
    request: Request, params: types.CallToolRequestParams, subject: str, message: str
) -> types.ElicitResult | types.InputRequiredResult:
    """Older clients answer during the call. Newer ones call again, with the answer."""
    confirm = {"type": "boolean", "title": "Yes, do it", "default": False}
    schema = {"type": "object", "properties": {"confirm": confirm}, "required": ["confirm"]}
    if request.protocol_version not in MODERN_PROTOCOL_VERSIONS:
        return await request.session.elicit_form(message, schema, request.request_id)
    given = (params.input_responses or {}).get(_QUESTION)
    if isinstance(given, types.ElicitResult) and params.request_state == subject:
        return given
    form = types.ElicitRequestFormParams(message=message, requested_schema=schema)
    return types.InputRequiredResult(
        input_requests={_QUESTION: types.ElicitRequest(params=form)}, request_state=subject
    )
