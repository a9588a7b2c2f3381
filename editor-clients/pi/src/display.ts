/** Everything that the user sees: notices, reports and the footer. */

import { stripVTControlCharacters } from "node:util";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { PlanResult } from "./protocol.ts";
import { percent } from "./reports.ts";

// All but tab and line feed, and the marks that reverse the direction of text.
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
// Some themes dim with the "faint" attribute, which a colour does not clear.
const NOT_FAINT = "\x1b[22m";

/** Transcript text is never an escape code. */
function harmless(text: string): string {
  return stripVTControlCharacters(text).replace(CONTROL, "");
}

export class Display {
  private readonly said = new Set<string>();
  private plan: PlanResult | undefined;
  private activity = "";
  private isDown = false;
  private closed = false;

  constructor(private readonly ctx: ExtensionContext) {}

  say(text: string, level: "info" | "warning" | "error" = "info"): void {
    if (this.closed) return;
    const shown = harmless(level === "info" ? text : `compactd: ${text}`);
    if (this.ctx.hasUI) this.ctx.ui.notify(shown, level);
    else console.error(shown);
  }

  /** Pi dims a notice, which suits one line and not a page. */
  report(text: string): void {
    if (this.closed || this.ctx.mode !== "tui") return this.say(text);
    const { ui } = this.ctx;
    const lines = harmless(text).split("\n");
    ui.notify(lines.map((line, n) => NOT_FAINT + ui.theme.fg(n ? "text" : "accent", line)).join("\n"));
  }

  warn(text: string): void {
    this.said.add(text);
    this.say(text, "warning");
  }

  warnOnce(text: string): void {
    if (!this.said.has(text)) this.warn(text);
  }

  showUsage(plan: PlanResult): void {
    [this.plan, this.isDown] = [plan, false];
    this.drawFooter();
  }

  showActivity(activity: string): void {
    this.activity = activity;
    this.drawFooter();
  }

  showFault(): void {
    this.isDown = true;
    this.drawFooter();
  }

  /** Pi's objects throw once their session is replaced, and late results must not reach them. */
  close(): void {
    if (!this.closed) this.ctx.ui.setStatus("compactd", undefined);
    this.closed = true;
  }

  private drawFooter(): void {
    if (this.closed) return;
    const { plan, ctx } = this;
    if (plan?.settings.showStatus === false || !(plan || this.isDown))
      return ctx.ui.setStatus("compactd", undefined);
    const [text, isWarning] =
      plan && !this.isDown ? footer(plan, this.activity) : ["compactd unavailable", true];
    ctx.ui.setStatus(
      "compactd",
      ctx.mode === "tui" ? ctx.ui.theme.fg(isWarning ? "warning" : "dim", text) : text,
    );
  }
}

function footer({ usedTokens, allocation, settings }: PlanResult, activity: string): [string, boolean] {
  const share = usedTokens / allocation.window;
  const mode = settings.shadow ? "shadow" : settings.enabled ? "" : "off";
  return [
    [`compactd ${percent(share)}`, mode, activity].filter(Boolean).join(" · "),
    share >= settings.prewarmThreshold,
  ];
}
