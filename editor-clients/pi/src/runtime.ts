import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Compactor } from "./compactor.ts";
import { Injector } from "./injector.ts";
import { Session } from "./session.ts";
import { Triggers } from "./triggers.ts";

/** Everything that lives as long as one Pi session does. */
export interface Runtime {
  session: Session;
  compactor: Compactor;
  triggers: Triggers;
  injector: Injector;
}

export function startRuntime(pi: ExtensionAPI, ctx: ExtensionContext): Runtime {
  const session = new Session(pi, ctx);
  const compactor = new Compactor(session);
  return { session, compactor, triggers: new Triggers(session, compactor), injector: new Injector(session) };
}
