"""The settings that installing makes in OpenClaw's configuration, and how to take them back."""

from collections.abc import Collection
from typing import NamedTuple

from . import PLUGIN_ID
from .config import at

ENTRY = f"plugins.entries.{PLUGIN_ID}"
OPT_IN = f"{ENTRY}.hooks.allowConversationAccess"
DM_SCOPE = "session.dmScope"
_PER_SENDER = "per-channel-peer"
_TOOL_LISTS = ("tools.allow", "tools.alsoAllow")


class Change(NamedTuple):
    path: str
    value: object
    reason: str


def wanted(config: object) -> list[Change]:
    changes = [
        Change(f"{ENTRY}.enabled", True, "Loads the plugin."),
        Change(OPT_IN, True, "Lets it read every conversation, to add memory and keep answers."),
    ]
    if at(config, DM_SCOPE) is None:
        reason = "Gives each sender a session, so nobody reads the owner's memory in the history."
        changes.append(Change(DM_SCOPE, _PER_SENDER, reason))
    if path := list_that_hides_tools(config):
        listed = [*(at(config, path) or ()), PLUGIN_ID]
        changes.append(Change(path, listed, "Shows the memory tools, which the policy would hide."))
    return changes


def list_that_hides_tools(config: object) -> str | None:
    """Return the list that must name the plugin for the model to see its tools, if it does not."""
    allow, also_allow = _TOOL_LISTS
    path = allow if at(config, allow) else also_allow
    restricted = path == allow or at(config, "tools.profile") not in (None, "full")
    named = {PLUGIN_ID, "group:plugins", "*"}.intersection(at(config, path) or ())
    return path if restricted and not named else None


def undone(config: object, changed: Collection[str]) -> dict[str, object]:
    """None deletes a setting. One that the user has changed since is left alone."""
    values: dict[str, object] = {}
    if at(config, ENTRY) is not None:
        values[ENTRY] = None
    if DM_SCOPE in changed and at(config, DM_SCOPE) == _PER_SENDER:
        values[DM_SCOPE] = None
    for path in _TOOL_LISTS:
        listed = at(config, path) or ()
        if path in changed and PLUGIN_ID in listed:
            values[path] = [name for name in listed if name != PLUGIN_ID] or None
    return values
