/**
 * compactd for Claude Code. A mod has no Node, and reaches the machine only through `$`, which early releases
 * let no other file use. So each compaction runs `compactd call compact`, once for each round of lending.
 */

import type { EngineInterface, Register, SessionCompactInput, SessionCompactResult } from "claude-code";
import { chooseCommand, patienceSeconds, setUpRemedy } from "../../core/command.ts";
import { Cancelled, messageOf, ServerFault } from "../../core/errors.ts";
import { failure, inRounds } from "../../core/lending.ts";
import type { CompactParams, CompactResult, Completion, ModelRequest } from "../../core/protocol.ts";
import { harmless } from "../../core/text.ts";
import { Ahead, thresholdsOf } from "./ahead.ts";
import { asCompletion, compacted, resultOf } from "./shapes.ts";

const HOST = { title: "Claude Code", installer: "compactd install claude-code --replace" };
// For one round. No model call is waited for in it.
const ROUND_SECONDS = 30;
// Claude Code's limits on a command's time, and on the messages of one read.
const LONGEST_RUN_MS = 600_000;
const MOST_MESSAGES = 4096;

const ahead = new Ahead();
const said = new Set<string>();
/** The loops that are being compacted, and those last left to Claude Code. The main one has no id. */
const compacting = new Set<string | undefined>();
const leftToHost = new Set<string | undefined>();
/** Where Claude Code compacts, by the window. Asking makes it measure the whole context. */
const thresholds = new Map<number, number[]>();
let transcriptAtStart = "";

export const register: Register = (on) => {
  on("session.compact", async ($, event, next) => {
    leftToHost.add(event.agentId);
    compacting.add(event.agentId);
    try {
      const answer = await compact($, event, next.signal);
      leftToHost.delete(event.agentId);
      return answer;
    } catch (error) {
      if (next.signal.aborted) return { skip: "Cancelled" };
      const remedy =
        error instanceof ServerFault ? setUpRemedy(HOST) : "Claude Code's own compactor runs instead.";
      sayOnce($, `${messageOf(error)}. ${remedy}`);
      return await next(event);
    } finally {
      compacting.delete(event.agentId);
    }
  });

  on("classic.SessionStart", (_$, event, next) => {
    if (!event.agent_id) transcriptAtStart = event.transcript_path;
    // compactd's hook adds what Claude Code's own summary loses. With this mark, it adds nothing.
    const marked = { ...event, compactd_replaced: !leftToHost.has(event.agent_id) };
    return next(event.source === "compact" ? marked : event);
  });

  // After each turn, and between the steps of a long one. A timer lets the work outlive the event.
  on("session.measure", ($, event, next) => {
    $.clock.after(0, () => prepareIfNear($));
    return next(event);
  });
  on("classic.PostToolBatch", ($, event, next) => {
    if (!event.agent_id) $.clock.after(0, () => prepareIfNear($));
    return next(event);
  });
};

async function compact(
  $: EngineInterface,
  event: SessionCompactInput,
  signal: AbortSignal,
): Promise<SessionCompactResult> {
  const { agentId, messages, instructions } = event;
  const usedTokens = agentId ? undefined : (await $.session.usage()).context.tokens;
  const prepared = await ahead.take(event, usedTokens ?? 0);
  const path = await transcriptPath($, agentId);
  const liveEntryIds = messages.flatMap(({ handle }) => handle ?? []);
  // The file says more than the event does, such as who wrote each message. It is also what the hook and the
  // command line read, so that the archive holds each message once. A session that is not saved has none.
  const source = path ? { transcriptPath: path, liveEntryIds } : { messages: [...messages] };
  const params = prepared ?? { ...(await describe($, agentId)), ...source, focus: instructions };
  const { result } = await inRounds(
    { ...params, usedTokens },
    {
      send(round) {
        if (signal.aborted) throw new Cancelled();
        return run($, "compact", round);
      },
      complete: (request, timeoutMs) => complete($, agentId, request, timeoutMs),
    },
  );
  const answer = compacted(event, params, result);
  for (const { message } of result.warnings) sayOnce($, message);
  return answer;
}

async function prepareIfNear($: EngineInterface): Promise<void> {
  const { tokens, window } = (await $.session.usage()).context;
  if (!tokens) return;
  if (!thresholds.has(window))
    thresholds.set(window, thresholdsOf((await $.session.usage({ breakdown: "summary" })).context));
  if (!compacting.has(undefined)) ahead.watch(tokens, thresholds.get(window) ?? [], () => prepare($));
}

/** A fault here goes unsaid, since the compaction will meet it too. */
async function prepare($: EngineInterface): Promise<CompactParams | undefined> {
  const path = await transcriptPath($, undefined);
  if (!path || (await $.settings.read()).precomputeCompactionEnabled === false) return undefined;
  const rows = await $.session.messages({ last: MOST_MESSAGES });
  const liveEntryIds = "deny" in rows ? [] : rows.flatMap(({ uuid }) => uuid ?? []);
  // Early releases give no ids.
  if (!liveEntryIds.length) return undefined;
  const params = { ...(await describe($, undefined)), transcriptPath: path, liveEntryIds };
  const { result, modelReplies } = await inRounds(params, {
    send: (round) => run($, "preview", round),
    complete: (request, timeoutMs) => complete($, undefined, request, timeoutMs),
  });
  return result.strategy === "single" || result.strategy === "fold" ? { ...params, modelReplies } : undefined;
}

/** All of a request but its messages. */
async function describe($: EngineInterface, agentId: string | undefined): Promise<CompactParams> {
  const { context, promptCache } = await $.session.usage();
  const sessionId = await $.session.id();
  // Only the main conversation's cache is reported. A sub-agent compacts straight after a request.
  const seesConversation = Boolean(agentId ? promptCache : promptCache?.isWarm);
  return {
    format: "claude-code",
    // The name that compactd gives to a sub-agent's own file.
    sessionId: agentId ? `${sessionId}-${agentId}` : sessionId,
    force: true,
    contextWindow: context.window,
    hostModel: { contextWindow: context.window, seesConversation },
  };
}

async function transcriptPath($: EngineInterface, agentId: string | undefined): Promise<string | undefined> {
  let main = transcriptAtStart;
  try {
    main = (await $.session.info()).transcriptPath;
  } catch {
    // Early releases have no `info`.
  }
  const path = agentId ? main.replace(/\.jsonl$/, `/subagents/agent-${agentId}.jsonl`) : main;
  return path && (await $.fs.exists(path)) ? path : undefined;
}

async function run(
  $: EngineInterface,
  method: "compact" | "preview",
  params: CompactParams,
): Promise<CompactResult> {
  const command = await chooseCommand({
    variable: await $.env.get("COMPACTD"),
    exists: (path) => $.fs.exists(path),
    readRecord: () => $.fs.read(`${$.plugin.root}/server.json`),
  });
  const seconds = patienceSeconds(await $.env.get("COMPACTD_TIMEOUT"), ROUND_SECONDS);
  const timeoutMs = Math.min(Math.ceil(seconds * 1000), LONGEST_RUN_MS);
  const [cwd, stdin] = [await $.session.root(), JSON.stringify(params)];
  const name = `The command (${command.join(" ")})`;
  const began = Date.now();
  const done = await $.process.run([...command, "call", method], { cwd, stdin, timeoutMs }).catch((error) => {
    if (Date.now() - began >= timeoutMs) throw new ServerFault(`${name} gave no answer in ${seconds} s`);
    const cause = messageOf(error);
    throw new ServerFault(
      `${name} ${cause.includes("ENOENT") ? "was not found" : `could not be started (${cause})`}`,
    );
  });
  return resultOf(name, done);
}

async function complete(
  $: EngineInterface,
  agentId: string | undefined,
  { system, prompt, maxTokens, followUp }: ModelRequest,
  timeoutMs: number,
): Promise<Completion> {
  try {
    const reply = followUp
      ? await $.model.complete({ from: { agentId }, prompt, timeoutMs })
      : await $.model.complete({ model: await $.session.model(), system, prompt, maxTokens, timeoutMs });
    return asCompletion(reply);
  } catch (error) {
    // Claude Code would not send it.
    return failure(messageOf(error));
  }
}

function sayOnce($: EngineInterface, text: string): void {
  if (!said.has(text)) $.ui.log(harmless(text));
  said.add(text);
}
