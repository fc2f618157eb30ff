"""A Chat Completions server on loopback that only waits and says ok. It prints its port.

python server.py SECONDS [TOKENS]: with TOKENS, a stream has that many more events, 5 ms apart.
"""

import asyncio
import json
import sys

HEAD = {"id": "c", "created": 1, "model": "mock"}
USAGE = {"prompt_tokens": 9, "completion_tokens": 1, "total_tokens": 10}
WHOLE = json.dumps(
    HEAD
    | {"object": "chat.completion", "usage": USAGE}
    | {"choices": [{"index": 0, "message": {"role": "assistant", "content": "ok"}, "finish_reason": "stop"}]}
)
CHUNKS = [
    {"choices": [{"index": 0, "delta": {"role": "assistant", "content": "ok"}, "finish_reason": None}]},
    {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]},
    {"choices": [], "usage": USAGE},
]
STREAM = (
    "".join(f"data: {json.dumps(HEAD | {'object': 'chat.completion.chunk'} | c)}\n\n" for c in CHUNKS)
    + "data: [DONE]\n\n"
)
TOKEN = STREAM[: STREAM.index("\n\n") + 2]
TOKENS = int(sys.argv[2]) if len(sys.argv) > 2 else 0
answered = 0


async def reply_to(head, reader):
    """The content type and the body. A GET takes the count of calls, and resets it."""
    global answered
    if head.startswith("get"):
        count = answered
        answered = 0
        return "text/plain", str(count)
    length = int(head.split("content-length:")[1].split()[0])
    request = json.loads(await reader.readexactly(length))
    await asyncio.sleep(float(sys.argv[1]))
    answered += 1
    if request.get("stream"):
        return "text/event-stream", STREAM
    return "application/json", WHOLE


async def serve(reader, writer):
    try:
        while head := await reader.readuntil(b"\r\n\r\n"):
            kind, body = await reply_to(head.decode().lower(), reader)
            tokens = TOKENS if body is STREAM else 0
            length = len(body) + tokens * len(TOKEN)
            unsent = f"HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\ncontent-length: {length}\r\n\r\n"
            for _ in range(tokens):
                writer.write((unsent + TOKEN).encode())
                unsent = ""
                await asyncio.sleep(0.005)
            writer.write((unsent + body).encode())
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def main():
    server = await asyncio.start_server(serve, "127.0.0.1", 0, backlog=1024)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.sleep(3600)


asyncio.run(main())
