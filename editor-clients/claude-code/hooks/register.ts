/**
 * compactd for Claude Code. A mod has no Node, and reaches the machine only through `$`, which early releases
 * let no other file use. Those can also only run a command to its end, so the model is lent in rounds.
 */

import type { EngineInterface, Register, SessionCompactInput, SessionCompactResult } from "claude-code";
import { chooseCommand, patienceSeconds, setUpRemedy } from "../../core/command.ts";
import { Cancelled, messageOf, ServerFault } from "../../core/errors.ts";
import { failure, inRounds } from "../../core/lending.ts";
import type { CompactParams, CompactResult, Completion, ModelRequest } from "../../core/protocol.ts";
import { harmless } from "../../core/text.ts";
import { Ahead, thresholdsOf } from "./ahead.ts";
import { HeldServer, type Processes } from "./held.ts";
import { asCompletion, compacted, resultOf } from "./shapes.ts";

const HOST = { title: "Claude Code", installer: "compactd install claude-code --replace" };
// For one round. No model call is waited for in it.
const ROUND_SECONDS = 30;
// Claude Code's limits on a command's time, and on the messages of one read.
const LONGEST_RUN_MS = 600_000;
const MOST_MESSAGES = 4096;
// From this size on, a compaction is likely enough for the server to be started and to read the transcript.
const LARGE_TOKENS = 50_000;
// Claude Code gives a hook ten seconds of its own, and waiting for another hook's work counts.
const PREVIEW_WAIT_MS = 6_000;
// So that the clock has passed a deadline when its timer fires.
const TIMER_SLACK_MS = 50;

const ahead = new Ahead();
const held = new HeldServer();
const said = new Set<string>();
/** The loops that are being compacted, and those last left to Claude Code. The main one has no id. */
const compacting = new Set<string | undefined>();
const leftToHost = new Set<string | undefined>();
/** Where Claude Code compacts, by the window. Asking makes it measure the whole context. */
const thresholds = new Map<number, number[]>();
let transcriptAtStart = "";
let isWarm = false;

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
  on("session.measure", async ($, event, next) => {
    // A run with no screen may be about to exit, and would wait for work that is of no use.
    if ((await $.session.surfaces()).length) $.clock.after(0, () => lookAhead($));
    return next(event);
  });
  on("classic.PostToolBatch", ($, event, next) => {
    if (!event.agent_id) $.clock.after(0, () => lookAhead($));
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
  const prepared = await inTime($, ahead.take(event, usedTokens ?? 0));
  const path = await transcriptPath($, agentId);
  const liveEntryIds = messages.flatMap(({ handle }) => handle ?? []);
  // The file says more than the event does, such as who wrote each message. It is also what the hook and the
  // command line read, so that the archive holds each message once. A session that is not saved has none.
  const source = path ? { transcriptPath: path, liveEntryIds } : { messages: [...messages] };
  const params = prepared ?? { ...(await describe($, agentId)), ...source, focus: instructions };
  const { result } = await inRounds(
    { ...params, usedTokens },
    {
      send: (round) => send($, "compact", round, signal),
      complete: (request, timeoutMs) => complete($, agentId, request, timeoutMs),
    },
  );
  const answer = compacted(event, params, result);
  for (const { message } of result.warnings) sayOnce($, message);
  return answer;
}

/** A fault here goes unsaid, since the compaction will meet it too. */
async function lookAhead($: EngineInterface): Promise<void> {
  const { tokens = 0, window } = (await $.session.usage()).context;
  if (tokens < LARGE_TOKENS) return;
  if (!thresholds.has(window))
    thresholds.set(window, thresholdsOf((await $.session.usage({ breakdown: "summary" })).context));
  if (compacting.has(undefined)) return;
  ahead.watch(tokens, thresholds.get(window) ?? [], () => prepare($));
  if (isWarm || ahead.hasBegun) return;
  isWarm = true;
  const params = await mainRequest($);
  if (params) await send($, "preview", { ...params, skipLlm: true });
}

async function prepare($: EngineInterface): Promise<CompactParams | undefined> {
  const params = await mainRequest($);
  if (!params || (await $.settings.read()).precomputeCompactionEnabled === false) return undefined;
  const { result, modelReplies } = await inRounds(params, {
    send: (round) => send($, "preview", round),
    complete: (request, timeoutMs) => complete($, undefined, request, timeoutMs),
  });
  return result.strategy === "single" || result.strategy === "fold" ? { ...params, modelReplies } : undefined;
}

/** For the main conversation as it is now. Early releases give no ids, and so have none. */
async function mainRequest($: EngineInterface): Promise<CompactParams | undefined> {
  const path = await transcriptPath($, undefined);
  const rows = await $.session.messages({ last: MOST_MESSAGES });
  const liveEntryIds = "deny" in rows ? [] : rows.flatMap(({ uuid }) => uuid ?? []);
  if (!path || !liveEntryIds.length) return undefined;
  return { ...(await describe($, undefined)), transcriptPath: path, liveEntryIds };
}

/** All of a request but its messages. */
async function describe($: EngineInterface, agentId: string | undefined): Promise<CompactParams> {
  const { context, promptCache } = await $.session.usage();
  const sessionId = await $.session.id();
  // Only the main conversation's cache is reported. A sub-agent compacts straight after a request.
  const seesConversation = Boolean(agentId ? promptCache : promptCache?.isWarm);
  return {
    cwd: await $.session.root(),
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

/** One round. */
async function send(
  $: EngineInterface,
  method: "compact" | "preview",
  params: CompactParams,
  signal?: AbortSignal,
): Promise<CompactResult> {
  const command = await chooseCommand({
    variable: await $.env.get("COMPACTD"),
    exists: (path) => $.fs.exists(path),
    readRecord: () => $.fs.read(`${$.plugin.root}/server.json`),
  });
  const seconds = patienceSeconds(await $.env.get("COMPACTD_TIMEOUT"), ROUND_SECONDS);
  const timeoutMs = Math.min(Math.ceil(seconds * 1000), LONGEST_RUN_MS);
  const name = `The command (${command.join(" ")})`;
  const processes: Processes = {
    open: () => $.process.open({ argv: [...command, "serve"] }),
    send: (token, text) => $.process.send({ token, text }),
    read: (token) => $.process.read({ token }),
    close: (token) => $.process.close({ token }),
  };
  const began = Date.now();
  const checkGoingOn = () => {
    if (signal?.aborted) throw new Cancelled();
    if (Date.now() - began >= timeoutMs) throw new ServerFault(`${name} gave no answer in ${seconds} s`);
  };

  checkGoingOn();
  const watchdog = $.clock.after(timeoutMs + TIMER_SLACK_MS, () => held.stop(processes));
  const result = await held.call(processes, method, params).finally(() => watchdog.cancel());
  if (result) return result;
  checkGoingOn();
  const stdin = JSON.stringify(params);
  const done = await $.process.run([...command, "call", method], { stdin, timeoutMs }).catch((error) => {
    checkGoingOn();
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

function inTime<T>($: EngineInterface, work: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = $.clock.after(PREVIEW_WAIT_MS, () => resolve(undefined));
    work.then(resolve, reject).finally(() => timer.cancel());
  });
}

function sayOnce($: EngineInterface, text: string): void {
  if (!said.has(text)) $.ui.log(harmless(text));
  said.add(text);
}
