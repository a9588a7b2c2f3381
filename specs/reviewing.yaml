# For reviewing code: keeps each finding and what became of it.
extends: summary
extracts:
  summary: null

  findings:
    description: >-
      Each problem that the review found, where it is, and what has become of it.
      Keep the dismissed ones, with the reason.
    format: |-
      Array of {
        finding: string,
        location: string,
        severity: "critical" | "major" | "minor",
        status: "open" | "fixed" | "dismissed"
      }
    maxTokens: 2600
    priority: critical

  patterns:
    description: Conventions and recurring habits of this code, good or bad, with files that show each.
    format: "Array of { pattern: string, files: string[] }"
    maxTokens: 900
    priority: normal

reassemble:
  budget: 10000
  sources:
    - source: user-corrections # These follow the user's words.
    - { source: findings, as: "## Review findings", wrap: findings, render: json }
    - { source: patterns, as: "## Patterns in the code", wrap: patterns, render: json }
