/** The agent's tools, as every host with tools of its own offers them. */

import type { PinParams, PinResult, RecallParams } from "./protocol.ts";

/** Follows "use" in each summary's last line. */
export const RECALL_HINT = "the `recall` tool";

export type RecallArguments = Pick<
  RecallParams,
  "query" | "ref" | "around" | "scope" | "since" | "role" | "limit" | "offset"
>;

export const RECALL = {
  name: "recall",
  description:
    "Search the messages and tool output that compaction or pruning removed from this conversation, or read " +
    "one of them in full. Use it before you redo earlier work or ask the user to repeat something.",
  input: {
    type: "object",
    properties: {
      query: { type: "string", description: "A question, or words, a path or an identifier to search for" },
      ref: { type: "string", description: "A ref from a summary, a stub or a hit, to read in full" },
      around: { type: "integer", minimum: 0, description: "With ref: how many messages to add on each side" },
      scope: {
        type: "string",
        enum: ["branch", "project"],
        description: "branch, the default, is this conversation; project is all of this project's",
      },
      since: { type: "string", description: "Only messages from this ISO date on" },
      role: {
        type: "string",
        enum: ["user", "assistant", "tool"],
        description: "Only messages of this role",
      },
      limit: { type: "integer", minimum: 1, description: "The most hits to give; 5 by default" },
      offset: { type: "integer", minimum: 0, description: "Continues an earlier call" },
    },
  },
} as const;

/** Models fill in optional fields with empty strings, and add fields of their own. */
export function recallParams(given: RecallArguments): RecallParams {
  const { query, ref, around, scope, since, role, limit, offset } = given;
  const subject = ref?.trim() ? { ref, around } : { query };
  return { ...subject, scope, since: since?.trim() || undefined, role, limit, offset };
}

export interface PinArguments {
  text: string;
}

export const PIN = {
  name: "pin",
  description:
    "Keep a short text, word for word, in every later summary of this conversation. Use it for a rule, a " +
    "decision or a value that must outlast compaction, or when the user asks you to remember something.",
  input: {
    type: "object",
    properties: { text: { type: "string", description: "What to keep. It must make sense by itself" } },
    required: ["text"],
  },
} as const;

export function pinParams({ text }: PinArguments): PinParams {
  return { text: text ?? "", byAgent: true };
}

export function pinAnswer({ warnings }: PinResult): string {
  const done = "Pinned. Every later summary of this conversation will hold it.";
  return [done, ...warnings.map(({ message }) => `Warning: ${message}`)].join("\n");
}
