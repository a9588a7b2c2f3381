/**
 * compactd for OpenCode 2. compactd makes every decision; this file connects it to OpenCode's hooks.
 * OpenCode looks for `server` before `index`, and under another name it would load `server.json` instead.
 */

import type { Plugin } from "@opencode/plugin";
import { Compactor } from "./src/compactor.ts";
import { Injector } from "./src/injector.ts";
import { Link } from "./src/link.ts";
import { NOTICES } from "./src/notices.ts";
import { registerTools } from "./src/tools.ts";

export default {
  id: "compactd",
  async setup(ctx) {
    const { events } = await ctx.rpc.register(NOTICES, {});
    const link = new Link(ctx, (message) => events.emit("warning", { message }));
    const [compactor, injector] = [new Compactor(link), new Injector(link)];

    await ctx.session.hook("compaction", (event) => compactor.answer(event));
    await ctx.session.hook("context", async (event) => {
      await injector.inject(event);
      compactor.prepareIfNear(event);
    });
    // A follow-up finds the conversation in the provider's cache only if it begins the same way.
    await ctx.session.hook("generate", (event) => injector.inject(event));
    await registerTools(link);
    return () => link.close();
  },
} satisfies Plugin.Plugin;
