# For general work: the state of the task and its decisions, as JSON that a program can read too.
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
    maxTokens: 1600
    priority: critical

  decisions:
    description: >-
      Decisions that still stand, each with its reason and the files it touches.
      Include approaches that were rejected, and why.
    format: "Array of { decision: string, rationale: string, files: string[] }"
    maxTokens: 1300
    priority: normal

reassemble:
  sources:
    - source: user-corrections # These follow the user's words.
    - { source: task-state, as: "## Task state", wrap: task-state, render: json }
    - { source: decisions, as: "## Decisions", wrap: decisions, render: json }
