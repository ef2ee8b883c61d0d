"""What OpenClaw says about a run, in one shape for hooks and tools."""

import re
from collections.abc import Mapping
from typing import Any, Self

from attrs import frozen

from .config import at, folds_direct_chats, folds_groups

# The parts of OpenClaw's context and configuration that the shim passes on.
CONTEXT = (
    *("runId", "sessionKey", "sessionId", "workspaceDir", "trigger", "inputProvenance"),
    *("channel", "accountId", "chatId", "senderId", "channelContext", "requester"),
    *("messageChannel", "agentAccountId", "nativeChannelId", "deliveryContext"),
    *("requesterSenderId", "senderIsOwner", "requesterSessionKey"),
)
CONFIG = ("commands", "session", "bindings")

_INTERNAL_CHANNELS = ("", "webchat", "internal", "heartbeat")
_MAIN = re.compile(r"agent:[^:]+:[^:]+(?::thread:.+|:heartbeat)?")
_CONSOLE = re.compile(r"agent:[^:]+:(?:dashboard|explicit):.+")
_DIRECT = re.compile(r"agent:[^:]+:(?:[^:]+:){0,2}(?:direct|dm):.+")
_ROOM = re.compile(r"agent:[^:]+:(?:[^:]+:){0,2}(?:group|channel|room):.+")
_SUBAGENT = re.compile(r"agent:[^:]+:(?:subagent|acp):(.+)")
_CRON = re.compile(r"agent:[^:]+:cron:([^:]+).*")
_INCOGNITO = re.compile(r"agent:[^:]+:[^:]+:incognito-.*")


@frozen(kw_only=True)
class Run:
    """Text that OpenClaw did not give is empty.

    `relayed` means that no person wrote the input, and `source` is the session that did, if one
    did. `host_says_owner` is given to tools only.
    """

    id: str
    session: str
    conversation: str
    workspace: str
    trigger: str
    channel: str
    account: str
    chat: str
    sender: str
    inbound: bool
    relayed: bool
    source: str
    host_says_owner: bool | None
    owners: frozenset[str]
    groups_folded: bool
    direct_chats_folded: bool

    @classmethod
    def parse(cls, context: Mapping[str, Any], config: Mapping[str, Any]) -> Self:
        def first(*paths: str) -> str:
            return next((str(value) for path in paths if (value := at(context, path))), "")

        channel = first("channel", "messageChannel", "requester.channel").lower()
        origin = first("inputProvenance.kind") or "external_user"
        owners = at(config, "commands.ownerAllowFrom") or ()
        return cls(
            id=first("runId"),
            session=first("sessionKey"),
            conversation=first("sessionId", "sessionKey"),
            workspace=first("workspaceDir"),
            trigger=first("trigger"),
            channel=channel,
            account=first("accountId", "agentAccountId", "requester.accountId") or "default",
            chat=first("chatId", "nativeChannelId", "deliveryContext.to").removeprefix(
                f"{channel}:"
            ),
            sender=first("senderId", "requesterSenderId", "requester.senderId"),
            inbound=bool(first("channelContext")),
            relayed=origin != "external_user" or first("runId").startswith("announce:"),
            source=first("inputProvenance.sourceSessionKey"),
            host_says_owner=at(context.get("requester", context), "senderIsOwner"),
            owners=frozenset(_owner(str(entry)) for entry in owners) - {"*"},
            groups_folded=folds_groups(config),
            direct_chats_folded=folds_direct_chats(config),
        )

    @property
    def place(self) -> str:
        """Ids are unique only within a channel and one of its accounts."""
        return self.channel if self.account == "default" else f"{self.channel}/{self.account}"

    @property
    def internal(self) -> bool:
        return self.channel in _INTERNAL_CHANNELS

    @property
    def direct(self) -> bool:
        """Whether the answer is known to go to the sender alone."""
        if _ROOM.fullmatch(self.session):
            return False
        if _DIRECT.fullmatch(self.session) or self.chat == self.sender:
            return True
        return bool(_MAIN.fullmatch(self.session)) and not self.groups_folded

    @property
    def console(self) -> bool:
        """Whether the session is of a kind that the command line and the Control UI open."""
        return bool(_MAIN.fullmatch(self.session) or _CONSOLE.fullmatch(self.session))

    @property
    def exclusive(self) -> bool:
        """Whether routing keeps the session to one party."""
        if _MAIN.fullmatch(self.session):
            return not (self.groups_folded or self.direct_chats_folded)
        return bool(_DIRECT.fullmatch(self.session) or _ROOM.fullmatch(self.session))

    @property
    def subagent(self) -> str | None:
        found = _SUBAGENT.fullmatch(self.session)
        return found[1] if found else None

    @property
    def cron_job(self) -> str | None:
        found = _CRON.fullmatch(self.session)
        return found[1] if found else None

    @property
    def incognito(self) -> bool:
        return bool(_INCOGNITO.fullmatch(self.session.lower()))

    def names_owner(self, id: str) -> bool:
        return bool(id) and not self.owners.isdisjoint((_owner(id), f"{self.channel}:{id}"))


def _owner(entry: str) -> str:
    """Channel names ignore case; ids do not."""
    channel, colon, id = entry.strip().partition(":")
    return f"{channel.lower()}:{id.strip()}" if colon else channel
