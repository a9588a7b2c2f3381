/** Another extension, which gives tests what Pi's RPC mode lacks: the event bus, `/tree`, `/reload` and a clock. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

interface Clock {
  pending: Map<NodeJS.Timeout, () => void>;
  fired: unknown[];
}

/** Notes the timers of the extension's triggers, and the work that each began. It outlasts a reload. */
function watchTimers(): Clock {
  const clock: Clock = { pending: new Map(), fired: [] };
  const { setTimeout: set, clearTimeout: clear } = globalThis;
  const setWatched = (callback: () => unknown, ...rest: [number]) => {
    if (!new Error().stack?.split("\n")[2]?.includes("triggers.ts")) return set(callback, ...rest);
    const fire = () => {
      clearTimeout(timer);
      clock.fired.push(callback());
    };
    const timer = set(fire, ...rest);
    clock.pending.set(timer, fire);
    return timer;
  };
  Object.assign(globalThis, {
    setTimeout: Object.defineProperties(setWatched, Object.getOwnPropertyDescriptors(set)),
    clearTimeout(timer: NodeJS.Timeout) {
      clock.pending.delete(timer);
      clear(timer);
    },
  });
  return clock;
}

const clock = ((globalThis as { probeClock?: Clock }).probeClock ??= watchTimers());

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
  pi.registerCommand("fire-timers", {
    async handler(_args, ctx) {
      for (const fire of [...clock.pending.values()]) fire();
      ctx.ui.notify(`${clock.fired.length} fired so far`);
    },
  });
  pi.registerCommand("await-timers", { handler: async () => void (await Promise.all(clock.fired)) });
  pi.registerCommand("reload-now", { handler: (_args, ctx) => ctx.reload() });
}
