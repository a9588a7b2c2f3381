/** Compaction for a host that can only run a command to its end. This file needs no Node. */

import type { CompactParams, CompactResult, Completion, ModelReply, ModelRequest } from "./protocol.ts";

/** How long model calls may take for one compaction. */
export const MODEL_DEADLINE_MS = 180_000;

export interface Lender {
  /** One round, such as `compactd call compact`. */
  send(params: CompactParams): Promise<CompactResult>;
  complete(request: ModelRequest, timeoutMs: number): Promise<Completion>;
}

/** The server asks for each reply in a result, and is sent the request again with the replies so far. */
export async function inRounds(
  params: CompactParams,
  lender: Lender,
): Promise<{ result: CompactResult; modelReplies: ModelReply[] }> {
  const deadline = Date.now() + MODEL_DEADLINE_MS;
  const modelReplies = [...(params.modelReplies ?? [])];
  while (true) {
    const result = await lender.send({ ...params, modelReplies });
    if (!result.modelRequest) return { result, modelReplies };
    const left = deadline - Date.now();
    const reply = left > 0 ? await lender.complete(result.modelRequest, left) : failure("no time was left");
    modelReplies.push({ ...reply, id: result.modelRequest.id });
  }
}

export function failure(errorMessage: string): Completion {
  return { stopReason: "error", errorMessage };
}
