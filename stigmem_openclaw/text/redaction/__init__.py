"""Replace the secrets in a text and leave every other character as it is."""

from ._engine import redact, redact_value
from ._spans import REDACTED

__all__ = ["REDACTED", "redact", "redact_value"]
