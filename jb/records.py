"""Frozen, typed records: what a model is sent and returns, and the events that make up a run."""

from collections.abc import Generator
from datetime import date, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

FORMAT = 2
NOT_FOUND = "NOT FOUND"

Role = Literal["worker", "supervisor"]
Status = Literal["accepted", "unverified", "unreviewed", "not_found", "stopped", "failed"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def __replace__(self, **changes: Any) -> Self:
        """Support `copy.replace`. Unlike pydantic's implementation, this one rejects unknown fields."""
        if not changes.keys() <= self.__dict__.keys():
            unknown_fields = ", ".join(sorted(changes.keys() - self.__dict__.keys()))
            raise TypeError(f"{type(self).__name__} has no field {unknown_fields}.")
        return self.model_copy(update=changes)


class Budget(Record):
    """The limits of one run.

    Args:
        ops_per_batch: Tool calls in one batch.
        batches: Batches of tool calls.
        revisions: Drafts after the first.
        turns: Calls of the worker's model.
        tokens: Prompt and completion tokens of both roles, or None for no limit.
        seconds: Time in models and tools, or None for no limit.
        cost: USD, or None for no limit.
    """

    ops_per_batch: int = Field(default=3, ge=0)
    batches: int = Field(default=3, ge=0)
    revisions: int = Field(default=2, ge=0)
    turns: int = Field(default=16, ge=1)
    tokens: int | None = Field(default=None, ge=0)
    seconds: float | None = Field(default=None, ge=0)
    cost: float | None = Field(default=None, ge=0)


class ToolCall(Record):
    name: str
    arguments: str
    id: str = ""


class Message(Record):
    role: Literal["system", "user", "assistant", "tool"]
    content: str = ""
    evidence: int = 0  # this many leading characters are evidence, which may be truncated to fit the context
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    reasoning: str = ""
    reasoning_details: tuple[Any, ...] = ()


class Request(Record):
    messages: tuple[Message, ...]
    preamble: int = 1  # this many leading messages are the same for every question
    tools: tuple[dict[str, Any], ...] = ()
    shape: dict[str, Any] | None = None  # a JSON schema that the reply must follow
    max_tokens: int | None = None
    temperature: float = 0.0
    seed: int = 0
    think: bool = True
    logprobs: bool = False
    cold: bool = False  # bypass the server's prefix cache


class Reply(Record):
    message: Message
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    cost: float | None = None  # None is unknown, which is not zero
    seconds: float = 0.0
    first_token_seconds: float | None = None
    cut: bool = False  # truncated at the token limit
    logprobs: tuple[tuple[str, dict[str, float]], ...] = ()  # the first tokens, each with its top alternatives
    provider: str = ""
    quantization: str = ""
    retries: tuple[str, ...] = ()


class Excerpt(Record):
    """Verbatim text, after redaction, and where it came from."""

    source: str  # a path in the vault, or a URL
    text: str
    place: str = ""
    heading: str = ""  # the enclosing headings, shown to the model beside `source`
    date: str = ""
    tags: tuple[str, ...] = ()
    hash: str = ""  # of the whole note or page
    number: int = 0  # its citation number
    operation: int = 0  # the operation that found it

    @property
    def title(self) -> str:
        return self.source.rstrip("/").rpartition("/")[2].removesuffix(".md")


class Result(Record):
    """What a tool returned. `notes` are all the notes that it names or quotes."""

    summary: str
    excerpts: tuple[Excerpt, ...] = ()
    notes: tuple[str, ...] = ()
    seconds: float = 0.0
    outage: bool = False


class Citation(Record):
    source: str
    excerpt: str
    number: int = 0
    place: str = ""
    problem: str = ""  # the validation error, if any


class Pointer(Record):
    """The part of an excerpt that the supervisor selects for the worker."""

    number: int
    quote: str  # whole sentences
    words: str = ""  # the answer span within them


class Started(Record):
    kind: Literal["started"] = "started"
    format: int = FORMAT
    id: str
    time: datetime
    question: str
    today: date
    vault: str | None
    worker: str
    supervisor: str | None
    budget: Budget
    history: tuple[Exchange, ...] = ()
    restrictions: str | None = None  # encrypted, for follow-ups; empty if there are none, None if they are unknown


class Exchange(Record):
    """An earlier question of the conversation, its answer, and the source notes of that answer."""

    question: str
    answer: str
    notes: tuple[str, ...]
    is_private: bool = False  # a tool other than the web tools was called in or before it


class Call(Record):
    kind: Literal["call"] = "call"
    role: Role
    model: str
    endpoint: str
    hosted: bool = False
    destination: str = ""  # the host to which `endpoint` forwarded the request, if it did; see `get_destination`
    request: Request
    reply: Reply  # of a failed call: the time, the retries and any text so far
    error: str = ""
    outage: bool = False


class Operation(Record):
    kind: Literal["operation"] = "operation"
    number: int
    batch: int
    by: Literal["worker", "controller"]
    call: ToolCall
    result: Result


class Checkpoint(Record):
    """A supervisor's input. If `draft` is None, the evidence alone is reviewed."""

    kind: Literal["checkpoint"] = "checkpoint"
    question: str
    draft: str | None = None
    findings: tuple[str, ...] = ()
    excerpts: tuple[Excerpt, ...] = ()
    citations: tuple[Citation, ...] = ()
    today: date | None = None
    conclusions: tuple[str, ...] = ()  # what the worker wrote beside its tool calls
    refused_calls: tuple[ToolCall, ...] = ()  # the worker's calls that the budget has not allowed


class Review(Record):
    """A supervisor's decision on a checkpoint.

    Args:
        verdict: `accept`; `more_work`, which asks for a revision; `unsure` or `failed`, which leave the answer
            `unverified`; or `skipped`, which leaves it `unreviewed`.
        feedback: What the worker reads with `more_work`. Of the last review, it is also the run's `reason`.
        score: The probability that the draft is correct. If no draft is accepted, the highest score wins.
        pointers: The sentences that the worker should read.
        lead: A tool call that the controller may execute for the worker.
    """

    kind: Literal["review"] = "review"
    verdict: Literal["accept", "more_work", "unsure", "skipped", "failed"]
    feedback: str = ""
    score: float | None = None
    pointers: tuple[Pointer, ...] = ()
    lead: ToolCall | None = None


class Decision(Record):
    kind: Literal["decision"] = "decision"
    granted: bool
    reason: str = ""


class Finished(Record):
    kind: Literal["finished"] = "finished"
    status: Status
    reason: str = ""
    answer: str = ""
    citations: tuple[Citation, ...] = ()


Event = Annotated[
    Started | Call | Operation | Checkpoint | Review | Decision | Finished,
    Field(discriminator="kind"),
]

type Step[T] = Generator[Event, None, T]
"""A generator that yields events as they occur and returns its result."""
