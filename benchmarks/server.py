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


async def serve(reader, writer):
    global answered
    try:
        while head := (await reader.readuntil(b"\r\n\r\n")).decode().lower():
            if head.startswith("get"):
                kind, body, answered = "text/plain", str(answered), 0
            else:
                request = json.loads(
                    await reader.readexactly(int(head.split("content-length:")[1].split()[0]))
                )
                await asyncio.sleep(float(sys.argv[1]))
                kind, body = (
                    ("text/event-stream", STREAM) if request.get("stream") else ("application/json", WHOLE)
                )
                answered += 1
            writer.write(
                f"HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\ncontent-length: "
                f"{len(body)}\r\n\r\n{body}".encode()
            )
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def main():
    server = await asyncio.start_server(serve, "127.0.0.1", 0, backlog=1024)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.sleep(3600)


asyncio.run(main())
