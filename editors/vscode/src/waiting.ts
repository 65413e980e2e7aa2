// The list of waiting proposals, its count in the status bar, and the notification about those that are still unseen.

import * as vscode from "vscode";

import { Notice, withoutLinks } from "./messages";
import type { Waiting } from "./protocol";
import { setContext } from "./tabs";

/** Milliseconds. A review that opens by itself within this time needs no notification. */
const NOTICE_DELAY = 700;

export class WaitingList {
  private proposals: Waiting[] = [];
  /** The proposals that have not been on the screen yet. */
  private readonly unseen = new Set<string>();
  private readonly notice = new Notice();
  private noticeTimer: NodeJS.Timeout | undefined;
  private isReviewing = false;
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
    for (const { id } of proposals) if (!this.has(id)) this.unseen.add(id);
    this.proposals = proposals;
    for (const id of this.unseen) if (!this.has(id)) this.unseen.delete(id);
    this.count.text = `$(diff) ${proposals.length} to review`;
    this.count.tooltip = proposals.map(({ title }) => title).join("\n");
    if (proposals.length > 0) this.count.show();
    else this.count.hide();
    void setContext("hasWaiting", proposals.length > 0);
    this.changed.fire();
    return before.map(({ id }) => id).filter((id) => !this.has(id));
  }

  /** `id` is the proposal on the screen, if there is one. No notification disturbs a review. */
  noteOnScreen(id: string | undefined): void {
    this.isReviewing = id !== undefined && this.has(id);
    if (id !== undefined) this.unseen.delete(id);
    if (this.noticeText() === undefined) this.notice.set(undefined);
    this.noticeTimer ??= setTimeout(() => {
      this.noticeTimer = undefined;
      this.notice.set(this.noticeText());
    }, NOTICE_DELAY);
  }

  private noticeText(): string | undefined {
    const [first, ...others] = this.proposals.filter(({ id }) => this.unseen.has(id));
    if (!first || this.isReviewing) return undefined;
    const more = others.length > 0 ? `, and ${others.length} more` : "";
    return `[Review](command:redline.openReview): ${withoutLinks(first.title)}${more}`;
  }

  private async open(): Promise<void> {
    const choices = this.proposals.map(({ id, title }) => ({ id, label: title }));
    const placeHolder = "Proposal to review";
    const choice = choices.length < 2 ? choices[0] : await vscode.window.showQuickPick(choices, { placeHolder });
    if (choice || choices.length === 0) await vscode.commands.executeCommand("redline.review", choice?.id);
  }
}
