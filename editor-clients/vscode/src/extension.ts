import { homedir } from "node:os";
import { commands, type ExtensionContext, languages, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

// Specs stay in the YAML language, so that highlighting and a general YAML server keep working.
const SPECS = ["**/.pi/compaction/*.{yaml,yml}", "**/.pi/compaction.yaml"].map((pattern) => ({
  scheme: "file",
  pattern,
}));

let client: LanguageClient | undefined;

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
  client = new LanguageClient("compactd", server, {
    documentSelector: SPECS,
    middleware: {
      // The lenses work on the file, so it is saved first.
      async executeCommand(name, args, next) {
        await workspace.textDocuments.find((document) => document.uri.toString() === args[0])?.save();
        return next(name, args);
      },
    },
  });
  try {
    await client.start();
  } catch {
    const remedy = `Cannot run '${command}'. Install compactd, or give its full path in the setting compactd.path.`;
    if (await window.showErrorMessage(remedy, "Open the setting")) {
      await commands.executeCommand("workbench.action.openSettings", "compactd.path");
    }
  }
}
