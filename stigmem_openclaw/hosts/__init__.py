"""Thin front ends: the table of tools, and one module or package for each host."""
