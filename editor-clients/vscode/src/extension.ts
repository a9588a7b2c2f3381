import { homedir } from "node:os";
import { commands, env, type ExtensionContext, languages, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

// Specs stay in the YAML language, so that highlighting and a general YAML server keep working.
const SPECS = ["**/.pi/compaction/*.{yaml,yml}", "**/.pi/compaction.yaml"].map((pattern) => ({
  scheme: "file",
  pattern,
}));

/** Until the server has run, the library's own errors go to the output panel only: we say what to do. */
class Client extends LanguageClient {
  hasRun = false;

  override error(message: string, data?: unknown, show?: boolean | "force"): void {
    super.error(message, data, this.hasRun ? show : false);
  }
}

let client: Client | undefined;

export function activate(context: ExtensionContext): void {
  context.subscriptions.push(
    workspace.onDidOpenTextDocument(startIfNeeded),
    commands.registerCommand("compactd.restart", restart),
    workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("compactd") && restart()),
  );
  void startIfNeeded();
}

export async function deactivate(): Promise<void> {
  const stopping = client;
  client = undefined;
  if (stopping?.isRunning()) await stopping.stop();
}

async function restart(): Promise<void> {
  await deactivate();
  await startIfNeeded();
}

/** Other YAML files start no process. */
async function startIfNeeded(): Promise<void> {
  if (client || !workspace.textDocuments.some((document) => languages.match(SPECS, document))) return;
  const configured = workspace.getConfiguration("compactd").get<string>("path") || "compactd";
  const command = configured.replace(/^~(?=[/\\])/, homedir);
  // Not in the workspace: Windows looks for a program in the working folder before PATH.
  const server = { command, args: ["serve"], options: { cwd: homedir() } };
  const starting = new Client("compactd", server, {
    documentSelector: SPECS,
    initializationFailedHandler: () => false,
    middleware: {
      // The lenses work on the file, so it is saved first.
      async executeCommand(name, args, next) {
        await workspace.textDocuments.find((document) => document.uri.toString() === args[0])?.save();
        return next(name, args);
      },
    },
  });
  client = starting;
  try {
    await starting.start();
    starting.hasRun = true;
  } catch {
    const remedy = `Cannot run '${command}'. Install compactd, or give its full path in the setting compactd.path.`;
    if (await window.showErrorMessage(remedy, "Open the setting")) {
      // The setting belongs to a machine, so a remote window lists it only among the remote settings.
      const open = env.remoteName ? "workbench.action.openRemoteSettings" : "workbench.action.openSettings";
      await commands.executeCommand(open, { query: "compactd.path" });
    }
  }
}
