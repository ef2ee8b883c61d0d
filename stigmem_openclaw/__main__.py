from .cli import start

raise SystemExit(start())
