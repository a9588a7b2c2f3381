/** Which program is the server. */

import { existsSync, readFileSync } from "node:fs";

type Command = [string, ...string[]];

// Written by `compactd install pi`, for an environment that is not on PATH.
const RECORD = new URL("../server.json", import.meta.url);

export function serverCommand(): Command {
  return fromVariable(process.env.COMPACTD?.trim()) ?? recorded() ?? ["compactd"];
}

/** A path, which may hold spaces, or words with optional quotes. No shell sees it. */
function fromVariable(value: string | undefined): Command | undefined {
  if (!value) return undefined;
  if (existsSync(value)) return [value];
  const words = value.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2")) as Command;
}

function recorded(): Command | undefined {
  try {
    const { command } = JSON.parse(readFileSync(RECORD, "utf8")) as { command: Command };
    return existsSync(command[0]) ? command : undefined;
  } catch {
    return undefined;
  }
}
