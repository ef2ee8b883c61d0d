"""Plays the language-neutral vectors on a store. Their README describes the format."""

from .cases import Case, load
from .player import Outcome, play
from .postgres_target import PostgresTarget
from .targets import EmbeddedTarget, NodeTarget, Target

__all__ = [
    "Case",
    "EmbeddedTarget",
    "NodeTarget",
    "Outcome",
    "PostgresTarget",
    "Target",
    "load",
    "play",
]
