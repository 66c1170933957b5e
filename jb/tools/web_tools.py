"""Handlers of `web_search` and `fetch_page`. They enforce the rule that no note text reaches the web."""

import re
from collections.abc import Callable
from copy import replace

from jb.errors import ToolError
from jb.records import Result
from jb.retrieval.passages import split_passages
from jb.tools.formatting import PASSAGES_PER_PAGE, hash_text, paginate
lazy from jb.tools.web_search import Web

MAX_QUERY_CHARS = 400


class WebTools:
    """The web operations of one run.

    Args:
        web: The search and fetch functions.
        question: The user's question.
        redact: Replaces secrets with placeholders.
        has_read_notes: Returns whether the model has seen note text.
    """

    def __init__(
        self, web: Web, question: str, redact: Callable[[str], str], has_read_notes: Callable[[], bool]
    ) -> None:
        self._web = web
        self._question = question
        self._redact = redact
        self._has_read_notes = has_read_notes
        self._allowed_urls: dict[str, str] = {}  # Maps the redacted form, which the model sees, to the real URL.
        for match in re.findall(r"https?://[^\s<>\"]+", question):
            for url in (match, match.rstrip(".,;:!?)'")):
                self._allowed_urls[redact(url)] = url

    def search_web(self, query: str) -> Result:
        """Search for `query`, or for the user's question if `query` may contain note text."""
        question = self._redact(self._question)
        remark = ""
        if self._has_read_notes() and query != question and not (self._web.approve and self._web.approve(query)):
            if not question:
                raise ToolError("Notes have been read, so this query stays here.")
            query = question
            remark = "Notes have been read, so the user's question was searched for instead. "
        result = self._web.get_search_results(query[:MAX_QUERY_CHARS], self._redact)
        self._allowed_urls |= {self._redact(hit.source): hit.source for hit in result.excerpts}
        hits = tuple(
            replace(hit, source=self._redact(hit.source), place="search result", hash=hash_text(hit.text))
            for hit in result.excerpts
        )
        return replace(result, summary=remark + result.summary, excerpts=hits)

    def fetch_page(self, url: str, page: int = 1) -> Result:
        """Return one page of the text at `url`, which must come from a search result or the question."""
        if url not in self._allowed_urls:
            raise ToolError("Only a URL that a search returned or the user gave can be fetched, exactly as it stands.")
        result = self._web.get_page(self._allowed_urls[url], self._redact)
        document = result.excerpts[0]
        document_hash = hash_text(document.text)
        spans, page_label = paginate(split_passages(document.text), page, PASSAGES_PER_PAGE)
        excerpts = tuple(
            replace(document, source=url, text=document.text[start:end], place=f"character {start}", hash=document_hash)
            for start, end, _ in spans
        )
        return replace(result, summary=f"{url}, {page_label}.", excerpts=excerpts)
