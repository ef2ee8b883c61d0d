"""Times, always in UTC."""

from datetime import UTC, datetime

from .errors import OpenClawInputError


def now() -> datetime:
    return datetime.now(UTC)


def parse(moment: str | datetime) -> datetime:
    """Read an ISO 8601 time. One without an offset is taken as UTC."""
    try:
        read = moment if isinstance(moment, datetime) else datetime.fromisoformat(moment.strip())
        return read.astimezone(UTC) if read.tzinfo else read.replace(tzinfo=UTC)
    except (AttributeError, OverflowError, ValueError):
        raise OpenClawInputError(f"{str(moment)[:80]!r} is not an ISO 8601 time") from None


def stamp(moment: str | datetime | None = None) -> str:
    """Spell a time, by default the present, so that text order is time order."""
    return (now() if moment is None else parse(moment)).isoformat(timespec="microseconds")
