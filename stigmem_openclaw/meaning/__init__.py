"""Search by meaning: which model an adapter uses, and when its vectors are made.

Nothing here loads a model, or NumPy, until there is one to use.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal

from ..errors import OpenClawConfigError, OpenClawError
from ..storage import Storage

if TYPE_CHECKING:
    from ..text.blending import Nearness
    from .question import Blocks, Question, T

# Takes texts, and returns a vector of numbers for each.
Embedder = Callable[[list[str]], Iterable[Any]]
Choice = Embedder | Literal[False] | None

# A process embeds what it has written once that is this many rows, so no search has much to do.
_WRITTEN_ROWS = 32
_QUERY_CHARACTERS = 1_000


class Meaning:
    """One adapter's search by meaning, with an `embedder`, none, or for None the installed one."""

    def __init__(self, embedder: Choice = False) -> None:
        if not (embedder is None or embedder is False or callable(embedder)):
            raise OpenClawConfigError("embedder must be a function from texts to vectors, or False")
        if callable(embedder) and find_spec("numpy") is None:
            raise OpenClawConfigError("embedder needs NumPy, which comes with the extra semantic")
        self._embedder = embedder
        self._opened: tuple[object, Blocks] | None = None
        self._written: dict[Storage, Counter[str]] = {}
        self._last: tuple[Blocks, str, Question] | None = None
        self._warned = ""
        # How long a search may go on embedding what its shelves lack. A hook has less time.
        self.moment = 2.0

    def is_on(self) -> bool:
        """Whether there is a model that works."""
        return self._usable() is not None

    def ask(self, query: str) -> "Question | None":
        """Embed a query, outside any transaction.

        Returns None if it has to go by words alone. A model that fails is logged, and not raised.
        """
        if (blocks := self._usable()) is None:
            return None
        from ..text.redaction import redact
        from .question import Question

        # Several searches for one query, as the retriever makes, share what they measure.
        last = self._last
        if last and last[:2] == (blocks, query):
            return last[2].again()
        try:
            (vector,) = blocks.encoder.vectors([redact(query)[:_QUERY_CHARACTERS]])
        except OpenClawConfigError as error:
            self._warn(f"searching by words alone: {error}")
            return None
        if not vector.any():
            return None
        self._last = (
            blocks,
            query,
            (question := Question(blocks, vector, {}, self._warn, self.moment)),
        )
        return question

    def measurer(
        self, query: str, text_of: "Callable[[T], str]"
    ) -> "Callable[[list[T]], Callable[[T], Nearness | None] | None]":
        """Return what measures items against a query, for `interleave`. No model runs yet."""

        def measure(items: "list[T]") -> "Callable[[T], Nearness | None] | None":
            question = self.ask(query)
            return question.measure(items, text_of) if question else None

        return measure

    def after_write(self, storage: Storage, added: Mapping[str, int]) -> None:
        """Note the rows that a committed write added to each shelf. This never fails the write."""
        written = self._written.setdefault(storage, Counter())
        written.update(added)
        if sum(list(written.values())) < _WRITTEN_ROWS:
            return
        self._written[storage] = Counter()
        if blocks := self._usable():
            from .backlog import for_a_moment

            most = written.copy()
            try:
                for_a_moment(blocks.encoder, storage, lambda _: most, self.moment, most)
            except OpenClawError as error:
                self._warn(f"new items are not embedded yet: {error}")

    def catch_up(
        self, storages: Iterable[Storage], progress: Callable[[str, int, int | None], object]
    ) -> int:
        """Embed every row that has no vectors, however long it takes. Return how many that was."""
        if (blocks := self._open()) is None:
            return 0
        from .backlog import catch_up, count_missing

        missing = {storage: count_missing(blocks.encoder, storage) for storage in storages}
        done, total = 0, sum(sum(counts.values()) for counts in missing.values())

        def advance(count: int) -> None:
            nonlocal done
            done += count
            progress("embedding", done, max(done, total))

        for storage, counts in missing.items():
            for shelf in counts:
                catch_up(blocks.encoder, storage, shelf, 2**62, advance=advance)
        return done

    def describe(self, storages: Iterable[Storage]) -> dict[str, Any]:
        """Return the `model`, how many items are `waiting` for it, and a `note` for the user."""
        from . import installed

        try:
            if (blocks := self._open()) is None:
                note = installed.HOW_TO_INSTALL if self._embedder is None else "switched off"
                return {"model": None, "note": note}
            found = None if self._embedder else installed.find()
        except OpenClawConfigError as error:
            return {"model": None, "note": str(error)}
        from .backlog import count_missing

        waiting = sum(sum(count_missing(blocks.encoder, s).values()) for s in storages)
        return {"model": found.name if found else "the adapter's embedder", "waiting": waiting}

    def _usable(self) -> "Blocks | None":
        try:
            return self._open()
        except OpenClawConfigError as error:
            self._warn(f"searching by words alone: {error}")
            return None

    def _open(self) -> "Blocks | None":
        """A model that is installed, changed or removed counts from the next call on."""
        if self._embedder is False:
            return None
        from . import installed

        found = None if self._embedder else installed.find()
        if not (source := self._embedder or found):
            self._opened = None
            return None
        opened = self._opened
        if opened is None or opened[0] != source:
            if found:
                from .onnx_model import loaded
            from .encoder import Encoder
            from .question import Blocks

            if found:
                encoder = Encoder(loaded(found.folder), found.folder.name)
            elif self._embedder:
                encoder = Encoder(self._embedder)
            opened = self._opened = source, Blocks(encoder)
        return opened[1]

    def _warn(self, warning: str) -> None:
        import logging

        if warning != self._warned:
            self._warned = warning
            logging.getLogger("stigmem_openclaw.adapter").warning("%s", warning)
