"""The tokens and the cost of a run, from the agent's output that sforge keeps.

Claude Code and OpenCode print an event on each line. Codex prints no such figures.
sforge 2 counts every agent's tokens itself, as it forwards the requests.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from beatforge._runs.run import Usage

_LONGEST_LINE = 1 << 24
Tokens = Annotated[int, Field(ge=0, lt=1e15)]
Dollars = Annotated[float, Field(ge=0, lt=1e9)]


class _ClaudeTokens(BaseModel):
    input_tokens: Tokens = 0
    cache_creation_input_tokens: Tokens | None = None
    cache_read_input_tokens: Tokens | None = None
    output_tokens: Tokens = 0

    def costing(self, dollars: float | None) -> Usage:
        cached = (self.cache_creation_input_tokens or 0) + (self.cache_read_input_tokens or 0)
        return Usage(self.input_tokens + cached, self.output_tokens, dollars)


class _ClaudeMessage(BaseModel):
    id: str
    usage: _ClaudeTokens


class _OpenCodeTokens(BaseModel):
    input: Tokens
    output: Tokens
    cache: dict[str, Tokens] = {}


class _OpenCodeStep(BaseModel):
    tokens: _OpenCodeTokens
    cost: Dollars | None = None


class _Event(BaseModel):
    type: str
    usage: _ClaudeTokens | None = None
    total_cost_usd: Dollars | None = None
    message: _ClaudeMessage | None = None
    part: _OpenCodeStep | None = None


class GatewayTotals(BaseModel):
    requests: Tokens = 0
    errors: Tokens = 0
    missing_usage: Tokens = 0
    input_tokens: Tokens = 0
    cache_read_tokens: Tokens = 0
    cache_write_tokens: Tokens = 0
    output_tokens: Tokens = 0


def usage_in(output: Path, totals: GatewayTotals | None = None) -> Usage | None:
    printed = _printed_usage(output)
    if not (totals and totals.requests):
        return printed
    return Usage(
        input_tokens=totals.input_tokens + totals.cache_read_tokens + totals.cache_write_tokens,
        output_tokens=totals.output_tokens,
        cost_usd=printed.cost_usd if printed and printed.is_complete else None,
        is_complete=not totals.missing_usage,
    )


def _printed_usage(output: Path) -> Usage | None:
    totals: list[Usage] = []
    # Claude Code gives its totals as it ends. When time runs out, there are only its messages.
    since_the_last_total: dict[str, Usage] = {}
    for event in _events(output):
        if event.type == "result" and event.usage:
            totals.append(event.usage.costing(event.total_cost_usd))
            since_the_last_total.clear()
        elif event.type == "assistant" and event.message:
            since_the_last_total[event.message.id] = event.message.usage.costing(None)
        elif event.type == "step_finish" and (step := event.part):
            read = step.tokens.input + sum(step.tokens.cache.values())
            totals.append(Usage(read, step.tokens.output, step.cost))
    if not (parts := [*totals, *since_the_last_total.values()]):
        return None
    return Usage(
        input_tokens=sum(each.input_tokens or 0 for each in parts),
        output_tokens=sum(each.output_tokens or 0 for each in parts),
        # OpenCode gives 0 for a model whose price it does not know.
        cost_usd=round(sum(each.cost_usd or 0 for each in parts), 4) or None,
        is_complete=not since_the_last_total,
    )


def _events(output: Path) -> Iterator[_Event]:
    with suppress(OSError):
        if not output.is_file():
            return
        with output.open("rb") as file:
            for line in iter(partial(file.readline, _LONGEST_LINE), b""):
                with suppress(ValidationError):
                    if b"tokens" in line:
                        yield _Event.model_validate_json(line)
