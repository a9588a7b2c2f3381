/** One folder's link to the server, which all of its sessions share. */

import type { Plugin } from "@opencode/plugin";
import { Cancelled, messageOf } from "../../core/errors.ts";
import type { CompletionRequest, Params, Results } from "../../core/protocol.ts";
import { type CallOptions, Server } from "../../core/server.ts";
import { harmless } from "../../core/text.ts";
import { RECALL_HINT } from "../../core/tools.ts";
import { complete } from "./models.ts";

export class Link {
  private readonly server: Server;
  private readonly said = new Set<string>();

  constructor(
    readonly ctx: Plugin.Context,
    private readonly show: (message: string) => Promise<void>,
  ) {
    this.server = new Server({
      host: { title: "OpenCode", installer: "compactd install opencode" },
      cwd: ctx.location.directory,
      options: () => ({ recallHint: RECALL_HINT }),
      answer: async (method, params, signal) => {
        if (method !== "host/complete") throw new Error(`OpenCode does not answer '${method}'`);
        return complete(ctx, params as CompletionRequest, signal);
      },
      notified: () => {},
      lost: (fault) => this.mention(fault),
    });
  }

  async call<M extends keyof Results>(
    method: M,
    params: Params[M],
    options: CallOptions = {},
  ): Promise<Results[M]> {
    const result = await this.server.call(method, params, options);
    for (const { message } of result.warnings) this.warnOnce(message);
    return result;
  }

  mention(error: unknown): void {
    if (!(error instanceof Cancelled)) this.warnOnce(messageOf(error));
  }

  warnOnce(text: string): void {
    if (this.said.has(text)) return;
    this.said.add(text);
    console.error(`compactd: ${harmless(text)}`);
    // With no terminal to tell, the log has it.
    this.show(harmless(text)).catch(() => {});
  }

  close(): Promise<void> {
    return this.server.close();
  }
}
