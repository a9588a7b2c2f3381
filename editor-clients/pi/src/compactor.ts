/** Summaries for Pi, and the background preview that spares the wait for them. */

import type { Usage } from "@earendil-works/pi-ai";
import type { SessionBeforeCompactEvent, SessionBeforeCompactResult } from "@earendil-works/pi-coding-agent";
import { type Details, toDetails } from "./branch.ts";
import { Cancelled, messageOf, ServerFault, unlessAborted } from "../../core/errors.ts";
import type { CompactResult } from "../../core/protocol.ts";
import { MODEL_DEADLINE_MS } from "../../core/lending.ts";
import { usableSummary } from "../../core/summary.ts";
import type { Session } from "./session.ts";

const NO_GAIN =
  "Pi's threshold is passed, but a summary would free too little. " +
  "Lower compaction.reserveTokens or keepRecentTokens, or use a larger model.";

export interface Compaction {
  summary: string;
  firstKeptEntryId: string;
  details: Details;
  usage?: Usage;
}

interface Wishes {
  focus?: string;
  skipLlm?: boolean;
  keepRecentTokens?: number;
  /** The size that Pi will show as "compacted from". */
  usedTokens?: number;
}

export class Compactor {
  /** Whether Pi has asked for a summary. Before that, a failure means only that Pi saw nothing to compact. */
  wasAsked = false;
  private skipLlm = false;
  private previewing: { result: Promise<CompactResult>; stop: AbortController } | undefined;

  constructor(private readonly session: Session) {}

  /** Have Pi start a compaction. It aborts a running agent, so Pi must be idle. */
  start({ focus, skipLlm = false }: Wishes): void {
    this.skipLlm = skipLlm;
    const done = () => void (this.skipLlm = false);
    this.session.ctx.compact({ customInstructions: focus, onComplete: done, onError: done });
  }

  /** Answer `session_before_compact`. With no answer, Pi's own compactor runs. */
  async answer(event: SessionBeforeCompactEvent): Promise<SessionBeforeCompactResult | undefined> {
    const { display } = this.session;
    const wishes = {
      focus: event.customInstructions?.trim() || undefined,
      skipLlm: this.skipLlm,
      usedTokens: Math.round(event.preparation.tokensBefore),
    };
    this.wasAsked = true;
    try {
      let outcome = await this.compact(wishes, event.signal);
      // The provider's refusal outranks the estimate that the usual tail fits.
      if ("declined" in outcome && event.reason === "overflow") {
        outcome = await this.compact({ ...wishes, keepRecentTokens: 1 }, event.signal);
      }
      if (!("declined" in outcome))
        return { compaction: { ...outcome, tokensBefore: event.preparation.tokensBefore } };
      if (event.reason === "overflow") return undefined;
      if (event.reason === "manual") display.say(`Not compacted. ${outcome.declined}.`);
      else display.warnOnce(NO_GAIN);
      return { cancel: true };
    } catch (error) {
      if (error instanceof Cancelled) return { cancel: true };
      if (!(error instanceof ServerFault))
        display.warn(`${messageOf(error)}. Pi's own compactor runs instead.`);
      return undefined;
    }
  }

  async compact(wishes: Wishes, signal: AbortSignal | undefined): Promise<Compaction | { declined: string }> {
    const { session } = this;
    const began = Date.now();
    try {
      // A preview under way is asking the model the same question, unless there is a focus.
      if (wishes.focus || wishes.skipLlm) this.stopPreview();
      await unlessAborted(Promise.allSettled([this.previewing?.result]), signal);
      if (session.closed) throw new Cancelled();
      const deadlineMs = Math.max(0, MODEL_DEADLINE_MS - (Date.now() - began));
      const params = {
        ...session.conversation("whole"),
        ...wishes,
        deadlineMs,
        reusePreview: !wishes.keepRecentTokens,
      };
      const result = await session.call("compact", params, { signal });
      const { firstKeptEntryId } = result;
      if (result.strategy === "noop") return { declined: result.reason ?? "There is nothing to gain" };
      const summary = usableSummary(result);
      if (!firstKeptEntryId) throw new Error("The server kept no message, which Pi needs");
      return { summary, firstKeptEntryId, details: toDetails(result), usage: session.models.takeUsage() };
    } finally {
      this.stopPreview();
      if (!session.closed) session.models.reportUsage();
    }
  }

  /** Make the summary ahead of time. While the last one still serves, the server asks no model. */
  preview(skipLlm = false): Promise<CompactResult> {
    if (!this.previewing) {
      const stop = new AbortController();
      const result = this.runPreview(skipLlm, stop.signal).finally(() => (this.previewing = undefined));
      this.previewing = { result, stop };
    }
    return this.previewing.result;
  }

  stopPreview(): void {
    this.previewing?.stop.abort();
  }

  private async runPreview(skipLlm: boolean, signal: AbortSignal): Promise<CompactResult> {
    const { session } = this;
    session.display.showActivity("preparing");
    try {
      const params = { ...session.conversation("whole"), skipLlm, reusePreview: true };
      return await session.call("preview", params, { signal, routine: true });
    } finally {
      session.display.showActivity("");
      if (!session.closed) session.models.reportUsage();
    }
  }
}
