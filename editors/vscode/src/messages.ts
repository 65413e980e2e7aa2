// Shows messages at a pace that VS Code accepts. It shows three in 800 ms, and files any more under the bell, unseen.

import { setTimeout as sleep } from "node:timers/promises";

import * as vscode from "vscode";
import { MessageType } from "vscode-languageclient/node";

/** This leaves room for a message of VS Code's own, such as its question on saving. */
const MOST_AT_ONCE = 2;
/** Milliseconds. It is longer than VS Code's, as a message takes a moment to reach the window. */
const INTERVAL = 1200;
/** Milliseconds for which news stays, as long as VS Code shows its own. */
const NEWS_LIFE = 10_000;

/** When the latest messages were shown, oldest first. */
const shownAt: number[] = [];

async function takeTurn(): Promise<void> {
  const delay = () => (shownAt.at(-MOST_AT_ONCE) ?? -INTERVAL) + INTERVAL - performance.now();
  while (delay() > 0) await sleep(delay());
  if (shownAt.push(performance.now()) > MOST_AT_ONCE) shownAt.shift();
}

/** VS Code makes a live link of `[text](command:…)`. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

/** A notification that can be reworded and taken away, which VS Code allows only for one that shows progress. */
export class Notice {
  private text: string | undefined;
  private shown: { progress: vscode.Progress<{ message?: string; increment: number }>; end: () => void } | undefined;
  private isOpening = false;

  /** With no text, it goes. */
  set(text: string | undefined): void {
    this.text = text;
    if (text === undefined) {
      this.shown?.end();
      this.shown = undefined;
    } else if (this.shown) {
      // With an increment, the bar stands still.
      this.shown.progress.report({ message: text, increment: 0 });
    } else if (!this.isOpening) {
      void this.open();
    }
  }

  private async open(): Promise<void> {
    this.isOpening = true;
    await takeTurn();
    this.isOpening = false;
    if (this.text === undefined) return;
    await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification },
      (progress) =>
        new Promise<void>((end) => {
          this.shown = { progress, end };
          this.set(this.text);
        }),
    );
  }
}

const news = new Notice();
let newsTimer: NodeJS.Timeout | undefined;

/** Plain news takes the place of the last, so a run of verdicts neither piles up nor holds up a warning. */
export function say(text: string): void {
  // The person may have hidden the last one, and rewording it would not bring it back.
  news.set(undefined);
  news.set(text);
  clearTimeout(newsTimer);
  newsTimer = setTimeout(() => {
    news.set(undefined);
  }, NEWS_LIFE);
}

export async function showMessage(type: MessageType, text: string, ...buttons: string[]): Promise<string | undefined> {
  if (type !== MessageType.Error && type !== MessageType.Warning && buttons.length === 0) {
    say(text);
    return undefined;
  }
  await takeTurn();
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

/** Runs the server's command `redline.NAME`, and shows a failure. Thrown on, that would be a modal dialog. */
export async function runOnServer(name: string, ...args: unknown[]): Promise<void> {
  try {
    await vscode.commands.executeCommand(`redline.${name}`, ...args);
  } catch (error) {
    if (error instanceof Error) showError(error.message);
  }
}
