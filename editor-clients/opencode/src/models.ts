/** `host/complete`: the server's model calls, made with OpenCode's credentials. */

import type { Plugin } from "@opencode/plugin";
import type { Completion, CompletionRequest, HostModel } from "../../core/protocol.ts";
import { lastCounted, type Stored } from "./history.ts";

// The shortest life that Anthropic and OpenAI give a cached prompt.
const CACHE_MS = 300_000;

export interface ModelName {
  providerID: string;
  id: string;
  variant?: string;
}

/** Sessions share the server, so the model's id says whose request it is. */
interface Asker {
  sessionID: string;
  model: ModelName;
}

export async function limitsOf(
  ctx: Plugin.Context,
  { providerID, id }: ModelName,
): Promise<{ contextWindow: number; maxOutputTokens?: number } | undefined> {
  const { data } = await ctx.model.list();
  const limit = data.find((model) => model.providerID === providerID && model.id === id)?.limit;
  if (!limit?.context) return undefined;
  const contextWindow = Math.min(limit.context, limit.input || Infinity);
  return { contextWindow, maxOutputTokens: limit.output || undefined };
}

/** The model of the `compaction` agent, if the user has given it one, or else the conversation's. */
export async function hostModel(
  ctx: Plugin.Context,
  { sessionID, model: own }: Asker,
  messages: readonly Stored[],
): Promise<HostModel | undefined> {
  const { data: agents } = await ctx.agent.list();
  const { providerID, id, variant } = agents.find((agent) => agent.id === "compaction")?.model ?? own;
  const model = { providerID, id, variant };
  const limits = await limitsOf(ctx, model);
  const asker: Asker = { sessionID, model };
  return limits && { ...limits, id: JSON.stringify(asker), seesConversation: isCached(model, messages) };
}

export async function complete(
  ctx: Plugin.Context,
  request: CompletionRequest,
  signal: AbortSignal,
): Promise<Completion> {
  const { sessionID, model } = JSON.parse(request.model ?? "") as Asker;
  // Neither call takes a system prompt.
  const prompt = [request.system, request.prompt].filter(Boolean).join("\n\n");
  // It moved to `experimental` in 2.2.
  const generator = ctx.experimental.generate ?? ctx.generate;
  const { text } = request.followUp
    ? await ctx.session.generate({ sessionID, prompt }, { signal })
    : await generator.text({ model, prompt }, { signal });
  return { text };
}

function isCached({ providerID, id }: ModelName, messages: readonly Stored[]): boolean {
  const reply = lastCounted(messages);
  if (!reply?.tokens || reply.model.providerID !== providerID || reply.model.id !== id) return false;
  const { read, write } = reply.tokens.cache;
  return read + write > 0 && Date.now() - reply.time.created < CACHE_MS;
}
