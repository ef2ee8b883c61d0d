"""What a tool is, and what it works on."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from attrs import field, frozen

from ...facts.model import normal_entity
from ...facts.personal import Caller, checked_user

if TYPE_CHECKING:
    from ...adapter import OpenClawStigmemAdapter
    from ...memory.api import Memory
    from ...memory.several import Spaces
    from ..lease_keeper import LeaseKeeper
    from ..projects import Places

MIN_LENGTH = 80
# Claude Code hides a longer result from the model. Bytes are never fewer than characters.
MOST_BYTES = 48_000
Arguments = Mapping[str, Any]
Result = dict[str, Any]


@frozen
class Context:
    """One caller. Without `owner`, only the space of `memory` can be reached.

    `user` is by default the one who runs the process. For any other, the work that the tools hand
    on is marked as theirs, unless `is_sole_user` says that the agent serves nobody else.

    `min_length` is the shortest answer that a host keeps without being asked. Without `dedupe`,
    capturing a known text again counts as a new capture and applies its status.

    `places` is where the caller's own project is stored, and `leases` renews what it claims.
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
    places: "Places | None" = None
    leases: "LeaseKeeper | None" = None

    @property
    def project(self) -> str | None:
        """The entity of the project that the caller works in, to which its new work belongs."""
        return self.places.entities[0] if self.places else None

    @property
    def known_projects(self) -> tuple[str, ...]:
        return tuple(map(normal_entity, self.projects))

    def all_projects(self) -> tuple[str, ...]:
        """Add the project's folders on other machines, which takes a read of the fact store."""
        others = self.places.all_entities(self.adapter) if self.places else ()
        return tuple(dict.fromkeys((*self.known_projects, *others)))

    @property
    def spaces(self) -> "Spaces":
        """`memory`, and the project's other spaces if it is the first of them."""
        from ...memory.several import Spaces

        names = self.places.spaces if self.places and self.owner else ()
        return Spaces(self.memory, names[1:] if self.memory.name in names[:1] else ())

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
    a model gets the rest. A result has at most `room` bytes. A host that loads tools on demand is
    asked to load each that `is_main` from the start.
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
    room: int = MOST_BYTES
    is_main: bool = False
