# For building a feature: keeps decisions and the interfaces that they fixed.
# The caps add up to less than the budget, so no artifact is ever dropped.
extracts:
  task-state:
    description: >-
      Where the work stands. goal: what the user wants now. constraints: rules that
      still hold. done: only what was verified. blocked: what failed or awaits the
      user. next_steps: in order, only work that the user asked for or approved.
    persist: .pi/session-state/task-state.json
    format: |-
      {
        goal: string,
        constraints: string[],
        done: string[],
        in_progress: string[],
        blocked: string[],
        next_steps: string[]
      }
    strategy: llm
    maxTokens: 1500
    priority: critical

  user-messages:
    description: Everything the user typed, in order
    persist: .pi/session-state/user-messages.json
    format: "Array of { turn: number, timestamp: number, text: string, ref: string }"
    strategy: mechanical
    maxTokens: 4500
    priority: high

  user-corrections:
    description: Messages that correct the agent or set a rule
    persist: .pi/session-state/user-corrections.json
    format: "Array of { timestamp: number, text: string, ref: string }"
    strategy: mechanical
    maxTokens: 800
    priority: high

  plan:
    description: The latest todo list, plan files and loaded skills
    persist: .pi/session-state/plan.json
    format: "{ todos: any[], files: any[], skills: string[] }"
    strategy: mechanical
    maxTokens: 1200
    priority: high

  decisions:
    description: >-
      Decisions that still stand, each with its reason and the files it touches.
      Include approaches that were rejected, and why.
    persist: .pi/session-state/decisions.json
    format: "Array of { decision: string, rationale: string, files: string[] }"
    strategy: llm
    maxTokens: 1100
    priority: normal

  api-contracts:
    description: >-
      Interfaces that other code relies on and that this work defined or changed:
      functions, types, endpoints, schemas. Copy each signature exactly.
    persist: .pi/session-state/api-contracts.json
    format: "Array of { name: string, signature: string, file: string, notes: string }"
    strategy: llm
    maxTokens: 1200
    priority: normal

  file-awareness:
    description: Files that were read and modified
    persist: .pi/session-state/file-awareness.json
    format: "{ read: string[], modified: string[] }"
    strategy: mechanical
    maxTokens: 1300
    priority: high

reassemble:
  budget: 12000
  overflow: trim-lowest
  sources:
    - source: .pi/session-state/task-state.json
      as: "Task state:"
      wrap: task-state
    - source: .pi/session-state/user-messages.json
      as: "The user's messages, verbatim:"
      wrap: user-messages
      render: markdown
    - source: .pi/session-state/user-corrections.json
      as: "The user's corrections and rules:"
      wrap: user-corrections
    - source: .pi/session-state/plan.json
      as: "Plan:"
      wrap: plan
      render: markdown
    - source: .pi/session-state/decisions.json
      as: "Decisions:"
      wrap: decisions
    - source: .pi/session-state/api-contracts.json
      as: "API contracts:"
      wrap: api-contracts
    - source: .pi/session-state/file-awareness.json
      as: "Files:"
      wrap: file-awareness
