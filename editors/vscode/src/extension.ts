// Starts one server for all folders and files. The server matches, diffs and applies; this only shows and saves.

import os from "node:os";

import * as vscode from "vscode";
import {
  type Executable,
  LanguageClient,
  RevealOutputChannelOn,
  ShowMessageNotification,
  ShowMessageRequest,
  State,
} from "vscode-languageclient/node";

import { isInUse, pingWindow, registerActivity } from "./activity";
import { registerClashes } from "./clashes";
import { askComment, registerComments } from "./comments";
import { registerControls } from "./controls";
import { Documents } from "./documents";
import { errorsOf, mayBeChecked } from "./errors";
import { Marks, withoutSquiggle } from "./marks";
import { showError, showMessage } from "./messages";
import { followMove } from "./moved";
import { registerPanel } from "./panel";
import { registerPrompts } from "./prompts";
import { ProposalFiles } from "./proposalFiles";
import * as protocol from "./protocol";
import { Reviews } from "./reviews";
import { Saver } from "./saving";
import { registerUndo } from "./undo";
import { Unreviewed } from "./unreviewed";
import { Verdicts } from "./verdicts";
import { WaitingList } from "./waiting";

let client: LanguageClient | undefined;
let reviews: Reviews | undefined;

function reportActivity(): void {
  if (client?.isRunning()) void client.sendNotification(protocol.activeNotification, {});
}

function reportErrors(uris?: readonly vscode.Uri[]): void {
  if (!client?.isRunning()) return;
  for (const file of errorsOf(uris)) void client.sendNotification(protocol.errorsNotification, file);
}

function sendDraft(draft: protocol.DraftParams): Promise<void> | undefined {
  return client?.isRunning() ? client.sendNotification(protocol.draftNotification, draft) : undefined;
}

/** The parts that the server's messages go to. */
interface Parts {
  verdicts: Verdicts;
  saver: Saver;
  marks: Marks;
  unreviewed: Unreviewed;
}

function connect(server: Executable, { verdicts, saver, marks, unreviewed }: Parts): LanguageClient {
  const client = new LanguageClient("redline", "Redline", server, {
    documentSelector: [{ scheme: "file" }],
    revealOutputChannelOn: RevealOutputChannelOn.Never,
    middleware: {
      executeCommand: (command, args, next) => verdicts.intercept(command, args[0]) ?? (next(command, args) as unknown),
      handleDiagnostics: (uri, diagnostics, next) => {
        next(uri, diagnostics.map(withoutSquiggle));
      },
    },
  });
  client.registerFeature({
    fillClientCapabilities: (capabilities) =>
      (capabilities.experimental = Object.fromEntries(protocol.CAPABILITIES.map((name) => [name, true]))),
    initialize: () => undefined,
    getState: () => ({ kind: "static" }),
    clear: () => undefined,
  });
  client.onNotification(ShowMessageNotification.type, ({ type, message }) => void showMessage(type, message));
  client.onRequest(ShowMessageRequest.type, async ({ type, message, actions = [] }) => {
    const choice = await showMessage(type, message, ...actions.map(({ title }) => title));
    return actions.find(({ title }) => title === choice) ?? null;
  });
  client.onRequest(protocol.reviewRequest, (offer) => verdicts.ask(offer));
  client.onRequest(protocol.checkRequest, ({ uris }) => ({ isChecked: mayBeChecked(uris) }));
  client.onRequest(protocol.pingRequest, pingWindow);
  client.onNotification(protocol.statusNotification, ({ waiting }) => verdicts.setWaiting(waiting));
  client.onNotification(protocol.saveNotification, ({ uris }) => saver.save(uris));
  client.onNotification(protocol.movedNotification, followMove);
  client.onNotification(protocol.changesNotification, marks.set.bind(marks));
  client.onNotification(protocol.unreviewedNotification, unreviewed.set.bind(unreviewed));
  client.onRequest(protocol.commentRequest, async ({ line }) => {
    const text = await askComment(line);
    return text ? { text } : null;
  });
  client.onDidChangeState(async ({ newState }) => {
    if (newState === State.Stopped) {
      marks.clear();
      unreviewed.set();
      await verdicts.setWaiting([]);
    }
    if (newState !== State.Running) return;
    if (isInUse(vscode.window.state)) reportActivity();
    reportErrors();
    await reviews?.sendDrafts();
  });
  return client;
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const [documents, files, waiting] = [new Documents(), new ProposalFiles(), new WaitingList()];
  reviews = new Reviews(documents, sendDraft);
  const verdicts = new Verdicts(waiting, reviews, files);
  const parts = { verdicts, saver: new Saver(), marks: new Marks(), unreviewed: new Unreviewed() };
  const restart = async () => {
    await deactivate();
    const command = vscode.workspace.getConfiguration("redline").get("path", "redline");
    // Never in the workspace: a relative path, or on Windows a bare name, would be looked up there.
    client = connect({ command, args: ["lsp"], options: { cwd: os.homedir() } }, parts);
    await client.start().catch(() => {
      showError(`Cannot start ${command}. Run "redline setup vscode", or correct the setting redline.path.`);
    });
  };
  context.subscriptions.push(
    ...[documents, files, waiting, reviews, ...Object.values(parts)].flatMap((part) => part.register()),
    ...registerControls(waiting, reviews, files),
    ...registerComments(documents, reviews),
    ...registerClashes(documents),
    ...registerActivity(reportActivity),
    ...registerPanel(),
    ...registerPrompts(),
    ...registerUndo(),
    vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      reportErrors(uris);
    }),
    vscode.commands.registerCommand("redline.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("redline.path") && restart()),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  if (!client?.isRunning()) return;
  await reviews?.sendDrafts();
  await client.dispose();
}
