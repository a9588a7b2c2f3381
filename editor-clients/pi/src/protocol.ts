/** The parts of compactd's protocol that this client reads. `protocol/` has the whole of it. */

export interface Result {
  warnings: { code: string; message: string }[];
}

export interface HostModel {
  id: string;
  contextWindow: number;
  maxOutputTokens?: number;
}

export interface CompactResult extends Result {
  summary: string;
  firstKeptEntryId?: string;
  checkpoint: string | null;
  sessionId: string | null;
  strategy: "mechanical" | "single" | "fold" | "fallback" | "noop";
  reason?: string;
  spec: { name: string; path: string | null };
  tokens: { before: number; summary: number; after: number; budget: number | null };
  extracts: { name: string; tokens: number; status: string; strategy: string }[];
  files: { read: string[]; modified: string[] };
  usage: { inputTokens: number; outputTokens: number; requests: number };
}

export interface Settings {
  enabled: boolean;
  prewarmThreshold: number;
  hardTriggerThreshold: number;
  maxSummarizerChunks: number;
  showStatus: boolean;
  shadow: boolean;
}

export interface PlanResult extends Result {
  strategy: "noop" | "prune" | "full" | "mechanical";
  reason: string;
  allocation: { window: number };
  usedTokens: number;
  prewarm: boolean;
  retryAfterMs?: number;
  settings: Settings;
}

export interface PruneResult extends Result {
  edits: { entryId?: string; text: string }[];
  tokensSaved: number;
}

export interface RecallResult extends Result {
  hits: { ref: string; role: string; text: string; source?: string }[];
  nextOffset?: number;
}

export interface UseSpecResult extends Result {
  active: string;
  available: string[];
}

export interface StatsResult extends Result {
  /** Lines of a file that other programs have written too, so any field may be missing. */
  compactions: {
    timestamp?: number;
    specName?: string;
    strategy?: string;
    tokensBefore?: number;
    summaryTokens?: number;
    totalExtractCost?: { inputTokens?: number; outputTokens?: number };
  }[];
  trends: Record<string, { tokens: number[]; growing: boolean }>;
  decisions: { timestamp?: number; strategy?: string; reason?: string }[];
  store: { bytes: number; sessions: number; checkpoints: number };
}

export interface CleanOrphansResult extends Result {
  orphans: string[];
  removed: string[];
}

export interface Results {
  compact: CompactResult;
  preview: CompactResult;
  plan: PlanResult;
  prune: PruneResult;
  recall: RecallResult;
  rollback: Result;
  reassemble: Result & { text: string };
  useSpec: UseSpecResult;
  stats: StatsResult;
  cleanOrphans: CleanOrphansResult;
}

export interface CompletionRequest {
  system: string;
  prompt: string;
  maxTokens: number;
  model: string;
}

export interface Completion {
  text: string;
  stopReason: "stop" | "length" | "error";
  errorMessage?: string;
  usage: { inputTokens: number; outputTokens: number };
}
