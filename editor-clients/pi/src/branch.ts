/** What the entries of a branch say. All state lives there, so it follows forks, `/tree` and resumed sessions. */

import type { CompactionEntry, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { CompactResult } from "../../core/protocol.ts";

/** The types of this extension's custom entries. */
export const ROLLBACK = "compactd-rollback";
export const PRUNING = "compactd-pruning";
export const SWITCH = "compactd-autocompact";

export interface Details {
  compactor: "compactd";
  checkpoint: string | null;
  /** The session that made the checkpoint, which a fork is not. */
  sessionId: string | null;
  spec: string;
  strategy: string;
  readFiles: string[];
  modifiedFiles: string[];
}

export interface Pruning {
  results: number;
  tokensSaved: number;
}

export function toDetails({ checkpoint, sessionId, spec, strategy, files }: CompactResult): Details {
  const lists = { readFiles: files.read, modifiedFiles: files.modified };
  return { compactor: "compactd", checkpoint, sessionId, spec: spec.name, strategy, ...lists };
}

export function detailsOf(entry: SessionEntry): Details | undefined {
  const details = entry.type === "compaction" ? (entry.details as Details | null | undefined) : undefined;
  return details?.compactor === "compactd" ? details : undefined;
}

export function lastCompaction(branch: SessionEntry[]): CompactionEntry | undefined {
  return branch.findLast((entry) => entry.type === "compaction");
}

export function parentCheckpoint(branch: SessionEntry[]): string | null {
  return branch.map((entry) => detailsOf(entry)?.checkpoint).findLast(Boolean) ?? null;
}

/** The entries that the context is built from. Measuring needs no more, however long the session is. */
export function liveEntries(branch: SessionEntry[]): object[] {
  const compaction = lastCompaction(branch);
  if (!compaction) return branch;
  const start = branch.findIndex((entry) => entry.id === compaction.firstKeptEntryId || entry === compaction);
  const prompt = compaction.systemMessage ? [{ type: "message", message: compaction.systemMessage }] : [];
  return [...prompt, ...branch.slice(start)];
}

/** The first line of each edited message, which for a pruned one names its ref. */
export function stubs(branch: SessionEntry[]): string[] {
  return branch.flatMap((entry) => {
    const content = entry.type === "context_edit" ? entry.replacement?.content : undefined;
    const first = typeof content === "string" ? { text: content } : content?.[0];
    return first && "text" in first ? first.text.split("\n", 1) : [];
  });
}

/** Whether there is a rollback that no compaction has followed. */
export function isRolledBack(branch: SessionEntry[]): boolean {
  return (
    branch.findLast((entry) => entry.type === "compaction" || isCustom(entry, ROLLBACK))?.type === "custom"
  );
}

/** Whether Pi's count of the context is still that of a reply to the summary that was rolled back. */
export function usageIsStale(branch: SessionEntry[]): boolean {
  const last = branch.findLast(
    (entry) => isReply(entry) || entry.type === "compaction" || isCustom(entry, ROLLBACK),
  );
  return (
    last?.type === "custom" && Boolean((last.data as { keptReplies?: boolean } | undefined)?.keptReplies)
  );
}

export function isReply(entry: SessionEntry): boolean {
  return entry.type === "message" && entry.message.role === "assistant";
}

export function prunings(branch: SessionEntry[]): Pruning[] {
  return branch.flatMap((entry) =>
    entry.type === "custom" && entry.customType === PRUNING ? [entry.data as Pruning] : [],
  );
}

/** What `/autocompact on` or `off` last said. */
export function switchedTo(branch: SessionEntry[]): boolean | undefined {
  const entry = branch.findLast((candidate) => isCustom(candidate, SWITCH));
  return entry?.type === "custom" ? (entry.data as { enabled?: boolean } | undefined)?.enabled : undefined;
}

function isCustom(entry: SessionEntry, type: string): boolean {
  return entry.type === "custom" && entry.customType === type;
}
