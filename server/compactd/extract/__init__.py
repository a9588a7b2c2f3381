"""Mechanical extracts: one extractor per file, each a fold over the conversation."""
