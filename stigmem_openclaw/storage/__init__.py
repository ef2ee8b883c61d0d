"""SQL storage: a class for each table, written once over a dialect. Only here is there SQL."""

from .dialect import EVERYTHING
from .transactions import Storage, Transaction

__all__ = ["EVERYTHING", "Storage", "Transaction"]
