"""The table of tools as LangChain tools."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any

from attrs import evolve
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, ToolException
from pydantic import Field, InstanceOf

from ..errors import OpenClawInputError
from ..facts.personal import checked_user
from ..hosts.tools import TOOLS, Context, as_text, call
from ..memory.model import DEFAULT_SPACE
from ..text import checks
from .binding import Adapter, memory_of, space_for, sync_of


class _TableTool(BaseTool):
    context: InstanceOf[Context] = Field(exclude=True, repr=False)

    def _run(self, /, config: RunnableConfig, **arguments: Any) -> str:
        settings = config.get("configurable", {})
        thread = settings.get("thread_id", settings.get("session_id"))
        context = evolve(self.context, conversation=None if thread is None else str(thread))
        result = call(self.name, arguments, context)
        if not result["success"]:
            raise ToolException(as_text(result))
        return as_text(result)


def make_tools(
    adapter: Adapter,
    names: Iterable[str] | None = None,
    *,
    space: str | None = None,
    owner: bool | None = None,
    user: str | None = None,
    projects: Iterable[str] = (),
    allow_sharing: bool = False,
) -> list[BaseTool]:
    """Make LangChain tools of the library's calls. A call that fails gives an error message.

    Args:
        adapter: The adapter that the tools work through.
        names: Which tools to make; by default all that are allowed.
        space: The space of working memory that they use. By default it is named after `user`,
            and is the default space for the default user.
        owner: Whether they reach the shared facts. By default they do, unless `space` names
            another space than the default one.
        user: Whom they serve; they reach no other user's preferences or work. By default that is
            STIGMEM_USER_ENTITY, or else `user:owner`.
        projects: The projects whose constraints, decisions and work `boot` reads.
        allow_sharing: Adds the tools that promote, whose `confirm` a model can set by itself.

    Returns:
        The tools, for `bind_tools` or an agent.

    Raises:
        OpenClawInputError: A name is unknown or not allowed, or an argument is malformed.
    """
    memory = memory_of(adapter, space_for(user, space)).with_defaults(framework="langchain")
    context = Context(
        sync_of(adapter),
        memory,
        user=checked_user(user),
        projects=tuple(checks.items("projects", projects)),
        owner=(space is None or memory.name == DEFAULT_SPACE) if owner is None else owner,
    )
    allowed = [
        name
        for name, tool in TOOLS.items()
        if (context.owner or not tool.owner_only) and (allow_sharing or not tool.shares)
    ]
    chosen = allowed if names is None else checks.items("names", names)
    if refused := [name for name in chosen if name not in allowed]:
        raise OpenClawInputError(
            f"{refused[0]!r} is unknown, or needs owner or allow_sharing; "
            f"these are allowed: {', '.join(allowed)}"
        )
    return [_tool(name, context) for name in chosen]


def _tool(name: str, context: Context) -> BaseTool:
    return _TableTool(
        name=name,
        description=TOOLS[name].description,
        args_schema=deepcopy(TOOLS[name].schema),
        handle_tool_error=True,
        context=context,
    )
