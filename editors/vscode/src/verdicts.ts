// Opening, accepting and rejecting, and the count of what waits.

import path from "node:path";

import * as vscode from "vscode";

import type { Answer, Offer, Waiting } from "./protocol";
import type { Reviews } from "./review";

/** A replacement is typed in a file of the server's, named `.redline/ID.*`. */
function isProposalFile(uri: vscode.Uri | undefined): uri is vscode.Uri {
  return uri?.scheme === "file" && path.basename(path.dirname(uri.fsPath)) === ".redline";
}

async function closeProposalFile(id: string): Promise<void> {
  const isIts = (uri: vscode.Uri) => isProposalFile(uri) && path.basename(uri.fsPath).startsWith(`${id}.`);
  // Only a saved tab closes without a question. The server removes the file again.
  await vscode.workspace.textDocuments.find(({ uri, isDirty }) => isDirty && isIts(uri))?.save();
  const tabs = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs);
  await vscode.window.tabGroups.close(
    tabs.filter(({ input }) => input instanceof vscode.TabInputText && isIts(input.uri)),
  );
}

export class Verdicts {
  private waiting: Waiting[] = [];
  private readonly count = vscode.window.createStatusBarItem("waiting", vscode.StatusBarAlignment.Left);

  constructor(private readonly reviews: Reviews) {
    this.count.name = "Redline";
    this.count.command = "redline.openReview";
    this.count.backgroundColor = new vscode.ThemeColor("statusBarItem.warningBackground");
  }

  register(): vscode.Disposable[] {
    return [
      vscode.Disposable.from(this.count),
      vscode.commands.registerCommand("redline.openReview", () => this.open()),
      vscode.commands.registerCommand("redline.acceptReview", async (clicked: unknown) => {
        const id = this.inView(clicked);
        if (id !== undefined) await vscode.commands.executeCommand("redline.accept", id);
      }),
      vscode.commands.registerCommand("redline.rejectReview", async (clicked: unknown) => {
        const id = this.inView(clicked);
        if (id === undefined) return;
        const reason = await vscode.window.showInputBox({
          title: "Reject",
          prompt: "Reason for the caller, if any",
          ignoreFocusOut: true,
        });
        if (reason !== undefined) await vscode.commands.executeCommand("redline.reject", { id, reason });
      }),
    ];
  }

  async setWaiting(waiting: Waiting[]): Promise<void> {
    const left = new Set(waiting.map(({ id }) => id));
    const gone = this.waiting.map(({ id }) => id).filter((id) => !left.has(id));
    this.waiting = waiting;
    this.count.text = `$(diff) ${waiting.length} to review`;
    this.count.tooltip = waiting.map(({ title }) => title).join("\n");
    if (waiting.length > 0) this.count.show();
    else this.count.hide();
    await Promise.all(gone.flatMap((id) => [this.reviews.decide(id, "later"), closeProposalFile(id)]));
  }

  /** A proposal can end while its request is on the way. */
  ask(offer: Offer): Promise<Answer> | Answer {
    return this.waiting.some(({ id }) => id === offer.id) ? this.reviews.ask(offer) : { verdict: "later" };
  }

  /**
   * Takes over a command of the server's that is about the review on show, as only the view has the
   * person's adjustments. Returns nothing for any other.
   */
  intercept(command: string, argument: unknown): Promise<void> | undefined {
    const shown = this.reviews.shown?.offer.id;
    const given = (typeof argument === "string" ? { id: argument } : (argument ?? {})) as {
      id?: string;
      reason?: string;
    };
    if (shown === undefined || (given.id ?? shown) !== shown) return undefined;
    if (command === "redline.review") return this.reviews.show();
    if (command === "redline.accept") return this.reviews.decide(shown, "accept");
    if (command === "redline.reject") return this.reviews.decide(shown, "reject", given.reason || undefined);
    return undefined;
  }

  /** What the server knows the proposal in front of the person by: its id, or the path of its file. */
  private inView(clicked: unknown): string | undefined {
    const uri = clicked instanceof vscode.Uri ? clicked : vscode.window.activeTextEditor?.document.uri;
    return isProposalFile(uri) ? uri.fsPath : this.reviews.shown?.offer.id;
  }

  private async open(): Promise<void> {
    const choices = this.waiting.map(({ id, title }) => ({ id, label: title }));
    if (choices.length < 2) return vscode.commands.executeCommand("redline.review");
    const choice = await vscode.window.showQuickPick(choices, { placeHolder: "Proposal to review" });
    if (choice) await vscode.commands.executeCommand("redline.review", choice.id);
  }
}
