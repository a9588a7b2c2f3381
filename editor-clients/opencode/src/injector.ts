/** Adds what `reassemble` gives to each model request. Nothing of it is stored in the session. */

import type { SessionRequest, SessionRequestMessage } from "@opencode/plugin/promise/session";
import { asBackground } from "../../core/text.ts";
import { checkpointIn } from "./history.ts";
import type { Link } from "./link.ts";

export class Injector {
  constructor(private readonly link: Link) {}

  async inject({ sessionID, messages }: SessionRequest): Promise<void> {
    const parent = checkpointIn(messages[0]?.metadata) ?? null;
    try {
      const { text } = await this.link.call(
        "reassemble",
        { sessionId: sessionID, parent },
        { routine: true },
      );
      const notes = { role: "user", content: [{ type: "text", text: asBackground(text) }] };
      if (text) messages.splice(parent ? 1 : 0, 0, notes as SessionRequestMessage);
    } catch (error) {
      this.link.mention(error);
    }
  }
}
