/** The server's life: started when needed, watched while it works, and started again after a fault. */

import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import { chooseCommand, type HostNames, patienceSeconds, setUpRemedy } from "./command.ts";
import { Connection, type Peer } from "./connection.ts";
import { Cancelled, ServerFault, unlessAborted } from "./errors.ts";
import { MODEL_DEADLINE_MS } from "./lending.ts";
import type { Options, Params, Results } from "./protocol.ts";

const RECORD = new URL("../server.json", import.meta.url);
const START_SECONDS = 20;
const SILENT_SECONDS = 10;
const WORK_SECONDS = 60;
const REST_MS = 300_000;

export interface Owner extends Peer {
  host: HostNames;
  cwd: string;
  options(): Options;
  /** A new process knows nothing of what the last one was told. */
  started?(connection: Connection): void;
}

export interface CallOptions {
  signal?: AbortSignal;
  /** Nobody asked for it, so it does not hold up each turn by retrying a server that keeps failing. */
  routine?: boolean;
}

export class Server {
  private connection: Connection | undefined;
  private ready: Promise<Connection> | undefined;
  private lastFault: { error: ServerFault; at: number; repeated: boolean } | undefined;
  private closed = false;

  constructor(private readonly owner: Owner) {}

  async call<M extends keyof Results>(
    method: M,
    params: Params[M],
    options: CallOptions,
  ): Promise<Results[M]> {
    if (this.closed) throw new Cancelled();
    const fault = this.lastFault;
    if (options.routine && !this.ready && fault?.repeated && Date.now() - fault.at < REST_MS)
      throw fault.error;
    const connection = await unlessAborted((this.ready ??= this.start()), options.signal);
    const asksModel = method === "compact" || method === "preview";
    const silence = patienceSeconds(process.env.COMPACTD_TIMEOUT, SILENT_SECONDS);
    const seconds = Math.max(WORK_SECONDS, silence) + (asksModel ? MODEL_DEADLINE_MS / 1000 : 0);
    const reply = connection.request(method, params, options.signal);
    return (await watched(connection, reply, silence, seconds)) as Results[M];
  }

  /** For state that lives in the process: with no process, there is nobody to tell. */
  notify(method: string, params: object): void {
    this.ready?.then((connection) => connection.notify(method, params)).catch(() => {});
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.connection?.close();
  }

  private async start(): Promise<Connection> {
    const { owner } = this;
    const readRecord = () => readFile(RECORD, "utf8");
    const command = await chooseCommand({ variable: process.env.COMPACTD, exists: existsSync, readRecord });
    if (this.closed) throw new Cancelled();
    let isUp = false;
    const connection = (this.connection = new Connection([...command, "serve"], owner.cwd, {
      answer: owner.answer,
      notified: owner.notified,
      lost: (error) => {
        const remedy = isUp
          ? `It is started again when next needed, and ${owner.host.title}'s own compactor runs meanwhile.`
          : setUpRemedy(owner.host);
        // The requests that are failing hold this same error.
        error.message = `The server (${command.join(" ")}) ${error.message}. ${remedy}`;
        const repeated = !isUp || Date.now() - (this.lastFault?.at ?? 0) < REST_MS;
        this.lastFault = { error, at: Date.now(), repeated };
        this.ready = undefined;
        owner.lost(error);
      },
    }));
    const greeting = connection.request("initialize", {
      processId: process.pid,
      rootUri: pathToFileURL(owner.cwd).href,
      capabilities: {},
      initializationOptions: owner.options(),
    });
    const seconds = patienceSeconds(process.env.COMPACTD_TIMEOUT, START_SECONDS);
    await watched(connection, greeting, seconds, seconds).catch((error: Error) => {
      connection.fail(`refused to start (${error.message})`);
      throw error instanceof Cancelled ? error : this.lastFault?.error;
    });
    isUp = true;
    connection.notify("initialized", {});
    owner.started?.(connection);
    return connection;
  }
}

/**
 * A slow model and a hung server look alike, so the server is pinged: even "no such method" shows life.
 * Ticks are counted, not time, so that a suspended machine does not look like a hang.
 */
async function watched<T>(
  connection: Connection,
  reply: Promise<T>,
  silence: number,
  total: number,
): Promise<T> {
  let [ticks, heardAt, heard] = [0, 0, connection.heard];
  const timer = setInterval(() => {
    ticks += 1;
    if (connection.heard !== heard) [heardAt, heard] = [ticks, connection.heard];
    if (ticks - heardAt >= silence || ticks >= total) connection.fail("stopped answering");
    else if (ticks - heardAt === 2) connection.request("$/ping", {}).catch(() => {});
  }, 1_000);
  try {
    return await reply;
  } finally {
    clearInterval(timer);
  }
}
