"""Help with writing specs, over plain text and offsets. Nothing here knows LSP."""
