"""The library's values as JSON."""

from datetime import datetime

import attrs


def plain(value: object) -> object:
    """Pass this as `default` to `json.dumps`."""
    if isinstance(value, datetime):
        return value.isoformat()
    return {field.name: getattr(value, field.name) for field in attrs.fields(type(value))}
