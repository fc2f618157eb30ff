"""What the relay adds to a call's first token: python -m benchmarks.relay

The relay runs in this process, as it does in the workbench's. The client and the host each have their own.
"""

import asyncio
import json
import random
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median, quantiles

import aiohttp

from benchmarks.common import print_table
from workbench.records.config import ProviderConfig
from workbench.relay.server import start_relay

AT_ONCE = 8
ROUNDS = 4
CALLS = 10
"""For each trial in each round."""
FIRST_TOKEN_SECONDS = 0.1
TOKENS = 50
STEPS = (1, 25, 200)
"""The tool calls already in a request's conversation."""


def request(steps):
    parameters = {"type": "object", "properties": {"sql": {"type": "string"}}}
    tools = [
        {
            "type": "function",
            "function": {"name": f"tool_{n}", "description": "Does. " * 40, "parameters": parameters},
        }
        for n in range(10)
    ]
    messages = [
        {"role": "system", "content": "Follow the policy. " * 200},
        {"role": "user", "content": "Help."},
    ]
    for step in range(steps):
        function = {"name": "tool_0", "arguments": json.dumps({"sql": f"SELECT * FROM t WHERE id = {step}"})}
        messages.append({"role": "assistant", "tool_calls": [{"id": f"c{step}", "function": function}]})
        rows = json.dumps([{"id": row, "status": "shipped"} for row in range(50)])
        messages.append({"role": "tool", "tool_call_id": f"c{step}", "content": rows})
    return json.dumps({"model": "mock", "stream": True, "tools": tools, "messages": messages}).encode()


async def trial(url, body, chance):
    """Milliseconds to each call's first token. The first call has to connect, and counts too."""
    times = []
    async with aiohttp.ClientSession() as session:
        for _ in range(CALLS):
            await asyncio.sleep(chance.uniform(0, 0.05))  # A tool runs.
            started = time.perf_counter()
            async with session.post(f"{url}/chat/completions", data=body) as response:
                assert b'"ok"' in await response.content.readline()
                times.append((time.perf_counter() - started) * 1000)
                await response.read()
    return times


def one_round(urls, body, seed):
    async def together():
        trials = [trial(url, body, random.Random(f"{seed} {number}")) for number, url in enumerate(urls)]
        return [taken for times in await asyncio.gather(*trials) for taken in times]

    return asyncio.run(together())


async def compare(relay, client, url, steps):
    """Direct and relayed rounds take turns, so that a drift in the machine's speed falls on both."""
    loop = asyncio.get_running_loop()
    body = request(steps)
    provider = ProviderConfig(api="openai-chat", base_url=url)
    channels = [relay.open_channel({"p": provider}) for _ in range(AT_ONCE)]
    direct = []
    relayed = []
    cpu = time.process_time()
    for seed in range(ROUNDS):
        direct += await loop.run_in_executor(client, one_round, [url] * AT_ONCE, body, seed)
        urls = [channel.base_urls["p"] for channel in channels]
        relayed += await loop.run_in_executor(client, one_round, urls, body, seed)
        for channel in channels:
            read = [(len(call.asked), call.reply.content) for call in channel.take_calls()]
            assert read == [(2 + 2 * steps, "ok" * (TOKENS + 1))] * CALLS
    cpu = time.process_time() - cpu
    return [
        f"{len(body) / 1000:.0f} kB",
        f"{median(direct):.1f} ms",
        f"{median(relayed) - median(direct):.1f} ms",
        f"{quantiles(relayed, n=20)[-1] - quantiles(direct, n=20)[-1]:.1f} ms",
        f"{cpu / len(relayed) * 1000:.1f} ms",
    ]


async def main(url):
    relay = await start_relay()
    try:
        with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as client:
            rows = [await compare(relay, client, url, steps) for steps in STEPS]
    finally:
        await relay.aclose()
    print(f"{AT_ONCE} trials at a time, and {AT_ONCE * ROUNDS * CALLS} calls each way for each row.")
    header = [
        "Request",
        "Direct: median",
        "Added to the median",
        "Added to the 95th percentile",
        "CPU a call",
    ]
    print_table(header, rows)


if __name__ == "__main__":
    command = [sys.executable, Path(__file__).with_name("server.py"), str(FIRST_TOKEN_SECONDS), str(TOKENS)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as host:
        try:
            asyncio.run(main(f"http://127.0.0.1:{host.stdout.readline().strip()}/v1"))
        finally:
            host.kill()
