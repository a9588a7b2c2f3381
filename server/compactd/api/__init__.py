"""The params and results of compactd's own methods. `protocol/` is generated from these."""
