// The list of waiting proposals, and its count in the status bar.

import * as vscode from "vscode";

import type { Waiting } from "./protocol";

export class WaitingList {
  private proposals: Waiting[] = [];
  private readonly count = vscode.window.createStatusBarItem("waiting", vscode.StatusBarAlignment.Left);
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  register(): vscode.Disposable[] {
    this.count.name = "Redline";
    this.count.command = "redline.openReview";
    this.count.backgroundColor = new vscode.ThemeColor("statusBarItem.warningBackground");
    return [
      vscode.Disposable.from(this.count),
      vscode.commands.registerCommand("redline.openReview", () => this.open()),
    ];
  }

  has(id: string): boolean {
    return this.proposals.some((proposal) => proposal.id === id);
  }

  /** Returns the ids that have left the list. */
  replace(proposals: Waiting[]): string[] {
    const before = this.proposals;
    this.proposals = proposals;
    this.count.text = `$(diff) ${proposals.length} to review`;
    this.count.tooltip = proposals.map(({ title }) => title).join("\n");
    if (proposals.length > 0) this.count.show();
    else this.count.hide();
    this.changed.fire();
    return before.map(({ id }) => id).filter((id) => !this.has(id));
  }

  private async open(): Promise<void> {
    const choices = this.proposals.map(({ id, title }) => ({ id, label: title }));
    const placeHolder = "Proposal to review";
    const choice = choices.length < 2 ? choices[0] : await vscode.window.showQuickPick(choices, { placeHolder });
    if (choice || choices.length === 0) await vscode.commands.executeCommand("redline.review", choice?.id);
  }
}
