"""The worker for a model that is too small to call tools: `starter`, or any model with `brief = true`.

Each extra paragraph lowers such a model's accuracy, so the controller searches and the prompt holds minimal evidence.
"""

from collections.abc import Sequence
from copy import replace
from typing import NamedTuple

from jb.agent.evidence import LISTING, format_question
from jb.agent.question_kinds import is_multi_note_question, is_open_ended_question
from jb.agent.worker import Worker
from jb.records import NOT_FOUND, Excerpt, Message, Pointer, Request, Review, Step
from jb.retrieval.sentences import find_best_sentence, select_initial_excerpts
from jb.retrieval.text import extract_keywords
from jb.vault.markdown import strip_markdown

BRIEF_SYSTEM_MESSAGE = Message(role="system", content="Answer the question from the notes, in one short sentence.")
OPEN_ENDED_SYSTEM_MESSAGE = Message(role="system", content="Answer the question from the notes, in a few sentences.")
MAX_SUMMARIZED_EXCERPTS = 8


def build_evidence_message(excerpts: Sequence[Excerpt], task: str) -> Message:
    """Return a user message with `excerpts` as plain text, followed by `task`."""
    evidence = "".join(f"{excerpt.title or 'Notes'}: {strip_markdown(excerpt.text)}\n\n" for excerpt in excerpts)
    return Message(role="user", content=evidence + task, evidence=len(evidence))


class Turn(NamedTuple):
    """The input for one draft."""

    excerpts: tuple[Excerpt, ...] = ()
    hint: str = ""
    resets_conversation: bool = False


class BriefWorker(Worker):
    supports_screening = True
    _next_turn = Turn()
    _past_turns: tuple[Turn, ...] = ()

    def run_initial_search(self) -> Step[None]:
        question, history = self.started.question, self.started.history
        yield from self.evidence.execute_opening_calls(question, history, worker_uses_tools=False)

    def generate_draft(self) -> Step[str]:
        turn = self._next_turn if self._next_turn.excerpts else self._create_initial_turn()
        if not turn.excerpts:
            return NOT_FOUND
        if turn.resets_conversation or not self._past_turns:
            is_open_ended = is_open_ended_question(self.started.question)
            self.messages = [OPEN_ENDED_SYSTEM_MESSAGE if is_open_ended else BRIEF_SYSTEM_MESSAGE]
            self.seen_excerpts = []
        self._past_turns += (turn,)
        self.seen_excerpts += turn.excerpts
        task = format_question(self.create_checkpoint(None)) + turn.hint
        self.messages.append(build_evidence_message(turn.excerpts, task))
        message = yield from self.generate_message(Request(messages=tuple(self.messages)))
        self.messages.append(replace(message, calls=()))
        return message.content or NOT_FOUND

    def apply_review(self, review: Review) -> Step[None]:
        """Prepare the next turn from the review's pointers and the best new result of its suggested call."""
        results = yield from self.evidence.execute_suggested_call(review.lead)
        pointer_numbers = {pointer.number for pointer in review.pointers}
        new_excerpts = []
        for result in results:
            unseen = [excerpt for excerpt in result.excerpts if excerpt not in self.seen_excerpts]
            if unseen and unseen[0].number not in pointer_numbers:
                new_excerpts.append(unseen[0])
        turn = Turn() if new_excerpts and not review.pointers else self._create_revision_turn(review)
        self._next_turn = turn._replace(excerpts=(*turn.excerpts, *new_excerpts))

    def has_new_information(self, review: Review) -> bool:
        if review.lead:
            return True
        turn = self._create_revision_turn(review)
        return bool(turn.excerpts) and turn not in self._past_turns

    def _create_initial_turn(self) -> Turn:
        passages = tuple(excerpt for excerpt in self.evidence.excerpts if excerpt.place != LISTING)
        starts_with_passage = passages and passages[0] is self.evidence.excerpts[0]  # a leading listing is the answer
        if starts_with_passage and is_multi_note_question(self.started.question):
            return Turn(passages[:MAX_SUMMARIZED_EXCERPTS], resets_conversation=True)
        return Turn(select_initial_excerpts(self.started.question, self.evidence.excerpts), resets_conversation=True)

    def _create_revision_turn(self, review: Review) -> Turn:
        return self._create_pointer_turn(review.pointers) if review.pointers else self._create_narrowed_turn()

    def _create_pointer_turn(self, pointers: Sequence[Pointer]) -> Turn:
        """Send the quoted sentences alone; or their whole passages, if the sentences were tried first and failed.

        The answer span is named only in a revision, so that the first draft is independent of the supervisor's.
        """
        phrases = [strip_markdown(pointer.words) for pointer in pointers if pointer.words and self._past_turns]
        hint = "".join(f'\nLook at the words "{phrase}".' for phrase in phrases)
        turn = Turn(tuple(map(self._get_quoted_excerpt, pointers)), hint, resets_conversation=True)
        if turn in self._past_turns and turn.excerpts == self._past_turns[0].excerpts:
            return Turn(tuple(map(self._get_excerpt, pointers)), resets_conversation=True)
        return turn

    def _create_narrowed_turn(self) -> Turn:
        """For a review without pointers, narrow a single passage to its best-matching sentence.

        Linked passages are kept, as each may hold one hop. They, or that sentence, are extended with a sentence that
        has the question's missing keywords.
        """
        question, excerpts, seen = self.started.question, self.evidence.excerpts, self.seen_excerpts
        if not seen:
            return Turn()
        best_sentence = self._get_quoted_excerpt(find_best_sentence(question, excerpts)[1])
        if len(seen) == 1 and seen[0] in excerpts and best_sentence not in seen:
            return Turn((best_sentence,), resets_conversation=True)
        seen_keywords = extract_keywords(" ".join(f"{excerpt.title} {excerpt.text}" for excerpt in seen))
        missing_words = [word for word in question.split() if extract_keywords(word) - seen_keywords]
        overlap, pointer = find_best_sentence(" ".join(missing_words), excerpts)
        return Turn((self._get_quoted_excerpt(pointer),) if overlap else ())

    def _get_excerpt(self, pointer: Pointer) -> Excerpt:
        return next(excerpt for excerpt in self.evidence.excerpts if excerpt.number == pointer.number)

    def _get_quoted_excerpt(self, pointer: Pointer) -> Excerpt:
        return replace(self._get_excerpt(pointer), text=pointer.quote)
