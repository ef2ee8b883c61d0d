"""The plugin's settings, flat or nested as the older plugins had them."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self

from attrs import frozen

from ... import variables
from ...adapter import OpenClawStigmemAdapter
from ...dkg.settings import DkgSettings
from ...errors import OpenClawConfigError
from ..capture import CaptureSettings
from ..tools import DEFAULT_USER

# A boot makes a few requests in a row, and the prompt hook has ten seconds for them all.
NODE_SECONDS = 3
_GROUPS = ("dkg", "capture")
_KINDS = {bool: "true or false", str: "text", float: "a number from 0 up", list: "a list of text"}


class Option(NamedTuple):
    kind: type
    description: str


OPTIONS = {
    "enabled": Option(bool, "False switches memory off"),
    "userEntity": Option(str, "Whose preferences the owner boots with"),
    "projects": Option(list, "Project entities whose constraints the owner boots with"),
    "sourceEntity": Option(str, "This agent's name in shared facts"),
    "allowedHandoffTargets": Option(list, "Agents that may be handed work"),
    "stigmemUrl": Option(str, "A Stigmem node or PostgreSQL, for shared facts"),
    "stigmemApiKey": Option(str, "That node's key"),
    "database": Option(str, "A file or PostgreSQL, for working memory"),
    "autoCapture": Option(bool, "Keep each answer, and the user's rules"),
    "minContentLength": Option(float, "The shortest answer to keep"),
    "skipPatterns": Option(list, "Regular expressions for answers to pass over"),
    "autoRecall": Option(bool, "Recall what bears on each prompt"),
    "autoExtract": Option(bool, "Mine each answer for notes"),
    "minExtractLength": Option(float, "The shortest answer to mine"),
    "dedupeWindowMinutes": Option(float, "How long a note is not written again"),
    "skipHeartbeats": Option(bool, "Pass over the answers of heartbeats"),
    "skipCrons": Option(bool, "Pass over the answers of cron jobs"),
    "ownerCronJobs": Option(list, "Ids of cron jobs that may read the owner's memory"),
    "guardHostTools": Option(bool, "Keep others from OpenClaw's note and session tools"),
    "workspaceDir": Option(str, "Where daily notes go"),
    "authorId": Option(str, "The author in provenance"),
    "agentId": Option(str, "The agent in provenance"),
    "nodeUrl": Option(str, "A DKG node to mirror working memory to"),
    "authTokenPath": Option(str, "The file with that node's token"),
    "contextGraph": Option(str, "A team's DKG context graph, in place of the node's own"),
    "assertionName": Option(str, "How the names of DKG assets begin"),
}
_CAPTURE = {
    "autoCapture": "auto_capture",
    "minContentLength": "min_content_length",
    "skipPatterns": "skip_patterns",
    "autoExtract": "extract",
    "minExtractLength": "min_extract_length",
    "dedupeWindowMinutes": "dedupe_window_minutes",
}


@frozen(repr=False)
class Settings:
    given: Mapping[str, Any]

    @classmethod
    def parse(cls, config: Mapping[str, Any]) -> Self:
        given = {name: value for name, value in _flat(config) if value not in (None, "")}
        for name in given.keys() & OPTIONS:
            kind = OPTIONS[name].kind
            if not _fits(given[name], kind):
                raise OpenClawConfigError(f"the setting {name} must be {_KINDS[kind]}")
        return cls(given)

    @property
    def unknown(self) -> list[str]:
        return sorted(self.given.keys() - OPTIONS)

    @property
    def enabled(self) -> bool:
        return self.on("enabled") and variables.CAPTURE_ENABLED.read_or(True)

    @property
    def user(self) -> str:
        return variables.USER_ENTITY.read() or self.text("userEntity") or DEFAULT_USER

    @property
    def projects(self) -> tuple[str, ...]:
        return tuple(variables.PROJECT_ENTITIES.read() or self.names("projects"))

    def on(self, name: str) -> bool:
        """Every switch is on by default."""
        return bool(self.given.get(name, True))

    def text(self, name: str) -> str | None:
        return self.given.get(name)

    def names(self, name: str) -> tuple[str, ...]:
        return tuple(self.given.get(name, ()))

    def capture(self) -> CaptureSettings:
        given = self.given.keys() & _CAPTURE
        return CaptureSettings(**{_CAPTURE[name]: self.given[name] for name in given})

    def provenance(self) -> dict[str, Any]:
        return {
            "author": variables.AUTHOR_ID.read() or self.text("authorId"),
            "agent": variables.AGENT_ID.read() or self.text("agentId"),
            "framework": "openclaw",
        }

    def connect(self) -> OpenClawStigmemAdapter:
        """The environment overrides these settings."""
        dkg = DkgSettings.from_env(
            url=self.text("nodeUrl"),
            token_file=self.text("authTokenPath"),
            context_graph=self.text("contextGraph"),
            assertion_name=self.text("assertionName"),
        )
        return OpenClawStigmemAdapter.from_env(
            default_to_local=True,
            url=self.text("stigmemUrl"),
            api_key=self.text("stigmemApiKey"),
            source_entity=self.text("sourceEntity"),
            allowed_handoff_targets=self.names("allowedHandoffTargets"),
            database=variables.DATABASE.read() or self.text("database"),
            timeout=NODE_SECONDS,
            dkg=dkg or False,
        )


def _flat(config: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in config.items():
        if name not in _GROUPS:
            yield name, value
        elif isinstance(value, Mapping):
            yield from value.items()
        elif value is not None:
            raise OpenClawConfigError(f"the setting {name} must be an object")


def _fits(value: object, kind: type) -> bool:
    if kind is float:
        return isinstance(value, int | float) and not isinstance(value, bool) and value >= 0
    if kind is list:
        return isinstance(value, list) and all(isinstance(item, str) for item in value)
    return isinstance(value, kind)
