"""A model's families, from its name under any host's spelling. A distilled model has two."""

import re
from collections.abc import Iterable

_NAMES = {
    "openai": r"(?:chat)?gpt(?!q|-?j\b|-?neo)|o[1-9](?![a-z0-9])|codex|davinci|babbage",
    "claude": r"claude|opus|sonnet|haiku|fable",
    "google": r"gemini|(?:code|med|pali)?gemma|palm|(?:chat|text)-bison",
    "llama": r"(?:code|tiny|c)?llama(?![._-]?cpp)|vicuna",
    "qwen": r"(?:code)?qwen|qwq|qvq",
    "deepseek": r"deepseek",
    "glm": r"(?:chat)?glm",
    "mistral": r"(?:mis|mix|codes|devs|magis|minis|pix)tral",
    "grok": r"grok",
    "kimi": r"kimi|moonshot-v",
    "cohere": r"command(?:-[ar]\b|-light|-r\d)|aya(?![a-z])",
    "phi": r"phi-?\d",
    "nova": r"nova-(?:\d|micro|lite|pro|premier)|titan-text",
    "minimax": r"minimax",
    "granite": r"granite",
    "jamba": r"jamba",
    "olmo": r"olmo",
    "smollm": r"smollm",
}
_MAKERS = {
    "openai": "openai",
    "anthropic": "claude",
    "google": "google",
    "meta": "llama",
    "alibaba": "qwen",
    "zai": "glm",
    "zhipu": "glm",
    "xai": "grok",
    "moonshot": "kimi",
    "amazon": "nova",
    "microsoft": "phi",
}
_PATTERNS = {family: re.compile(rf"(?<![a-z])(?:{names})") for family, names in _NAMES.items()}


def families(model: str | None, stated: Iterable[str] = ()) -> list[str]:
    """Empty when unknown. A stated family wins, since an alias can lie."""
    if names := [name.strip().lower() for name in stated if name.strip()]:
        return sorted(
            {f for name in names for f in ([_MAKERS[name]] if name in _MAKERS else _in(name) or [name])}
        )
    name = (model or "").lower()
    if fine_tune := re.search(r"(?:^|[/:])ft:([^:]+)", name):
        name = fine_tune[1]
    # What comes before a slash names the host or the publisher, and says nothing of the model.
    return _in(name.rpartition("/")[2])


def _in(name: str) -> list[str]:
    return sorted(family for family, pattern in _PATTERNS.items() if pattern.search(name))
