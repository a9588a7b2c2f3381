# The built-in spec: a handover note in Markdown, with or without a model.
extracts:
  summary:
    description: >-
      A handover note for the agent that carries on. goal: what the user wants now, and
      the larger aim behind it. constraints_and_preferences: every rule and preference
      that still holds. progress: what is verifiably done, what is under way, and what
      is blocked or awaits the user. key_decisions: each with its reason, including
      approaches that were tried and dropped. next_steps: in order, only work that the
      user asked for or approved. critical_context: exact facts that would be costly to
      find again. The user's messages and the file lists are kept separately; do not
      repeat them.
    persist: .pi/session-state/summary.json
    format: |-
      {
        goal: string,
        constraints_and_preferences: string[],
        progress: { done: string[], in_progress: string[], blocked: string[] },
        key_decisions: string[],
        next_steps: string[],
        critical_context: string[]
      }
    strategy: llm
    maxTokens: 2600
    priority: critical

  user-messages:
    description: Everything the user typed, in order
    persist: .pi/session-state/user-messages.json
    format: "Array of { turn: number, timestamp: number, text: string, ref: string }"
    strategy: mechanical
    priority: critical

  user-corrections:
    description: Messages that correct the agent or set a rule
    persist: .pi/session-state/user-corrections.json
    format: "Array of { timestamp: number, text: string, ref: string }"
    strategy: mechanical
    maxEntries: 50
    priority: low

  plan:
    description: The latest todo list, plan files and loaded skills
    persist: .pi/session-state/plan.json
    format: "{ todos: any[], files: any[], skills: string[] }"
    strategy: mechanical
    priority: high

  replies:
    description: The assistant's closing answer to each request
    persist: .pi/session-state/replies.json
    format: "Array of { turn: number, status: string, text: string, ref: string }"
    strategy: mechanical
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
    priority: high

  symbols:
    description: Names that the agent defined, edited or relied on, by file
    persist: .pi/session-state/symbols.json
    format: Record<string, string[]>
    strategy: mechanical
    priority: high

  file-awareness:
    description: Files that were read and modified
    persist: .pi/session-state/file-awareness.json
    format: "{ read: string[], modified: string[] }"
    strategy: mechanical
    priority: critical

reassemble:
  title: "# Conversation summary"
  budget: 12000
  overflow: fill
  sources:
    - source: .pi/session-state/summary.json
      render: markdown
    - source: .pi/session-state/user-messages.json
      as: "## The user's messages, verbatim"
      render: markdown
    - source: .pi/session-state/user-corrections.json
      as: "## The user's corrections"
      render: markdown
    - source: .pi/session-state/plan.json
      as: "## Plan"
      render: markdown
    - source: .pi/session-state/replies.json
      as: "## The assistant's replies"
      render: markdown
    - source: .pi/session-state/error-observations.json
      as: "## Errors"
      render: markdown
    - source: .pi/session-state/commands.json
      as: "## Shell and repository"
      render: markdown
    - source: .pi/session-state/symbols.json
      as: "## Names in the code, by file"
      render: markdown
    - source: .pi/session-state/file-awareness.json
      render: markdown
