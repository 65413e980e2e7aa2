// Shows messages at a pace that VS Code accepts. It shows three in 800 ms, and files any more under the bell, unseen.

import { setTimeout as sleep } from "node:timers/promises";

import * as vscode from "vscode";
import { MessageType } from "vscode-languageclient/node";

const MOST_AT_ONCE = 3;
/** Milliseconds. It is longer than VS Code's, as a message takes a moment to reach the window. */
const INTERVAL = 1200;

/** When the latest messages were shown, oldest first. */
const shownAt: number[] = [];

/** Plain news does not wait, or a run of quick edits would hold up a warning. */
export async function showMessage(type: MessageType, text: string, ...buttons: string[]): Promise<string | undefined> {
  const mustBeSeen = type === MessageType.Error || type === MessageType.Warning || buttons.length > 0;
  const delay = () => (shownAt.at(-MOST_AT_ONCE) ?? -INTERVAL) + INTERVAL - performance.now();
  while (mustBeSeen && delay() > 0) await sleep(delay());
  if (shownAt.push(performance.now()) > MOST_AT_ONCE) shownAt.shift();
  if (type === MessageType.Error) return vscode.window.showErrorMessage(text, ...buttons);
  if (type === MessageType.Warning) return vscode.window.showWarningMessage(text, ...buttons);
  return vscode.window.showInformationMessage(text, ...buttons);
}

export function warn(text: string, ...buttons: string[]): Promise<string | undefined> {
  return showMessage(MessageType.Warning, text, ...buttons);
}

export function showError(text: string): void {
  void showMessage(MessageType.Error, text);
}
