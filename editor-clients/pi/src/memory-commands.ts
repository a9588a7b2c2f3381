/** The commands that search, pin and forget, and the one that shows what the context holds. */

import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { ForgetParams, RecallParams } from "../../core/protocol.ts";
import { harmless } from "../../core/text.ts";
import { stubs } from "./branch.ts";
import { type Command, Misuse, readFlags, withLoader } from "./command.ts";
import { pinsReport } from "./reports.ts";
import type { Runtime } from "./runtime.ts";

const first =
  (...choices: string[]): Command["choices"] =>
  (_runtime, earlier) =>
    earlier.length ? [] : choices;

export const MEMORY_COMMANDS: Record<string, Command> = {
  recall: {
    usage: "[--all] [--since DATE] [--role ROLE] [--around N] [--offset N] QUERY or REF",
    description: "Search what left the context, or with --all every conversation of the project",
    choices: first("--all", "--since", "--role", "--around", "--offset"),
    run: recall,
  },
  pin: {
    usage: "[--project] TEXT, or --remove ID, or nothing to list the pins",
    description: "Keep a text in every summary, or list the pins",
    choices: first("--project", "--remove"),
    run: pin,
  },
  forget: {
    usage: "[--confirm] TEXT, or --ref REF, --session ID or --before DATE",
    description: "Erase a text, a message, a session or what is old from compactd's archive",
    choices: first("--ref", "--session", "--before"),
    run: forget,
  },
  context: {
    usage: "",
    description: "Show what fills the context, and what the last compaction dropped",
    async run({ session }, args) {
      if (args) throw new Misuse();
      const params = { ...session.conversation("whole"), usedTokens: session.usedTokens };
      session.display.report((await session.call("context", params)).text);
    },
  },
};

async function recall({ session }: Runtime, args: string, ctx: ExtensionCommandContext): Promise<void> {
  const known = { all: "switch", since: "value", role: "value", around: "value", offset: "value" } as const;
  const { flags, text } = readFlags(args, known);
  const [around, offset] = [Number(flags.around ?? 0), Number(flags.offset ?? 0)];
  if (!text || !Number.isInteger(around) || !Number.isInteger(offset)) throw new Misuse();
  const params: RecallParams = {
    ...session.lineage(),
    stubs: stubs(session.branch),
    // The server reads a query that is a ref as that ref.
    ...(around ? { ref: text, around } : { query: text }),
    scope: flags.all ? "project" : "branch",
    since: flags.since,
    role: flags.role as RecallParams["role"],
    offset,
  };
  const result = await withLoader(ctx, "Searching...", (signal) =>
    session.call("recall", params, { signal }),
  );
  session.display.report(result.text);
}

async function pin({ session }: Runtime, args: string): Promise<void> {
  const { flags, text } = readFlags(args, { project: "switch", remove: "value" });
  if (text ? flags.remove : flags.project) throw new Misuse();
  const { pins } = await session.call("pin", {
    ...(flags.project ? {} : session.lineage()),
    text: text || undefined,
    remove: flags.remove,
    contextWindow: session.ctx.getContextUsage()?.contextWindow,
  });
  const scope = flags.project ? "every session of this project" : "this session";
  const done = text ? `Pinned for ${scope}.` : flags.remove ? `Removed the pin ${flags.remove}.` : "";
  session.display.report([done, pinsReport(pins)].filter(Boolean).join("\n"));
}

async function forget({ session }: Runtime, args: string, ctx: ExtensionCommandContext): Promise<void> {
  const { flags, text } = readFlags(args, {
    confirm: "switch",
    ref: "value",
    session: "value",
    before: "value",
  });
  const subject: ForgetParams = {
    text: text || undefined,
    ref: flags.ref,
    sessionId: flags.session,
    before: flags.before,
  };
  if (Object.values(subject).filter(Boolean).length !== 1) throw new Misuse();
  if (!flags.confirm) {
    const found = await session.call("forget", subject);
    // A text is worth forgetting with no match too, since it is then kept out of later compactions.
    if (!found.matches && !text) return session.display.report(found.text);
    if (!ctx.hasUI)
      return session.display.report(`${found.text}\nTo erase it, run /forget --confirm ${args}`);
    const isConfirmed = await ctx.ui.confirm("Erase this for good?", harmless(found.text));
    if (!isConfirmed) return session.display.say("Nothing was erased.");
  }
  session.display.report((await session.call("forget", { ...subject, confirm: true })).text);
}
