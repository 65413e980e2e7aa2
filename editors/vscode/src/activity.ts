// Tells the server when the person uses this window, so that calls come here and not to an idle or crashed one.

import * as vscode from "vscode";

import { onDidWorkIn, setContext } from "./tabs";

/** Milliseconds between two reports of work. */
const REPORT_PERIOD = 1000;

export function isInUse({ focused, active }: vscode.WindowState): boolean {
  return focused && active;
}

export function registerActivity(report: () => void): vscode.Disposable[] {
  let reportedAt = -Infinity;
  return [
    vscode.window.onDidChangeWindowState((state) => {
      if (isInUse(state)) report();
    }),
    onDidWorkIn(() => {
      if (performance.now() - reportedAt < REPORT_PERIOD) return;
      reportedAt = performance.now();
      report();
    }),
  ];
}

/** A remote extension host outlives a crashed or closed window, so this waits for the window's own answer. */
export async function pingWindow(): Promise<null> {
  await setContext("pinged", true);
  return null;
}
