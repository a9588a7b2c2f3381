/** Adds what `reassemble` gives to each model request. Nothing of it is stored in the session. */

import type { ContextEvent, ContextEventResult } from "@earendil-works/pi-coding-agent";
import { asBackground } from "../../core/text.ts";
import type { Session } from "./session.ts";

export class Injector {
  /** While the server is down, the last answer keeps the prompt, and so its cache, as it was. */
  private last: { parent: string | null; text: string } | undefined;

  constructor(private readonly session: Session) {}

  async inject(
    messages: ContextEvent["messages"],
    signal?: AbortSignal,
  ): Promise<ContextEventResult | undefined> {
    const lineage = this.session.lineage();
    try {
      const { text } = await this.session.call("reassemble", lineage, { signal, routine: true });
      this.last = { parent: lineage.parent, text };
    } catch (error) {
      this.session.mention(error);
    }
    if (!this.last?.text || this.last.parent !== lineage.parent) return undefined;
    const content = asBackground(this.last.text);
    const notes = { role: "custom" as const, customType: "compactd", content, display: false, timestamp: 0 };
    return { messages: messages.toSpliced(messages[0]?.role === "compactionSummary" ? 1 : 0, 0, notes) };
  }
}
