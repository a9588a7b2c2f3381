# For hunting a fault: keeps what was ruled out, and how to see the fault again.
# The caps add up to less than the budget, so no artifact is ever dropped.
extracts:
  hypotheses:
    description: >-
      Each explanation of the fault that was considered, with the evidence for and
      against it. Keep the refuted ones, so that nobody tests them again.
    persist: .pi/session-state/hypotheses.json
    format: 'Array of { hypothesis: string, status: "open" | "confirmed" | "refuted", evidence: string[] }'
    strategy: llm
    maxTokens: 1600
    priority: critical

  reproduction-steps:
    description: >-
      The shortest known way to reproduce the fault, with exact commands, and what
      should happen beside what does.
    persist: .pi/session-state/reproduction-steps.json
    format: "{ steps: string[], expected: string, actual: string, environment: string[] }"
    strategy: llm
    maxTokens: 700
    priority: high

  error-observations:
    description: Failed commands and calls, and whether each was resolved
    persist: .pi/session-state/error-observations.json
    format: "Array of { status: string, command: string, outcome: string, lines: string[], ref: string }"
    strategy: mechanical
    maxTokens: 1600
    priority: high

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
    maxTokens: 1100
    priority: normal

reassemble:
  budget: 10000
  overflow: trim-lowest
  sources:
    - source: .pi/session-state/hypotheses.json
      as: "Hypotheses:"
      wrap: hypotheses
    - source: .pi/session-state/reproduction-steps.json
      as: "How to reproduce:"
      wrap: reproduction-steps
    - source: .pi/session-state/error-observations.json
      as: "Errors seen:"
      wrap: error-observations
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
