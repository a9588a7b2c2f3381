# What `compactd hook` adds after Claude Code or Codex has compacted: the facts that
# a model's summary tends to lose. The hook lowers the budget if the text passes the
# host's limit, and asks no model.
extracts:
  user-messages:
    description: Everything the user typed, in order
    persist: .pi/session-state/user-messages.json
    format: "Array of { turn: number, timestamp: number, text: string, ref: string }"
    strategy: mechanical
    priority: critical

  plan:
    description: The latest todo list, plan files and loaded skills
    persist: .pi/session-state/plan.json
    format: "{ todos: any[], files: any[], skills: string[] }"
    strategy: mechanical
    priority: high

  # Without it, a request that was answered would look open.
  replies:
    description: The assistant's last answer, or its last steps
    persist: .pi/session-state/replies.json
    format: "Array of { turn: number, status: string, text: string, ref: string }"
    strategy: mechanical
    maxEntries: 1
    maxTokens: 300
    priority: high

  error-observations:
    description: Failed commands and calls, and whether each was resolved
    persist: .pi/session-state/error-observations.json
    format: "Array of { status: string, command: string, outcome: string, lines: string[], ref: string }"
    strategy: mechanical
    priority: high

  commands:
    description: Commands worth running again, commits, branch, directory and running jobs
    persist: .pi/session-state/commands.json
    format: "{ branch: string, directory: string, jobs: any[], commands: any[], commits: string[] }"
    strategy: mechanical
    priority: normal

  file-awareness:
    description: Files that were read and modified
    persist: .pi/session-state/file-awareness.json
    format: "{ read: string[], modified: string[] }"
    strategy: mechanical
    priority: high

reassemble:
  title: "# From the transcript, to go with the conversation's summary"
  budget: 2950
  overflow: fill
  sources:
    - source: .pi/session-state/user-messages.json
      as: "## The user's messages, verbatim"
      render: markdown
    - source: .pi/session-state/replies.json
      as: "## Where the assistant stopped"
      render: markdown
    - source: .pi/session-state/plan.json
      as: "## Plan"
      render: markdown
    - source: .pi/session-state/error-observations.json
      as: "## Errors"
      render: markdown
    - source: .pi/session-state/commands.json
      as: "## Shell and repository"
      render: markdown
    - source: .pi/session-state/file-awareness.json
      render: markdown
