/** Another extension, which gives tests what Pi's RPC mode lacks: the event bus, `/tree` and `/reload`. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

export default function (pi: ExtensionAPI): void {
  let context: ExtensionContext;
  pi.on("session_start", (_event, ctx) => void (context = ctx));
  for (const channel of ["compactd:willCompact", "compactd:didCompact"]) {
    pi.events.on(channel, (data) => context.ui.notify(`${channel} ${JSON.stringify(data)}`));
  }
  pi.registerCommand("workflow", {
    handler: async (json) => pi.events.emit("workflow:compaction", JSON.parse(json)),
  });
  pi.registerCommand("goto", { handler: async (id, ctx) => void (await ctx.navigateTree(id)) });
  pi.registerCommand("leave-for", {
    async handler(args, ctx) {
      const [id = "", ...focus] = args.split(" ");
      await ctx.navigateTree(id, { summarize: true, customInstructions: focus.join(" ") });
    },
  });
  pi.registerCommand("reload-now", { handler: (_args, ctx) => ctx.reload() });
}
