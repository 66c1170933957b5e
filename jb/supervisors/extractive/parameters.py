"""The reader's tuned constants, fitted on the tuning splits of SQuAD and HotpotQA."""

MAX_PASSAGES_PER_OPERATION = 4
MAX_DRAFT_WORDS = 60
MAX_UNSUPPORTED_TERMS = 2  # terms of a draft that are in neither the question nor the evidence
MIN_SPAN_AGREEMENT = 0.75  # the fraction of a span's terms that a matching text must contain
MIN_CELL_OVERLAP = 0.5  # the fraction of a cell's words in the question that selects its row

# Probabilities
DEFAULT_ACCEPT_THRESHOLD = 0.55
HIGH_CONFIDENCE_THRESHOLD = 0.8  # selects a sentence before the draft, and overrules a lower-ranked span

# Logits
RANK_PENALTY = 1.5  # per position in the search ranking
SECOND_HOP_BONUS = 4.0  # for a note that the best hit names and the question does not
UNLINKED_PENALTY = 4.0  # for a note that is linked to no other hit, in a two-hop question
EARLY_STOP_LOGIT = 15.0  # no further passage is read, except in a two-hop question
MIN_CORRECTION_LOGIT = 10.0
CORRECTION_MARGIN = 8.0  # a later note's span within this margin of the best supersedes it
MIN_REJECTION_LOGIT = 4.0  # a lower span rejects no draft
NEAR_BEST_MARGIN = 2.0  # a draft that matches a span within this margin of the best is not rejected

# Logistic regression for the probability that a draft which matches a span is correct
INTERCEPT = -2.7
LOGIT_WEIGHT = 0.03
MARGIN_WEIGHT = 0.14
MAX_MARGIN = 15.0
COVERAGE_WEIGHT = 3.2
