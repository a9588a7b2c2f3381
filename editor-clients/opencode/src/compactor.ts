/** Summaries for OpenCode, and the background preview that spares the wait for them. */

import type {
  SessionCompaction,
  SessionCompactionResult,
  SessionRequest,
} from "@opencode/plugin/promise/session";
import { Cancelled, messageOf, ServerFault } from "../../core/errors.ts";
import type { CompactParams } from "../../core/protocol.ts";
import { usableSummary } from "../../core/summary.ts";
import { isUnderWay, lastCounted, lineageOf, type Stored, withCheckpoint } from "./history.ts";
import type { Link } from "./link.ts";
import { hostModel, limitsOf } from "./models.ts";

/** It reaches only OpenCode's background work, which then leaves the compaction until it is due. */
class NotAhead extends Error {}

export class Compactor {
  /** By session. */
  private readonly previews = new Map<string, Promise<void>>();
  private readonly waiting = new Map<string, SessionRequest>();

  constructor(private readonly link: Link) {}

  /** With no result, OpenCode's own compactor runs. An error that got out would end the user's turn. */
  async answer(event: SessionCompaction): Promise<void> {
    try {
      const stored = await this.link.ctx.session.context({ sessionID: event.sessionID });
      if (isAheadOfTime(event, stored)) throw new NotAhead("compactd prepares its summaries itself");
      this.waiting.delete(event.sessionID);
      // A preview under way is asking the model the same question.
      await this.previews.get(event.sessionID);
      event.result = await this.compact(event, stored);
    } catch (error) {
      if (error instanceof NotAhead) throw error;
      if (!(error instanceof ServerFault || error instanceof Cancelled))
        this.link.warnOnce(`${messageOf(error)}. OpenCode's own compactor runs instead.`);
    }
  }

  /** One at a time for each session. Steps that pass meanwhile earn one more look. */
  prepareIfNear(event: SessionRequest): void {
    const { sessionID } = event;
    if (this.previews.has(sessionID)) return void this.waiting.set(sessionID, event);
    const preview = this.prepare(event)
      .catch((error) => this.link.mention(error))
      .finally(() => {
        const next = this.waiting.get(sessionID);
        this.previews.delete(sessionID);
        this.waiting.delete(sessionID);
        if (next) this.prepareIfNear(next);
      });
    this.previews.set(sessionID, preview);
  }

  private async compact(event: SessionRequest, stored: Stored[]): Promise<SessionCompactionResult> {
    const conversation = await this.conversation(event, stored);
    const result = await this.link.call("compact", { ...conversation, force: true, reusePreview: true });
    const summary = usableSummary(result);
    const tail = conversation.messages.slice(result.firstKeptIndex);
    if (!tail[0]) return { summary, metadata: withCheckpoint(result.checkpoint) };
    // OpenCode keeps the tail only as text, with tool output cut short, and never shows its messages again.
    const { checkpoint } = await this.link.call("compact", {
      ...conversation,
      messages: tail,
      parent: result.checkpoint ?? undefined,
      keepRecentTokens: 0,
      skipLlm: true,
      countInStats: false,
    });
    return { summary, metadata: { ...withCheckpoint(checkpoint), keepID: tail[0].id } };
  }

  private async prepare(event: SessionRequest): Promise<void> {
    const { link } = this;
    const stored = await link.ctx.session.context({ sessionID: event.sessionID });
    const tokens = lastCounted(stored)?.tokens;
    if (!tokens) return;
    const { contextWindow, ...conversation } = await this.conversation(event, stored);
    if (!contextWindow) return;
    const usedTokens = tokens.input + tokens.output + tokens.cache.read + tokens.cache.write;
    // A plugin cannot change OpenCode's stored messages, so pruning is no remedy here.
    const params = { ...conversation, contextWindow, settings: { prune: false } };
    const plan = await link.call("plan", { ...params, usedTokens }, { routine: true });
    if (!plan.prewarm && plan.strategy !== "full") return;
    await link.call("preview", { ...params, force: true, reusePreview: true }, { routine: true });
  }

  /** The stored messages say more than the event's, and are those of an export, so each is archived once. */
  private async conversation(event: SessionRequest, stored: Stored[]) {
    const { ctx } = this.link;
    const messages = stored.filter((message) => !isUnderWay(message));
    // In a compaction, the event names the model that summarises.
    const own = lastCounted(messages)?.model ?? event.model;
    return {
      ...lineageOf(event.sessionID, messages),
      format: "opencode",
      messages,
      contextWindow: (await limitsOf(ctx, own))?.contextWindow,
      hostModel: await hostModel(ctx, event, messages),
    } satisfies CompactParams;
  }
}

/**
 * With `experimental.background_compaction`, OpenCode asks early, for all but the last reply, and does not ask
 * again. The messages between then and the compaction would never be archived.
 */
function isAheadOfTime(event: SessionCompaction, stored: Stored[]): boolean {
  const reply = lastCounted(stored);
  return !stored.some(isUnderWay) && !!reply && !event.messages.some(({ id }) => id === reply.id);
}
