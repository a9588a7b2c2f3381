"""The stdio server. Nothing else knows pygls or LSP."""
