"""When to prune or compact, and what to prune. Nothing here reads a clock, a disk or a model."""
