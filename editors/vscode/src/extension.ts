// Starts one server for all folders and files. The server matches, diffs and applies; this only shows and saves.

import os from "node:os";

import * as vscode from "vscode";
import { type Executable, LanguageClient, RevealOutputChannelOn, State } from "vscode-languageclient/node";

import { registerControls } from "./controls";
import { Documents } from "./documents";
import { registerPrompts } from "./prompts";
import { reviewRequest, saveNotification, statusNotification } from "./protocol";
import { Reviews } from "./review";
import { Verdicts } from "./verdicts";

let client: LanguageClient | undefined;

async function save(uris: string[]): Promise<void> {
  // `workspace.save` skips a document that has no tab yet.
  await Promise.all(uris.map(async (uri) => (await vscode.workspace.openTextDocument(vscode.Uri.parse(uri))).save()));
}

function connect(server: Executable, verdicts: Verdicts): LanguageClient {
  const client = new LanguageClient("redline", "Redline", server, {
    documentSelector: [{ scheme: "file" }],
    revealOutputChannelOn: RevealOutputChannelOn.Never,
    middleware: {
      executeCommand: (command, args, next) => verdicts.intercept(command, args[0]) ?? (next(command, args) as unknown),
    },
  });
  client.registerFeature({
    fillClientCapabilities: (capabilities) => (capabilities.experimental = { redlineReview: true }),
    initialize: () => undefined,
    getState: () => ({ kind: "static" }),
    clear: () => undefined,
  });
  client.onRequest(reviewRequest, (offer) => verdicts.ask(offer));
  client.onNotification(statusNotification, ({ waiting }) => verdicts.setWaiting(waiting));
  client.onNotification(saveNotification, ({ uris }) => save(uris));
  client.onDidChangeState(({ newState }) => newState === State.Stopped && verdicts.setWaiting([]));
  return client;
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const documents = new Documents();
  const reviews = new Reviews(documents);
  const verdicts = new Verdicts(reviews);
  const restart = async () => {
    await deactivate();
    const command = vscode.workspace.getConfiguration("redline").get("path", "redline");
    // Never in the workspace: a relative path, or on Windows a bare name, would be looked up there.
    client = connect({ command, args: ["lsp"], options: { cwd: os.homedir() } }, verdicts);
    await client.start().catch(() => {
      void vscode.window.showErrorMessage(
        `Cannot start ${command}. Run "redline setup vscode", or correct the setting redline.path.`,
      );
    });
  };
  context.subscriptions.push(
    ...documents.register(),
    ...reviews.register(),
    ...verdicts.register(),
    ...registerControls(reviews),
    ...registerPrompts(),
    vscode.commands.registerCommand("redline.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("redline.path") && restart()),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) await client.dispose();
}
