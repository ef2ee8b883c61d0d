"""Drive the published langchain-dkg client against a node. It runs in an environment of its own."""

import asyncio
import json
import sys

from langchain_core.messages import AIMessage, HumanMessage
from langchain_dkg import DKGChatMessageHistory, DKGClient, DKGRetriever


async def main(shares):
    async with DKGClient() as client:
        assert await client.ping()
        await client.create_context_graph("chat", id="chat")
        await client.assertion_create("chat", "draft")
        for user in ("owner", "guest"):
            history = DKGChatMessageHistory("chat", client, session_uri=f"urn:session:{user}")
            texts = [HumanMessage(f"{user} asks"), AIMessage("long " * 500), HumanMessage("ok")]
            await history.aadd_messages(texts)
        if shares:
            await history.promote_to_shared(history.get_turn_uri("**Human:** guest asks"))
        else:
            await client.memory_turn("chat", "**Human:** guest asks", layer="swm")
        found = await DKGRetriever(client=client, context_graph_id="chat").ainvoke("asks")
        print(json.dumps([document.page_content for document in found]))


asyncio.run(main(sys.argv[1] == "current"))
