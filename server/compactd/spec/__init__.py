"""Specs: their model, their parser and how the one in force is chosen."""
