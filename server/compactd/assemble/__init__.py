"""Token counts, budgets and rendering."""
