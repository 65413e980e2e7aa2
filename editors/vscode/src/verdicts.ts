// Accepting and rejecting. A verdict that names no proposal is about the one on the screen, and no other.

import * as vscode from "vscode";

import { type Draft, SCHEME } from "./draft";
import type { ProposalFiles } from "./proposalFiles";
import type { Answer, Offer, Waiting } from "./protocol";
import { type Reviews, sayEnded } from "./reviews";
import { uriOnScreen } from "./tabs";
import type { WaitingList } from "./waiting";

type Verdict = "accept" | "reject";

const VERDICTS: Record<string, Verdict | undefined> = { "redline.accept": "accept", "redline.reject": "reject" };

/** What a tab stands for. With no `id`, its proposal is long gone. */
interface Subject {
  id?: string;
  draft?: Draft;
}

function askReason(): Thenable<string | undefined> {
  return vscode.window.showInputBox({ title: "Reject", prompt: "Reason for the caller, if any", ignoreFocusOut: true });
}

export class Verdicts {
  constructor(
    private readonly waiting: WaitingList,
    private readonly reviews: Reviews,
    private readonly files: ProposalFiles,
  ) {}

  register(): vscode.Disposable[] {
    return [
      vscode.commands.registerCommand("redline.acceptReview", (clicked: unknown) =>
        this.decide(this.onScreen(clicked), "accept"),
      ),
      vscode.commands.registerCommand("redline.rejectReview", async (clicked: unknown) => {
        const subject = this.onScreen(clicked);
        const reason = subject?.id !== undefined && this.waiting.has(subject.id) ? await askReason() : "";
        if (reason !== undefined) await this.decide(subject, "reject", reason);
      }),
      vscode.commands.registerCommand("redline.explainEnded", sayEnded),
    ];
  }

  async setWaiting(proposals: Waiting[]): Promise<void> {
    for (const { id } of proposals) this.files.add(id);
    await Promise.all(this.waiting.replace(proposals).flatMap((id) => [this.reviews.end(id), this.files.end(id)]));
  }

  /** A proposal can end while its request is on the way. */
  ask(offer: Offer): Promise<Answer> | Answer {
    return this.waiting.has(offer.id) ? this.reviews.ask(offer) : { verdict: "later" };
  }

  /**
   * Takes over a command of the server's where only this window knows what is on the screen, or has the person's
   * adjustments. Returns nothing for any other.
   */
  intercept(command: string, argument: unknown): Promise<void> | undefined {
    const { id, reason } = (typeof argument === "string" ? { id: argument } : (argument ?? {})) as {
      id?: string;
      reason?: string;
    };
    if (command === "redline.review") {
      const review = id ? this.reviews.get(id) : this.reviews.tabs().find(({ review }) => review.isOpen)?.review;
      return review?.isOpen ? this.reviews.show(review) : undefined;
    }
    const verdict = VERDICTS[command];
    if (!verdict) return undefined;
    if (!id) return this.decide(this.onScreen(), verdict, reason);
    if (this.reviews.get(id)) return this.decide({ id }, verdict, reason);
    this.files.noteVerdict(id);
    return undefined;
  }

  private onScreen(clicked?: unknown): Subject | undefined {
    const uri = uriOnScreen(clicked);
    if (uri?.scheme === SCHEME) {
      const file = this.reviews.onScreen(uri);
      return { id: file?.review.id, draft: file?.draft };
    }
    const id = this.files.idAt(uri);
    return id === undefined ? undefined : { id };
  }

  /** With no proposal on the screen, it opens one. */
  private async decide(subject: Subject | undefined, verdict: Verdict, reason?: string): Promise<void> {
    if (!subject) return vscode.commands.executeCommand("redline.openReview");
    const { id, draft } = subject;
    const review = id === undefined ? undefined : this.reviews.get(id);
    if (id === undefined || !this.waiting.has(id)) sayEnded();
    else if (review) await this.reviews.decide(review, verdict, reason || undefined, draft);
    else await vscode.commands.executeCommand(`redline.${verdict}`, { id, reason });
  }
}
