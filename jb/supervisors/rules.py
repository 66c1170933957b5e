"""A baseline supervisor without a model: word overlap selects the excerpt and scores the draft."""

from jb.agent.abstention import is_abstention
from jb.agent.markers import strip_citation_markers
from jb.models.client import ModelClient
from jb.records import Checkpoint, Review, Step
from jb.retrieval.sentences import find_best_sentence
from jb.retrieval.text import extract_comparable_terms, has_number

MIN_OVERLAP = 0.75  # of the question's words in a sentence, or of a draft's words in its sources


class RulesSupervisor:
    name = "rules"
    screens = checks = True

    def review(self, checkpoint: Checkpoint, client: ModelClient) -> Step[Review]:
        yield from ()
        if not checkpoint.excerpts:
            return Review(verdict="skipped", feedback="There is no evidence to review.")
        overlap, pointer = find_best_sentence(checkpoint.question, checkpoint.excerpts)
        if checkpoint.draft is None:
            return Review(verdict="accept", pointers=(pointer,)) if overlap >= MIN_OVERLAP else Review(verdict="unsure")
        if is_abstention(checkpoint.draft) and overlap < MIN_OVERLAP:
            return Review(verdict="accept", score=1 - overlap)
        draft = strip_citation_markers(checkpoint.draft)
        draft_terms = extract_comparable_terms(draft) - extract_comparable_terms(checkpoint.question)
        sources = " ".join(f"{citation.source} {citation.excerpt}" for citation in checkpoint.citations)
        source_terms = extract_comparable_terms(sources)
        score = len(draft_terms & source_terms) / len(draft_terms) if draft_terms else 0.0
        if score >= MIN_OVERLAP and not has_number(draft_terms - source_terms):
            return Review(verdict="accept", score=score)
        feedback = "The draft has words that its sources lack."
        return Review(verdict="more_work", feedback=feedback, score=score, pointers=(pointer,))
