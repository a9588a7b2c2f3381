/** The part that runs in OpenCode's terminal. It shows the warnings, since its server has no screen. */

import type { Plugin } from "@opencode/plugin/tui";
import { NOTICES } from "./src/notices.ts";

const SHOWN_MS = 15_000;

export default {
  id: "compactd",
  setup: ({ client, ui }) =>
    client.rpc(NOTICES).events.on("warning", ({ data }) => {
      const { message } = data as { message: string };
      ui.toast.show({ title: "compactd", message, variant: "warning", duration: SHOWN_MS });
    }),
} satisfies Plugin.Definition;
