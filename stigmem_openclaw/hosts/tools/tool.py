"""What a tool is, and what it works on."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from attrs import field, frozen

from ...facts.personal import Caller, checked_user

if TYPE_CHECKING:
    from ...adapter import OpenClawStigmemAdapter
    from ...memory.api import Memory

MIN_LENGTH = 80
Arguments = Mapping[str, Any]
Result = dict[str, Any]


@frozen
class Context:
    """One caller. Without `owner`, only the space of `memory` can be reached.

    `user` is by default the one who runs the process. For any other, the work that the tools hand
    on is marked as theirs, unless `is_sole_user` says that the agent serves nobody else.

    `min_length` is the shortest answer that a host keeps without being asked. Without `dedupe`,
    capturing a known text again counts as a new capture and applies its status.
    """

    adapter: "OpenClawStigmemAdapter"
    memory: "Memory"
    user: str = field(default=None, converter=checked_user)
    projects: tuple[str, ...] = ()
    conversation: str | None = None
    owner: bool = True
    min_length: int = MIN_LENGTH
    dedupe: bool = True
    is_sole_user: bool = False

    @property
    def caller(self) -> Caller:
        return Caller(self.user, self.conversation, self.is_sole_user)

    @property
    def is_one_of_many(self) -> bool:
        return self.caller.is_one_of_many


@frozen
class Tool:
    """`schema` is JSON Schema. A tool that `shares` should be put to a person where one can be.

    `long_part` is the key of the text or list that is cut to fit a result, and `next_page` says how
    a model gets the rest.
    """

    name: str
    description: str
    schema: dict[str, Any] = field(hash=False)
    run: Callable[[Context, Arguments], Result] = field(repr=False)
    read_only: bool = False
    destructive: bool = False
    owner_only: bool = False
    shares: bool = False
    long_part: str = ""
    next_page: str = "call again with"
