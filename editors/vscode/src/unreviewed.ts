// Reviewing afterwards: the commands behind the keys, and the mode and the count in the status bar.

import * as vscode from "vscode";

import { askComment } from "./comments";
import { runOnServer } from "./messages";
import type { Mode, UnreviewedParams } from "./protocol";
import { setContext } from "./tabs";

const NONE: UnreviewedParams = { mode: "before", changes: 0, files: 0 };
const MODES: { label: Mode; description: string }[] = [
  { label: "before", description: "An agent's edit waits for your verdict" },
  { label: "after", description: "An agent's edit lands at once, and you keep or revert it afterwards" },
  { label: "off", description: "An agent's edits are left alone" },
];

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** A command with no place would mean every change. */
function atCursor(): { path: string; line: number } | undefined {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") return undefined;
  return { path: editor.document.uri.fsPath, line: editor.selection.active.line + 1 };
}

export class Unreviewed {
  private state = NONE;
  private isBusy = false;
  private readonly count = vscode.window.createStatusBarItem("unreviewed", vscode.StatusBarAlignment.Left);
  private readonly mode = vscode.window.createStatusBarItem("mode", vscode.StatusBarAlignment.Left);

  register(): vscode.Disposable[] {
    Object.assign(this.count, { name: "Redline Unreviewed Changes", command: "redline.nextChange" });
    Object.assign(this.mode, { name: "Redline Mode", command: "redline.chooseMode", tooltip: "Choose when to review" });
    const decideHere = (command: string) => () => {
      const place = atCursor();
      return place && this.run(command, { ...place, next: true });
    };
    const commands = {
      keepChange: decideHere("keep"),
      revertChange: decideHere("revert"),
      commentOnLine: () => this.comment(),
      nextChange: () => this.run("next", { ...atCursor() }),
      previousChange: () => this.run("next", { ...atCursor(), backwards: true }),
      keepAll: () => this.run("keep", {}),
      revertAll: () => this.revertAll(),
      reviewChanges: () => vscode.commands.executeCommand("redline.review"),
      toggleMode: () => this.run("mode", { mode: "toggle" }),
      chooseMode: async () => {
        const choice = await vscode.window.showQuickPick(MODES, { placeHolder: `The mode is ${this.state.mode}` });
        if (choice) await this.run("mode", { mode: choice.label });
      },
    };
    return [
      vscode.Disposable.from(this.count, this.mode),
      ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(`redline.${name}`, run)),
    ];
  }

  set(state = NONE): void {
    this.state = state;
    if (this.isBusy) return;
    const { mode, changes } = state;
    void setContext("hasChanges", changes > 0);
    this.count.text = `$(eye) ${changes} unreviewed`;
    this.count.tooltip = `${this.summary()}. Click for the next one.`;
    this.mode.text = mode === "off" ? "Redline off" : `Review ${mode}`;
    this.count[changes > 0 ? "show" : "hide"]();
    this.mode[mode === "before" ? "hide" : "show"]();
  }

  private summary(): string {
    return `${counted(this.state.changes, "unreviewed change")} in ${counted(this.state.files, "file")}`;
  }

  /** A key that comes while the last one is still on its way was pressed for a change that has not been shown yet. */
  private async run(command: string, argument: object): Promise<void> {
    if (this.isBusy) return;
    this.isBusy = true;
    await runOnServer(command, argument);
    this.isBusy = false;
    this.set(this.state);
  }

  private async comment(): Promise<void> {
    const place = atCursor();
    const text = place && (await askComment(place.line));
    if (text) await runOnServer("comment", { ...place, text });
  }

  private async revertAll(): Promise<void> {
    const choice = await vscode.window.showQuickPick(["Revert all"], { placeHolder: `Revert ${this.summary()}?` });
    if (choice) await this.run("revert", {});
  }
}
