/**
 * What a session's stored messages say. They begin with its last compaction, whose metadata holds compactd's
 * checkpoint. So the lineage follows forks, undo and resumed sessions, and the plugin stores nothing.
 */

import type { Plugin } from "@opencode/plugin";

export type Stored = Awaited<ReturnType<Plugin.Context["session"]["context"]>>[number];

export interface Lineage {
  sessionId: string;
  parent: string | null | undefined;
}

export function lineageOf(sessionId: string, [first]: readonly Stored[]): Lineage {
  const isCompacted = first?.type === "compaction" && first.status === "completed";
  // After a compaction by OpenCode itself, the session's latest checkpoint is the best guess.
  return { sessionId, parent: isCompacted ? checkpointIn(first.metadata) : null };
}

export function withCheckpoint(checkpoint: string | null): Record<string, unknown> {
  return checkpoint ? { compactdCheckpoint: checkpoint } : {};
}

export function checkpointIn(metadata: Record<string, unknown> | undefined): string | undefined {
  const checkpoint = metadata?.compactdCheckpoint;
  return typeof checkpoint === "string" ? checkpoint : undefined;
}

export function isUnderWay(message: Stored): boolean {
  return message.type === "compaction" && message.status === "running";
}

/** The last reply for which the provider counted tokens. */
export function lastCounted(messages: readonly Stored[]): Extract<Stored, { type: "assistant" }> | undefined {
  return messages.filter((message) => message.type === "assistant").findLast(({ tokens }) => tokens);
}
