"""How records are spelled outside today's tables: in exports, on a node, and in older formats."""
