/**
 * A `compactd serve` that stays up, where Claude Code lets a mod hold a process open. Most of a command's time
 * is its start, which this spares. It takes the same requests as the command does, one at a time.
 */

import type { Child, ChildPiece } from "claude-code";
import type { CompactParams, CompactResult } from "../../core/protocol.ts";

// Claude Code takes 4 MiB in one write.
const WRITE_CHARS = 1 << 20;

/** The calls on `$.process` of whichever hook is asking, since each hook's time is counted by itself. */
export interface Processes {
  open(): Promise<{ token: Child }>;
  send(token: Child, text: string): Promise<void>;
  read(token: Child): Promise<ChildPiece>;
  close(token: Child): Promise<void>;
}

export class HeldServer {
  private token: Child | undefined;
  private unread = "";
  private isBusy = false;

  /** No result if it is busy or fails in any way. The command is then run, and says what is wrong. */
  async call(
    processes: Processes,
    method: string,
    params: CompactParams,
  ): Promise<CompactResult | undefined> {
    if (this.isBusy) return undefined;
    this.isBusy = true;
    try {
      const token = this.token ?? (await this.start(processes));
      return (await this.request(processes, token, method, params)) as CompactResult;
    } catch {
      await this.stop(processes);
      return undefined;
    } finally {
      this.isBusy = false;
    }
  }

  /** A request under way then fails. */
  async stop(processes: Processes): Promise<void> {
    const { token } = this;
    [this.token, this.unread] = [undefined, ""];
    if (token) await processes.close(token).catch(() => {});
  }

  private async start(processes: Processes): Promise<Child> {
    const { token } = await processes.open();
    this.token = token;
    await this.request(processes, token, "initialize", { processId: null, rootUri: null, capabilities: {} });
    return token;
  }

  private async request(
    processes: Processes,
    token: Child,
    method: string,
    params: object,
  ): Promise<unknown> {
    // In ASCII, the length is that in bytes, and no write ends inside a character.
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }).replace(/[^\0-\x7e]/g, escaped);
    const framed = `Content-Length: ${body.length}\r\n\r\n${body}`;
    for (let start = 0; start < framed.length; start += WRITE_CHARS)
      await processes.send(token, framed.slice(start, start + WRITE_CHARS));
    while (true) {
      const message = this.takeMessage();
      if (!message) this.unread += outputOf(await processes.read(token));
      else if (message.error) throw new Error("The request was refused");
      else if ("result" in message) return message.result;
    }
  }

  private takeMessage(): { result?: unknown; error?: unknown } | undefined {
    const header = /content-length: *(\d+).*?\r\n\r\n/is.exec(this.unread);
    if (!header) return undefined;
    const length = Number(header[1]);
    const bytes = new TextEncoder().encode(this.unread.slice(header.index + header[0].length));
    if (bytes.length < length) return undefined;
    this.unread = new TextDecoder().decode(bytes.subarray(length));
    return JSON.parse(new TextDecoder().decode(bytes.subarray(0, length)));
  }
}

function escaped(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

function outputOf(piece: ChildPiece): string {
  if ("exit" in piece) throw new Error("The server has ended");
  return piece.stream === "stdout" && "text" in piece ? piece.text : "";
}
