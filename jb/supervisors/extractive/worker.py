"""The extractive model in the role of the worker."""

from jb.agent.worker import Worker
from jb.records import NOT_FOUND, Step
from jb.supervisors.extractive.spans import SpanExtractor


class ExtractiveWorker(Worker):
    """Answers with the reader's best span."""

    def run_initial_search(self) -> Step[None]:
        yield from self.evidence.execute_opening_calls(self.started.question, (), worker_uses_tools=False)

    def generate_draft(self) -> Step[str]:
        extractor = SpanExtractor(self.model, self.client, self.started.question, "worker")
        spans = yield from extractor.extract_spans(self.evidence.excerpts)
        self.seen_excerpts = [span.excerpt for span in spans[:1]]
        return spans[0].text if spans else NOT_FOUND
