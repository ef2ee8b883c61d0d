"""What every writer shares: who writes where, checked references, and the result."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from attrs import frozen

from ..errors import OpenClawStoreError, OpenClawWriteError
from ..text import checks
from ..text.redaction import redact
from . import relations
from .model import Draft, Fact, Value, referenced_id
from .store import Committed, FactStore, FactTransaction, Precheck

MAX_REFS = 100
_ERASED = "the write with this idempotency key was erased, and is not made again"


@frozen
class OpenClawWriteResult:
    """What a writer of shared facts did.

    Attributes:
        entity: The entity that was written to, such as `handoff:design`.
        relations: The relation of each fact of the write.
        created: False if the store already held the write, so that nothing changed.
        fact_ids: The id of each fact, for `fact_refs`, `retract` and `erase`.
        warnings: Names the refs that were skipped, or says that the write was erased.
    """

    entity: str
    relations: tuple[str, ...]
    created: bool
    fact_ids: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def result(
    entity: str, facts: Iterable[Fact], created: bool, warnings: Iterable[str] = ()
) -> OpenClawWriteResult:
    """Report facts in the order of the relation table, whatever order they were written in."""
    order = {relation: place for place, relation in enumerate(relations.WORK)}
    shown = sorted(facts, key=lambda fact: (order.get(fact.relation, 0), fact.names[0]))
    names, ids = tuple(f.relation for f in shown), tuple(f.id for f in shown)
    return OpenClawWriteResult(entity, names, created, ids, tuple(warnings))


# A caller whose user never sees the log sets this to a list, which then gets each warning too.
WARNED: ContextVar[list[str]] = ContextVar("warned")


def warn(subject: str, warnings: Iterable[str]) -> None:
    for warning in warnings:
        import logging

        WARNED.get([]).append(warning)
        logging.getLogger("stigmem_openclaw.adapter").warning("%s: %s", subject, warning)


def committed(entity: str, outcome: Committed, warnings: Sequence[str] = ()) -> OpenClawWriteResult:
    """Report a write that may have been made, and even erased, before. Log its warnings too."""
    warn(entity, warnings)
    return result(entity, *outcome, warnings if outcome.facts else [_ERASED])


@frozen
class Writer:
    """One agent, writing to one scope of a store."""

    store: FactStore
    source: str
    scope: str = "company"

    def draft(
        self,
        entity: str,
        relation: str,
        value: Value,
        *,
        cites: Sequence[Fact] = (),
        until: str | None = None,
        project: str | None = None,
    ) -> Draft:
        """Return a statement of this agent's, which expires at `until`."""
        return Draft(
            entity=entity,
            relation=relation,
            value=value,
            source=self.source,
            scope=self.scope,
            valid_until=until,
            project=project,
            derived_from=tuple({"fact_id": fact.id} for fact in cites),
        )

    @contextmanager
    def transaction(
        self,
        entity: str,
        relation: str | None = None,
        *,
        dry_run: bool = False,
        alone: bool = False,
    ) -> Iterator[FactTransaction]:
        """Begin a change, whose failure is an OpenClawWriteError that names the entity.

        One that also changes other entities runs `alone`.
        """
        with (
            failing_as_write(entity, relation),
            self.store.transaction(None if alone else entity, dry_run=dry_run) as tx,
        ):
            yield tx


@contextmanager
def failing_as_write(entity: str, relation: str | None = None) -> Iterator[None]:
    """Turn a store's failure into the error that writers raise."""
    try:
        yield
    except OpenClawStoreError as error:
        raise OpenClawWriteError(
            f"could not write {entity}: {error}", entity=entity, relation=relation
        ) from error


def prose(what: str, text: object) -> Value:
    """Check and redact a caller's text. Redaction can lengthen it, so the limit applies twice."""
    redacted = redact(checks.nul_free(what, text, checks.FACT_BYTES))
    return Value("text", checks.text(what, redacted, checks.FACT_BYTES))


def checked_refs(what: str, refs: Iterable[object] | None) -> list[str]:
    """Accept fact ids and content ids, bare or in the node's `{"fact_id": ...}` form."""
    listed = checks.items(what, refs, MAX_REFS)
    ids = (r.get("fact_id") or r.get("hash") if isinstance(r, dict) else r for r in listed)
    texts = (checks.text(f"an id in {what}", ref, checks.NAME_BYTES, blank=True) for ref in ids)
    return list(dict.fromkeys(referenced_id(ref.strip()) for ref in texts))


def resolve_refs(
    refs: Sequence[str], precheck: Precheck, entity: str, relation: str
) -> tuple[list[Fact], list[str]]:
    """Return the facts that `refs` name, and a warning for each ref that names none."""
    if precheck.is_repeat:
        # A repeat stays a no-op even when the facts that it cites have since been erased.
        return [], []
    by_name = {name: fact for fact in precheck.cited for name in fact.names}
    found = list({by_name[ref].id: by_name[ref] for ref in refs if ref in by_name}.values())
    if refs and not found:
        raise OpenClawWriteError(
            f"nothing was written to {entity}: none of its {len(refs)} fact refs names a fact",
            entity=entity,
            relation=relation,
        )
    skipped = [f"skipped the unknown fact ref {redact(r)!r}" for r in refs if r not in by_name]
    return found, skipped
