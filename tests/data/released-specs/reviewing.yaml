# For reviewing code: keeps each finding and what became of it.
# The caps add up to less than the budget, so no artifact is ever dropped.
extracts:
  findings:
    description: >-
      Each problem that the review found, where it is, and what has become of it.
      Keep the dismissed ones, with the reason.
    persist: .pi/session-state/findings.json
    format: |-
      Array of {
        finding: string,
        location: string,
        severity: "critical" | "major" | "minor",
        status: "open" | "fixed" | "dismissed"
      }
    strategy: llm
    maxTokens: 2600
    priority: critical

  patterns:
    description: Conventions and recurring habits of this code, good or bad, with files that show each.
    persist: .pi/session-state/patterns.json
    format: "Array of { pattern: string, files: string[] }"
    strategy: llm
    maxTokens: 900
    priority: normal

  user-messages:
    description: Everything the user typed, in order
    persist: .pi/session-state/user-messages.json
    format: "Array of { turn: number, timestamp: number, text: string, ref: string }"
    strategy: mechanical
    maxTokens: 3800
    priority: high

  plan:
    description: The latest todo list, plan files and loaded skills
    persist: .pi/session-state/plan.json
    format: "{ todos: any[], files: any[], skills: string[] }"
    strategy: mechanical
    maxTokens: 800
    priority: normal

  file-awareness:
    description: Files that were read and modified
    persist: .pi/session-state/file-awareness.json
    format: "{ read: string[], modified: string[] }"
    strategy: mechanical
    maxTokens: 1500
    priority: normal

reassemble:
  budget: 10000
  overflow: trim-lowest
  sources:
    - source: .pi/session-state/findings.json
      as: "Review findings:"
      wrap: findings
    - source: .pi/session-state/patterns.json
      as: "Patterns in the code:"
      wrap: patterns
    - source: .pi/session-state/user-messages.json
      as: "The user's messages, verbatim:"
      wrap: user-messages
      render: markdown
    - source: .pi/session-state/plan.json
      as: "Plan:"
      wrap: plan
      render: markdown
    - source: .pi/session-state/file-awareness.json
      as: "Files:"
      wrap: file-awareness
