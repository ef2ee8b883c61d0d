"""Times, always in UTC."""

import os
import time
from datetime import UTC, datetime

from .errors import OpenClawInputError


def now() -> datetime:
    return datetime.now(UTC)


def aware(moment: str | datetime) -> datetime:
    """Read an ISO 8601 time and keep its offset. One without an offset is taken as UTC."""
    try:
        read = moment if isinstance(moment, datetime) else datetime.fromisoformat(moment.strip())
        read = read if read.tzinfo else read.replace(tzinfo=UTC)
        read.astimezone(UTC)
    except (AttributeError, OverflowError, ValueError):
        raise OpenClawInputError(f"{str(moment)[:80]!r} is not an ISO 8601 time") from None
    return read


def parse(moment: str | datetime) -> datetime:
    return aware(moment).astimezone(UTC)


def stamp(moment: str | datetime | None = None) -> str:
    """Spell a time, by default the present, so that text order is time order."""
    moment = now() if moment is None else moment
    in_utc = moment if isinstance(moment, datetime) and moment.tzinfo is UTC else parse(moment)
    return in_utc.isoformat(timespec="microseconds")


def end_of(moment: str | datetime) -> str:
    """As `stamp`, but a bare date stands for its last moment."""
    is_date = isinstance(moment, str) and len(moment.strip()) <= len("2000-01-01")
    return stamp(datetime.combine(parse(moment), datetime.max.time()) if is_date else moment)


def ordered_hex() -> str:
    """Return the digits of a version 7 UUID. Ids that grow with time are cheap to index."""
    random = os.urandom(9).hex()
    return f"{time.time_ns() // 1_000_000:012x}7{random[:3]}8{random[3:]}"
