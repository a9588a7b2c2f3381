/** The agent's tools. */

import {
  PIN,
  pinAnswer,
  type PinArguments,
  pinParams,
  RECALL,
  type RecallArguments,
  recallParams,
} from "../../core/tools.ts";
import { type Lineage, lineageOf } from "./history.ts";
import type { Link } from "./link.ts";

// Otherwise the agent could reach them only from a script.
const options = { codemode: false };

export async function registerTools(link: Link): Promise<void> {
  const lineage = async (sessionID: string): Promise<Lineage> =>
    lineageOf(sessionID, await link.ctx.session.context({ sessionID }));

  await link.ctx.tool.transform((tools) => {
    tools.add({
      ...RECALL,
      options,
      async execute(given, { sessionID, signal }) {
        const params = { ...recallParams(given as RecallArguments), ...(await lineage(sessionID)) };
        return { content: (await link.call("recall", params, { signal })).text };
      },
    });
    tools.add({
      ...PIN,
      options,
      async execute(given, { sessionID, signal }) {
        const params = { ...pinParams(given as PinArguments), ...(await lineage(sessionID)) };
        return { content: pinAnswer(await link.call("pin", params, { signal })) };
      },
    });
  });
}
