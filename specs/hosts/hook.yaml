# What `compactd hook` adds after Claude Code or Codex has compacted: the facts that
# a model's summary tends to lose. It asks no model, and fills the host's limit.
extends: summary
extracts:
  summary: null
reassemble:
  title: "# From the transcript, to go with the conversation's summary"
