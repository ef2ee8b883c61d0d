"""The ClawHub skill bundle."""
