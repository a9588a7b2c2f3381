/** Which program is compactd, and what to say when it fails. This file needs no Node. */

export type Command = [string, ...string[]];

/** What a host can tell of the machine. */
export interface Machine {
  /** The value of `COMPACTD`. */
  variable: string | undefined;
  exists(path: string): boolean | Promise<boolean>;
  /** The text of `server.json`, which the installer writes for an environment that is not on PATH. */
  readRecord(): Promise<string>;
}

/** How a client names its host to the user. */
export interface HostNames {
  title: string;
  /** The command that sets the client up. */
  installer: string;
}

export async function chooseCommand(machine: Machine): Promise<Command> {
  return (await fromVariable(machine)) ?? (await recorded(machine)) ?? ["compactd"];
}

/** How long compactd may stay silent. `COMPACTD_TIMEOUT` overrides the usual number of seconds. */
export function patienceSeconds(variable: string | undefined, usual: number): number {
  return Number(variable) > 0 ? Number(variable) : usual;
}

export function setUpRemedy({ title, installer }: HostNames): string {
  return (
    `${title}'s own compactor runs until it works. Install compactd and run \`${installer}\`, ` +
    "or set COMPACTD to its command."
  );
}

/** A path, which may hold spaces, or words with optional quotes. No shell sees it. */
async function fromVariable(machine: Machine): Promise<Command | undefined> {
  const value = machine.variable?.trim();
  if (!value) return undefined;
  if (await machine.exists(value)) return [value];
  const words = value.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2")) as Command;
}

async function recorded(machine: Machine): Promise<Command | undefined> {
  try {
    const { command } = JSON.parse(await machine.readRecord()) as { command: Command };
    return (await machine.exists(command[0])) ? command : undefined;
  } catch {
    return undefined;
  }
}
