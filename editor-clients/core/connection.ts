/**
 * JSON-RPC with LSP framing, over a child process's stdio.
 * It uses no library, since an installed client has no `node_modules`.
 */

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { Cancelled, messageOf, ServerFault, unlessAborted } from "./errors.ts";

const EXIT_WAIT_MS = 2_000;
const STDERR_KEPT = 2_000;
// A launcher such as `uvx` has the server as its child, and only a signal to their group reaches both.
const OWN_GROUP = process.platform !== "win32";

export interface Peer {
  answer(method: string, params: unknown, signal: AbortSignal): Promise<unknown>;
  notified(method: string, params: unknown): void;
  /** Called once, unless `close` came first. */
  lost(fault: ServerFault): void;
}

interface Message {
  id?: number | string;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { code: number; message: string };
}

export class Connection {
  /** Rises whenever the server sends anything. */
  heard = 0;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly exited: Promise<unknown>;
  private readonly asked = new Map<Message["id"], PromiseWithResolvers<unknown>>();
  private readonly answering = new Map<Message["id"], AbortController>();
  private readonly killNow = () => this.kill("SIGKILL");
  private lastId = 0;
  private unread = Buffer.alloc(0);
  private stderr = "";
  private ending: Error | undefined;

  constructor(
    [program, ...args]: [string, ...string[]],
    cwd: string,
    private readonly peer: Peer,
  ) {
    this.child = spawn(program, args, { cwd, detached: OWN_GROUP, windowsHide: true });
    this.exited = new Promise((resolve) => this.child.on("close", resolve));
    this.child.stdout.on("data", (chunk: Buffer) => this.read(chunk));
    this.child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.stderr = (this.stderr + text).slice(-STDERR_KEPT);
    });
    // A broken pipe is reported by "close", which knows the cause.
    this.child.stdin.on("error", () => {});
    this.child.on("error", (error: NodeJS.ErrnoException) => {
      this.fail(error.code === "ENOENT" ? "was not found" : `could not be started (${error.code})`);
    });
    this.child.on("close", (code, signal) => {
      const lastWords = this.stderr.trim().split("\n").at(-1);
      this.fail(
        `${signal ? `was ended by ${signal}` : `exited with code ${code}`}${lastWords ? ` (${lastWords})` : ""}`,
      );
      process.off("exit", this.killNow);
    });
    process.on("exit", this.killNow);
  }

  async request(method: string, params: object, signal?: AbortSignal): Promise<unknown> {
    if (this.ending) throw this.ending;
    if (signal?.aborted) throw new Cancelled();
    const id = ++this.lastId;
    const reply = Promise.withResolvers<unknown>();
    this.send({ id, method, params });
    this.asked.set(id, reply);
    try {
      return await unlessAborted(reply.promise, signal);
    } finally {
      if (this.asked.delete(id)) this.notify("$/cancelRequest", { id });
    }
  }

  notify(method: string, params: object): void {
    this.send({ method, params });
  }

  /** Give up on the server. `cause` follows the words "the server". */
  fail(cause: string): void {
    if (this.ending) return;
    const fault = new ServerFault(cause);
    this.end(fault);
    this.killNow();
    this.peer.lost(fault);
  }

  /** SIGTERM lets the server finish a write that it has begun. */
  async close(): Promise<void> {
    this.end(new Cancelled());
    this.child.stdin.end();
    this.kill("SIGTERM");
    await Promise.race([this.exited, sleep(EXIT_WAIT_MS, undefined, { ref: false })]);
    this.killNow();
  }

  private end(reason: Error): void {
    this.ending ??= reason;
    for (const reply of this.asked.values()) reply.reject(reason);
    for (const work of this.answering.values()) work.abort();
  }

  private kill(signal: NodeJS.Signals): void {
    const { pid, exitCode, signalCode } = this.child;
    if (pid === undefined || exitCode !== null || signalCode !== null) return;
    try {
      process.kill(OWN_GROUP ? -pid : pid, signal);
    } catch {
      // It has just ended by itself.
    }
  }

  private send(message: Message): void {
    if (this.ending) return;
    const body = Buffer.from(JSON.stringify({ jsonrpc: "2.0", ...message }));
    this.child.stdin.write(`Content-Length: ${body.length}\r\n\r\n`);
    this.child.stdin.write(body);
  }

  private read(chunk: Buffer): void {
    this.heard += 1;
    this.unread = Buffer.concat([this.unread, chunk]);
    while (!this.ending) {
      const start = this.unread.indexOf("\r\n\r\n") + 4;
      if (start < 4) return;
      const length = Number(/content-length: *(\d+)/i.exec(this.unread.toString("latin1", 0, start))?.[1]);
      if (this.unread.length < start + length) return;
      const body = this.unread.toString("utf8", start, start + length);
      this.unread = this.unread.subarray(start + length);
      try {
        this.receive(JSON.parse(body));
      } catch (error) {
        this.fail(`sent something that is not JSON-RPC (${messageOf(error)})`);
      }
    }
  }

  private receive({ id, method, params, result, error }: Message): void {
    if (method === undefined) {
      const reply = this.asked.get(id);
      this.asked.delete(id);
      if (error) reply?.reject(new Error(error.message));
      else reply?.resolve(result);
    } else if (method === "$/cancelRequest") {
      this.answering.get((params as Message).id)?.abort();
    } else if (id === undefined) {
      this.peer.notified(method, params);
    } else {
      void this.answer(id, method, params);
    }
  }

  private async answer(id: number | string, method: string, params: unknown): Promise<void> {
    const work = new AbortController();
    this.answering.set(id, work);
    try {
      this.send({ id, result: await this.peer.answer(method, params, work.signal) });
    } catch (error) {
      this.send({ id, error: { code: -32603, message: messageOf(error) } });
    } finally {
      this.answering.delete(id);
    }
  }
}
