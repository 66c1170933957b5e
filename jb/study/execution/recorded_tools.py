"""Tools whose searches are computed once, stored in the response cache and charged to every arm."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from copy import replace
from dataclasses import dataclass
from typing import Any

from jb.models.cache import ResponseCache, compute_digest
from jb.records import Result
from jb.retrieval.vault import Vault
from jb.tools.dispatcher import Tools
from jb.tools.web_search import Web
from jb.vault.redaction import Redactor

SEARCH_TOOL = "search_vault"


class RecordedTools(Tools):
    """The tools of one run in a study.

    Args:
        redactor: The study's redactor. Without a vault, an executor could not derive it.
        response_cache: Stores the searches, or None to make each one live.
        notes_digest: Part of each vault search's key, so that no result outlives a change to the visible notes.
        acquire_search_slot: Held during a live vault search, so that waiting for other work is not timed.
        options: The keyword arguments of `Tools`.
    """

    def __init__(
        self,
        vault: Vault | None,
        web: Web | None,
        *,
        redactor: Redactor,
        response_cache: ResponseCache | None,
        notes_digest: str,
        acquire_search_slot: Callable[[], AbstractContextManager[None]],
        **options: Any,
    ) -> None:
        self._study_redactor = redactor
        self._response_cache = response_cache
        self._notes_digest = notes_digest
        self._acquire_search_slot = acquire_search_slot
        if web and response_cache:
            web = CachedWeb(web.search, web.fetch, web.approve, response_cache)
        super().__init__(vault, web or False, refresh_vault=False, **options)

    @property
    def redact(self) -> Redactor:
        return self._study_redactor

    def execute_tool(self, name: str, arguments: str) -> Result:
        if name != SEARCH_TOOL or not self.vault:
            return super().execute_tool(name, arguments)
        self.has_read_notes = True
        if not self._response_cache:
            return self._search_vault_live(arguments)
        key = compute_digest(name, arguments, self.today, self._notes_digest)
        return self._response_cache.get_or_compute(key, Result, lambda: self._search_vault_live(arguments))

    def _search_vault_live(self, arguments: str) -> Result:
        with self._acquire_search_slot():
            return super().execute_tool(SEARCH_TOOL, arguments)


@dataclass(frozen=True)
class CachedWeb(Web):
    """Each search and page is fetched once, and every arm is charged the time that it took."""

    response_cache: ResponseCache | None = None

    def get_search_results(self, query: str, redact: Callable[[str], str]) -> Result:
        return self._get_cached_result("results", super().get_search_results, query, redact)

    def get_page(self, url: str, redact: Callable[[str], str]) -> Result:
        return self._get_cached_result("page", super().get_page, url, redact)

    def _get_cached_result(
        self, kind: str, compute: Callable[..., Result], argument: str, redact: Callable[[str], str]
    ) -> Result:
        def compute_timed_result() -> Result:
            start_time = time.perf_counter()
            return replace(compute(argument, redact), seconds=time.perf_counter() - start_time)

        assert self.response_cache
        return self.response_cache.get_or_compute(compute_digest(kind, argument), Result, compute_timed_result)
