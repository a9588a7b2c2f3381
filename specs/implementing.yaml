# For building a feature: keeps decisions and the interfaces that they fixed.
extends: summary
extracts:
  summary: null

  task-state:
    description: >-
      Where the work stands. goal: what the user wants now. constraints: rules that
      still hold. done: only what was verified. blocked: what failed or awaits the
      user. next_steps: in order, only work that the user asked for or approved.
    format: |-
      {
        goal: string,
        constraints: string[],
        done: string[],
        in_progress: string[],
        blocked: string[],
        next_steps: string[]
      }
    maxTokens: 1500
    priority: critical

  decisions:
    description: >-
      Decisions that still stand, each with its reason and the files it touches.
      Include approaches that were rejected, and why.
    format: "Array of { decision: string, rationale: string, files: string[] }"
    maxTokens: 1100
    priority: normal

  api-contracts:
    description: >-
      Interfaces that other code relies on and that this work defined or changed:
      functions, types, endpoints, schemas. Copy each signature exactly.
    format: "Array of { name: string, signature: string, file: string, notes: string }"
    maxTokens: 1200
    priority: normal

reassemble:
  sources:
    - source: user-corrections # These follow the user's words.
    - { source: task-state, as: "## Task state", wrap: task-state, render: json }
    - { source: decisions, as: "## Decisions", wrap: decisions, render: json }
    - { source: api-contracts, as: "## API contracts", wrap: api-contracts, render: json }
