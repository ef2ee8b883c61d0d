"""What a tool is, and what it works on."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from attrs import field, frozen

if TYPE_CHECKING:
    from ...adapter import OpenClawStigmemAdapter
    from ...memory.api import Memory

DEFAULT_USER = "user:owner"
MIN_LENGTH = 80
Arguments = Mapping[str, Any]
Result = dict[str, Any]


@frozen
class Context:
    """One caller. Without `owner`, only the space of `memory` can be reached.

    `min_length` is the shortest text that the capture tools take. Without `dedupe`, capturing a
    known text again counts as a new capture and applies its status.
    """

    adapter: "OpenClawStigmemAdapter"
    memory: "Memory"
    user: str = DEFAULT_USER
    projects: tuple[str, ...] = ()
    conversation: str | None = None
    owner: bool = True
    min_length: int = MIN_LENGTH
    dedupe: bool = True


@frozen
class Tool:
    """`schema` is JSON Schema. A tool that `shares` should be put to a person where one can be."""

    name: str
    description: str
    schema: dict[str, Any] = field(hash=False)
    run: Callable[[Context, Arguments], Result] = field(repr=False)
    read_only: bool = False
    destructive: bool = False
    owner_only: bool = False
    shares: bool = False
