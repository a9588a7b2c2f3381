/** The agent's tools. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import {
  PIN,
  pinAnswer,
  type PinArguments,
  pinParams,
  RECALL,
  type RecallArguments,
  recallParams,
} from "../../core/tools.ts";
import { stubs } from "./branch.ts";
import { dryRun } from "./dry-run.ts";
import type { Runtime } from "./runtime.ts";

export function registerTools(pi: ExtensionAPI, current: (ctx: ExtensionContext) => Runtime): void {
  pi.registerTool({
    name: RECALL.name,
    label: "Recall",
    description: RECALL.description,
    promptSnippet: "Search or read what compaction and pruning removed from the conversation",
    parameters: Type.Unsafe<RecallArguments>(RECALL.input),
    async execute(_id, given, signal, _onUpdate, ctx) {
      const { session } = current(ctx);
      const params = { ...recallParams(given), ...session.lineage(), stubs: stubs(session.branch) };
      return answer((await session.call("recall", params, { signal })).text);
    },
  });

  pi.registerTool({
    name: PIN.name,
    label: "Pin",
    description: PIN.description,
    promptSnippet: "Keep a short text in every later summary",
    parameters: Type.Unsafe<PinArguments>(PIN.input),
    async execute(_id, given, signal, _onUpdate, ctx) {
      const { session } = current(ctx);
      const params = {
        ...pinParams(given),
        ...session.lineage(),
        contextWindow: ctx.getContextUsage()?.contextWindow,
      };
      return answer(pinAnswer(await session.call("pin", params, { signal })));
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
