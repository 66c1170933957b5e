"""Removes reasoning that a backend left in the text of a reply."""

import re

# Opening and closing delimiters: Qwen and DeepSeek; Magistral; Gemma 4; gpt-oss.
REASONING_DELIMITERS = {
    "<think>": "</think>",
    "[THINK]": "[/THINK]",
    "<|channel>": "<channel|>",
    "<|channel|>analysis": "<|end|>",
}
_REASONING_BLOCK = re.compile(
    "|".join(rf"{re.escape(start)}.*?(?:{re.escape(end)}|\Z)" for start, end in REASONING_DELIMITERS.items()), re.S
)
# Some templates open the block in the prompt, so the reply has only its end, or the header of the final channel.
_ANSWER_START = re.compile(r"</think>|\[/THINK\]|<channel\|>|<\|channel\|>final[^\n]{0,40}?<\|message\|>")
_ANSWER_END = re.compile(r"<\|(?:return|end)\|>\s*\Z")


def strip_thinking(text: str) -> str:
    """Return `text` without its reasoning blocks, including one that is not closed."""
    answer = _ANSWER_START.split(_REASONING_BLOCK.sub("", text))[-1]
    return _ANSWER_END.sub("", answer).strip()


def get_open_delimiter(prompt: str) -> str:
    """Return the delimiter of the reasoning block that `prompt` ends by opening, or an empty string."""
    return next((start for start in REASONING_DELIMITERS if prompt.rstrip().endswith(start)), "")
