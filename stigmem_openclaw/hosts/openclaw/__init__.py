"""The OpenClaw plugin: a JavaScript shim, the Python worker behind it, and their installer."""

PLUGIN_ID = "stigmem-openclaw"
