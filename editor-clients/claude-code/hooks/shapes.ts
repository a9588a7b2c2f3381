/** From Claude Code's values to compactd's, and back. */

import type {
  ModelCompleteResult,
  ProcessRunResult,
  SessionCompacted,
  SessionCompactInput,
  SessionMessage,
} from "claude-code";
import { ServerFault } from "../../core/errors.ts";
import { failure } from "../../core/lending.ts";
import type { CompactParams, CompactResult, Completion } from "../../core/protocol.ts";
import { usableSummary } from "../../core/summary.ts";

const TASK_HEADING = "\n\n## The message that began this conversation\n\n";
const CARRY_ON = "The work was under way when this summary was made. Carry on with it.";
// How compactd begins its message when it works, and the request or the spec is at fault.
const REFUSAL = /^error: (.*?)\.?$/m;

/** `name` is the subject of the sentence that reports a fault. */
export function resultOf(name: string, { exitCode, stdout, stderr }: ProcessRunResult): CompactResult {
  const refusal = REFUSAL.exec(stderr)?.[1];
  if (exitCode && refusal) throw new Error(refusal);
  const lastWords = stderr.trim().split("\n").at(-1);
  if (exitCode)
    throw new ServerFault(`${name} exited with code ${exitCode}${lastWords ? ` (${lastWords})` : ""}`);
  try {
    return JSON.parse(stdout) as CompactResult;
  } catch {
    throw new ServerFault(`${name} printed something that is not JSON`);
  }
}

export function asCompletion(reply: ModelCompleteResult): Completion {
  if (reply.isAnswered) {
    const { input_tokens, cache_read_input_tokens, cache_creation_input_tokens, output_tokens } = reply.usage;
    const inputTokens = input_tokens + cache_read_input_tokens + cache_creation_input_tokens;
    return { text: reply.text, usage: { inputTokens, outputTokens: output_tokens } };
  }
  if (reply.reason === "empty-reply") return { text: "" };
  if (reply.reason === "aborted") return failure("no answer within the deadline");
  // A mod is told the kind of error and never its text.
  return failure(
    reply.status === 413 ? "request_too_large" : `${reply.error} (HTTP ${reply.status ?? "none"})`,
  );
}

/** The summary, and then the tail. A message that keeps its `handle` stays exactly as it was. */
export function compacted(
  event: SessionCompactInput,
  params: CompactParams,
  result: CompactResult,
): SessionCompacted {
  const summary = usableSummary(result);
  const tail = event.messages.slice(firstKept(event.messages, params, result));
  const parts = [
    event.agentId ? withTask(summary, event.messages[0]?.text ?? "") : summary,
    ...(event.trigger === "auto" && !tail.length ? [CARRY_ON] : []),
  ];
  return { messages: [{ role: "user", text: parts.join("\n\n"), toolUses: [] }, ...tail] };
}

function firstKept(
  messages: readonly SessionMessage[],
  { liveEntryIds }: CompactParams,
  result: CompactResult,
): number {
  const place = (id: string | null | undefined) => messages.findIndex(({ handle }) => handle === id);
  if (liveEntryIds && !result.firstKeptEntryId) return place(liveEntryIds.at(-1)) + 1;
  let index = liveEntryIds ? place(result.firstKeptEntryId) : result.firstKeptIndex;
  if (index < 0) throw new Error("compactd cut at a message that the context does not hold");
  // Each block of a reply is a message here, and the API wants a call's thinking to stay with it.
  while (messages[index]?.role === "assistant" && messages[index - 1]?.role === "assistant") index -= 1;
  return index;
}

/**
 * A sub-agent's task comes from another agent, so no summary counts it among the user's words. It is handed on
 * from the first message, which after a compaction is the last summary.
 */
function withTask(summary: string, first: string): string {
  const task = first.includes(TASK_HEADING)
    ? first.slice(first.indexOf(TASK_HEADING) + TASK_HEADING.length).replace(`\n\n${CARRY_ON}`, "")
    : first;
  return `${summary}${TASK_HEADING}${task}`;
}
