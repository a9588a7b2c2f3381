/** Summaries of the branch that the user leaves in `/tree`. */

import type {
  SessionBeforeTreeEvent,
  SessionBeforeTreeResult,
  SessionEntry,
} from "@earendil-works/pi-coding-agent";
import { Cancelled, messageOf, ServerFault } from "../../core/errors.ts";
import { usableSummary } from "../../core/summary.ts";
import { RECALL_HINT } from "../../core/tools.ts";
import { toDetails } from "./branch.ts";
import type { Session } from "./session.ts";

// It is a note beside a context that stays whole. Pi's own are at most 2,048 tokens, without the user's words.
const BUDGET = 4_000;
const PREFACE =
  "The user has left this branch. Its requests and plans are not current, but files that it changed stay changed.";

/** Answer `session_before_tree`. With no answer, Pi writes the summary itself. */
export async function summariseBranch(
  session: Session,
  { preparation, signal }: SessionBeforeTreeEvent,
): Promise<SessionBeforeTreeResult | undefined> {
  const { entriesToSummarize, userWantsSummary, customInstructions, replaceInstructions, oldLeafId } =
    preparation;
  // Whoever replaces the prompt wants a text of their own design, which a spec would not give.
  if (!userWantsSummary || replaceInstructions || !entriesToSummarize.some(({ type }) => type === "message"))
    return undefined;
  const conversation = session.conversation("live");
  try {
    const params = {
      ...conversation,
      // It is archived as a conversation of its own, so that no rule of it reaches the branch that goes on.
      sessionId: `${conversation.sessionId}-branch-${oldLeafId}`,
      parent: null,
      messages: entriesToSummarize.map(withoutCompaction),
      keepRecentTokens: 0,
      budget: BUDGET,
      focus: customInstructions?.trim() || undefined,
      recallHint: `${RECALL_HINT} with scope "project"`,
      countInStats: false,
    };
    const result = await session.call("compact", params, { signal });
    const summary = `${PREFACE}\n\n${usableSummary(result)}`;
    return { summary: { summary, details: toDetails(result), usage: session.models.takeUsage() } };
  } catch (error) {
    if (error instanceof Cancelled) return { cancel: true };
    if (!(error instanceof ServerFault))
      session.display.warn(`${messageOf(error)}. Pi writes the summary instead.`);
    return undefined;
  } finally {
    if (!session.closed) session.models.reportUsage();
  }
}

/** A compaction's summary also covers what came before the branch. The entry stays, as a link in the chain. */
function withoutCompaction(entry: SessionEntry): object {
  return entry.type === "compaction" ? { type: "custom", id: entry.id, parentId: entry.parentId } : entry;
}
