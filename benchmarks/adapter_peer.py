"""Makes adapter calls read from standard input, with whichever package this Python has."""

import json
import sys

from stigmem_openclaw import OpenClawStigmemAdapter

adapters: dict[tuple[str, str], OpenClawStigmemAdapter] = {}
for line in sys.stdin:
    url, key, agent, method, arguments = json.loads(line)
    if (url, agent) not in adapters:
        adapters[url, agent] = OpenClawStigmemAdapter(url, key, agent, ["agent:elsewhere"])
    result = getattr(adapters[url, agent], method)(**arguments)
    print(len(getattr(result, "facts", ())), flush=True)
