"""Web search providers. `web_tools` decides which requests a model may make."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from typing import Any

import httpx2
lazy from ddgs import DDGS
lazy from ddgs.engines import ENGINES
lazy from ddgs.exceptions import DDGSException

from jb.config import WEB_SEARCH, Config, load_config
from jb.errors import JbError, ToolError
from jb.records import Excerpt, Result
from jb.timeouts import call_with_timeout
from jb.tools.web_fetch import PageFetcher, validate_url

MAX_HITS = 5
MAX_DIRECT_ANSWERS = 1  # of each kind
DIRECT_ANSWER_SOURCE = "search engine"  # The source of an answer that has no URL.
MAX_SNIPPET_CHARS = 600
MAX_URL_CHARS = 2000
MAX_PAGE_CHARS = 1_000_000
TIMEOUT_SECONDS = 20.0

type Hits = Iterable[Mapping[str, Any]]


@dataclass(frozen=True)
class Web:
    """The functions behind the web tools.

    Args:
        search: Takes a query and returns mappings with `url`, `title` and `content`.
        fetch: Takes a URL and returns the page's text.
        approve: Takes a query that a model wrote after it saw a note, and returns whether it may be sent.
    """

    search: Callable[[str], Hits]
    fetch: Callable[[str], str] = PageFetcher()
    approve: Callable[[str], bool] | None = None

    @classmethod
    def configured(cls, approve: Callable[[str], bool] | None = None, *, config: Config | None = None) -> Web:
        """Return the provider that `[web]` in `jb.toml` names.

        Args:
            approve: As in `Web`.
            config: The configuration, if the caller has already loaded it.
        """
        config = config or load_config()
        config.check_trusted(WEB_SEARCH)
        settings = config.settings.web
        if settings.searxng:
            return cls(
                partial(search_searxng, settings.searxng),
                PageFetcher(blocked_hosts=(httpx2.URL(settings.searxng).host,)),
                approve,
            )
        return cls(partial(search_ddgs, settings.engine) if settings.engine else _raise_not_configured, approve=approve)

    def get_search_results(self, query: str, redact: Callable[[str], str]) -> Result:
        hits = _call_provider(lambda: list(islice((hit for hit in self.search(query) if _is_citable(hit)), MAX_HITS)))
        texts = (
            redact(f"{hit.get('title') or ''}\n{hit.get('content') or ''}".strip())[:MAX_SNIPPET_CHARS] for hit in hits
        )
        excerpts = tuple(
            Excerpt(source=hit["url"], text=text, date=_format_current_time())
            for hit, text in zip(hits, texts, strict=True)
        )
        return Result(summary=f"{len(excerpts)} web results for {query!r}.", excerpts=excerpts)

    def get_page(self, url: str, redact: Callable[[str], str]) -> Result:
        validate_url(url)
        text = redact(_call_provider(lambda: self.fetch(url)[: 2 * MAX_PAGE_CHARS]))[:MAX_PAGE_CHARS]
        if not text.strip():
            raise ToolError("The page has no readable text.")
        return Result(summary="", excerpts=(Excerpt(source=url, text=text, date=_format_current_time()),))


def _call_provider(function: Callable[[], Any]) -> Any:
    """Call `function`, converting any exception to a ToolError: every tool call needs a reply."""
    try:
        return function()
    except ToolError:
        raise
    except Exception as error:
        raise ToolError(f"The web request failed: {type(error).__name__}: {error}", outage=True) from error


def _is_citable(hit: Mapping[str, Any]) -> bool:
    return hit.get("url") == DIRECT_ANSWER_SOURCE or _is_valid_url(hit.get("url"))


def _is_valid_url(url: Any) -> bool:
    return isinstance(url, str) and len(url) <= MAX_URL_CHARS and bool(re.fullmatch(r"https?://\S+", url))


def _format_current_time() -> str:
    return f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"


def _raise_not_configured(query: str) -> Hits:
    raise ToolError(
        'No web search is set up. Under [web] in jb.toml, set searxng = "URL" or engine = "duckduckgo".', outage=True
    )


def search_searxng(url: str, query: str) -> Hits:
    words = re.sub(r"(?<!\S)[!:<]+", "", query)  # SearXNG commands; `!!name` redirects to another engine.
    endpoint = url.rstrip("/").removesuffix("/search") + "/search"
    response = call_with_timeout(
        lambda: httpx2.get(endpoint, params={"q": words, "format": "json"}, timeout=TIMEOUT_SECONDS, trust_env=False),
        TIMEOUT_SECONDS,
    )
    if response.status_code != 200:
        advice = {403: " Add `json` to `search.formats` in its settings.yml.", 429: " Turn off `server.limiter`."}
        raise ToolError(f"SearXNG answered {response.status_code}.{advice.get(response.status_code, '')}", outage=True)
    payload = response.json()
    hits = [*_convert_direct_answers(payload), *payload["results"]]
    if not hits and payload.get("unresponsive_engines"):
        raise ToolError("SearXNG's engines did not answer.", outage=True)
    return hits


def _convert_direct_answers(payload: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """Yield SearXNG's answers and infoboxes as hits. Its Wikipedia engine, for one, returns only an infobox."""
    for answer in payload.get("answers", [])[:MAX_DIRECT_ANSWERS]:
        fields = answer if isinstance(answer, Mapping) else {"answer": answer}  # Older versions send strings.
        if fields.get("answer"):
            yield {"url": fields.get("url") or DIRECT_ANSWER_SOURCE, "content": fields["answer"]}
    for infobox in payload.get("infoboxes", [])[:MAX_DIRECT_ANSWERS]:
        urls = [infobox.get("id"), *(link.get("url") for link in infobox.get("urls") or [])]
        attributes = [
            f"{item.get('label')}: {item['value']}" for item in infobox.get("attributes") or [] if "value" in item
        ]
        yield {
            "url": next(filter(_is_valid_url, urls), DIRECT_ANSWER_SOURCE),
            "title": infobox.get("infobox"),
            "content": "\n".join([infobox.get("content") or "", *attributes]),
        }


def search_ddgs(engine: str, query: str) -> Hits:
    try:
        engines = ENGINES["text"]
    except ImportError:
        raise JbError("Searching without SearXNG needs the ddgs package: pip install ddgs") from None
    if engine not in engines:  # ddgs would fall back to querying every engine.
        raise ToolError(f"ddgs has no engine {engine!r}. Use one of {', '.join(engines)}.", outage=True)
    try:
        hits = DDGS(timeout=int(TIMEOUT_SECONDS)).text(query, max_results=MAX_HITS, backend=engine)
    except DDGSException as error:
        if str(error) != "No results found.":  # It has no exception class of its own.
            raise
        return []
    return [{"url": hit["href"], "title": hit["title"], "content": hit["body"]} for hit in hits]
