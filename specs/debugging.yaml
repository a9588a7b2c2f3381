# For hunting a fault: keeps what was ruled out, and how to see the fault again.
extends: summary
extracts:
  summary: null

  hypotheses:
    description: >-
      Each explanation of the fault that was considered, with the evidence for and
      against it. Keep the refuted ones, so that nobody tests them again.
    format: 'Array of { hypothesis: string, status: "open" | "confirmed" | "refuted", evidence: string[] }'
    maxTokens: 1600
    priority: critical

  reproduction-steps:
    description: >-
      The shortest known way to reproduce the fault, with exact commands, and what
      should happen beside what does.
    format: "{ steps: string[], expected: string, actual: string, environment: string[] }"
    maxTokens: 700
    priority: high

reassemble:
  budget: 10000
  sources:
    - source: user-corrections # These follow the user's words.
    - { source: hypotheses, as: "## Hypotheses", wrap: hypotheses, render: json }
    - { source: reproduction-steps, as: "## How to reproduce", wrap: reproduction-steps, render: json }
