/** The agent's tools. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { stubs } from "./branch.ts";
import { dryRun } from "./dry-run.ts";
import { recallReport } from "./reports.ts";
import type { Runtime } from "./runtime.ts";

export function registerTools(pi: ExtensionAPI, current: (ctx: ExtensionContext) => Runtime): void {
  pi.registerTool({
    name: "recall",
    label: "Recall",
    description:
      "Search the messages and tool output that compaction or pruning removed from this conversation, or read " +
      "one of them in full. Use it before you redo earlier work or ask the user to repeat something.",
    promptSnippet: "Search or read what compaction and pruning removed from the conversation",
    parameters: Type.Object({
      query: Type.Optional(Type.String({ description: "Words, a path or an identifier to search for" })),
      ref: Type.Optional(
        Type.String({ description: "A ref from a summary, a stub or a hit, to read in full" }),
      ),
      limit: Type.Optional(Type.Integer({ minimum: 1, description: "The most hits to give; 5 by default" })),
      offset: Type.Optional(Type.Integer({ minimum: 0, description: "Continues an earlier call" })),
    }),
    async execute(_id, { query, ref, limit, offset }, signal, _onUpdate, ctx) {
      const { session } = current(ctx);
      // Models fill in optional fields with empty strings.
      const subject = ref?.trim() ? { ref } : { query };
      const params = { ...session.lineage(), stubs: stubs(session.branch), ...subject, limit, offset };
      return answer(recallReport(await session.call("recall", params, { signal })));
    },
  });

  pi.registerTool({
    name: "compaction_dry_run",
    label: "Compaction dry run",
    description:
      "Run a compaction spec on this conversation and change nothing. Gives each extract's size and status, " +
      "the spec's problems and the summary. Use it to test a spec in .pi/compaction/.",
    parameters: Type.Object({
      spec: Type.Optional(Type.String({ description: "A spec's name or path; the active one by default" })),
      skip_llm: Type.Optional(Type.Boolean({ description: "Run only the mechanical extracts, at no cost" })),
    }),
    async execute(_id, { spec, skip_llm }, signal, _onUpdate, ctx) {
      const wishes = { spec: spec?.trim() || undefined, skipLlm: skip_llm };
      const { report, warnings } = await dryRun(current(ctx).session, wishes, signal);
      return answer([...warnings.map((warning) => `Warning: ${warning}`), report].join("\n\n"));
    },
  });
}

function answer(text: string): { content: { type: "text"; text: string }[]; details: undefined } {
  return { content: [{ type: "text", text }], details: undefined };
}
