"""Scoring specs on real conversations, by string matching and with no judge model."""
