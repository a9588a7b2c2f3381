/** What the slash commands share. */

import {
  BorderedLoader,
  type ExtensionCommandContext,
  type ExtensionContext,
} from "@earendil-works/pi-coding-agent";
import type { Runtime } from "./runtime.ts";

/** The arguments do not fit the command's usage. */
export class Misuse extends Error {}

export interface Command {
  usage: string;
  description: string;
  /** What the last word may be completed to. */
  choices?(runtime: Runtime | undefined, earlier: string[]): Promise<string[]> | string[];
  run(runtime: Runtime, args: string, ctx: ExtensionCommandContext): Promise<void>;
}

/** Flags come first, so that the text after them is kept as it was typed. `--` ends them. */
export function readFlags(
  args: string,
  known: Record<string, "switch" | "value">,
): { flags: Record<string, string | undefined>; text: string } {
  const flags: Record<string, string> = {};
  let text = args;
  const takeWord = () => {
    const [word = ""] = text.split(/\s/, 1);
    text = text.slice(word.length).trimStart();
    return word;
  };
  while (text.startsWith("--")) {
    const name = takeWord().slice(2);
    if (!name) break;
    const value = Object.hasOwn(known, name) && (known[name] === "value" ? takeWord() : name);
    if (!value) throw new Misuse();
    flags[name] = value;
  }
  return { flags, text };
}

/** A command has no signal of its own. In the terminal, a loader gives Escape something to cancel. */
export async function withLoader<T>(
  ctx: ExtensionContext,
  label: string,
  work: (signal?: AbortSignal) => Promise<T>,
): Promise<T> {
  if (ctx.mode !== "tui") return work();
  const { outcome } = await ctx.ui.custom<{ outcome: Promise<T> }>((tui, theme, _keys, done) => {
    const loader = new BorderedLoader(tui, theme, label);
    const outcome = work(loader.signal);
    void Promise.allSettled([outcome]).then(() => done({ outcome }));
    return loader;
  });
  return outcome;
}
