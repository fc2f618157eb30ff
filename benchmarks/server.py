"""A Chat Completions server on loopback that only waits and says ok. It prints its port."""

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
            response = f"HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\ncontent-length: {len(body)}\r\n\r\n{body}"
            writer.write(response.encode())
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def main():
    server = await asyncio.start_server(serve, "127.0.0.1", 0, backlog=1024)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.sleep(3600)


asyncio.run(main())
