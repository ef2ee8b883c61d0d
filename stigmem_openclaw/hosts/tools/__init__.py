"""The one table of tools that every host serves.

`call` gives stored text exactly as it is. Pass its result through `as_text` on the way to a model.
"""

from ...facts.personal import DEFAULT_USER
from .dispatch import TOOLS, call
from .results import as_text, failure
from .tool import Context, Tool

__all__ = ["DEFAULT_USER", "TOOLS", "Context", "Tool", "as_text", "call", "failure"]
