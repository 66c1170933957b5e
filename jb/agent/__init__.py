"""The supervised loop: a worker drafts, a supervisor reviews, and a controller enforces the budget."""
