"""Shared facts: the model, the rules for what is current, and the readers and writers."""
