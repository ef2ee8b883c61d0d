"""The PostgreSQL dialect. Only `address.py` can be imported without the extra `postgres`."""
