// Accepting and rejecting. A verdict that names no proposal is about the one on the screen, and no other.

import * as vscode from "vscode";

import { type Draft, SCHEME } from "./draft";
import type { ProposalFiles } from "./proposalFiles";
import type { Answer, Decision, Offer, Waiting } from "./protocol";
import type { Review } from "./review";
import { type Reviews, sayEnded } from "./reviews";
import { uriOnScreen } from "./tabs";
import type { WaitingList } from "./waiting";

/** The server's commands. */
const VERDICTS: Partial<Record<string, Decision["verdict"]>> = { "redline.accept": "accept", "redline.reject": "reject" };

/** Our commands. A review of changes that have landed has other words for the same verdicts. */
const DECISIONS: Record<string, Decision> = {
  acceptReview: { verdict: "accept" },
  acceptAndDefer: { verdict: "accept", rest: "afterwards" },
  keepReviewed: { verdict: "accept" },
  rejectReview: { verdict: "reject" },
  rejectRest: { verdict: "reject", rest: "reject" },
  revertReviewed: { verdict: "reject" },
};

/** What a tab stands for. With no `id`, its proposal is long gone. */
interface Subject {
  id?: string;
  draft?: Draft;
}

function askReason({ rest }: Decision, review: Review | undefined): Thenable<string | undefined> {
  const title = review?.offer.isUnreviewed ? "Revert All" : rest ? "Reject This and the Rest" : "Reject";
  const prompt = "Reason for the caller, if any";
  return vscode.window.showInputBox({ title, prompt, value: review?.note, ignoreFocusOut: true });
}

export class Verdicts {
  constructor(
    private readonly waiting: WaitingList,
    private readonly reviews: Reviews,
    private readonly files: ProposalFiles,
  ) {}

  register(): vscode.Disposable[] {
    return [
      ...Object.entries(DECISIONS).map(([name, decision]) =>
        vscode.commands.registerCommand(`redline.${name}`, (clicked: unknown) => this.decideOnScreen(decision, clicked)),
      ),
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
    const given = typeof argument === "string" ? { id: argument } : (argument ?? {});
    const { id, reason, rest } = given as Partial<Decision> & { id?: string };
    if (command === "redline.review") {
      const review = id ? this.reviews.get(id) : this.reviews.tabs().find(({ review }) => review.isOpen)?.review;
      return review?.isOpen ? this.reviews.show(review) : undefined;
    }
    const verdict = VERDICTS[command];
    if (!verdict) return undefined;
    const decision = { verdict, reason, rest };
    if (!id) return this.reviews.guard.stops() ? Promise.resolve() : this.decide(this.onScreen(), decision);
    if (this.reviews.get(id)) return this.decide({ id }, decision);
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

  private async decideOnScreen(decision: Decision, clicked: unknown): Promise<void> {
    if (this.reviews.guard.stops()) return;
    const subject = this.onScreen(clicked);
    // The second half of a doubled key can arrive once its tab has closed, and would then count as other work.
    if (!subject && this.reviews.guard.followsVerdict()) return;
    if (decision.verdict === "accept" || subject?.id === undefined || !this.waiting.has(subject.id))
      return this.decide(subject, decision);
    const reason = await askReason(decision, this.reviews.get(subject.id));
    if (reason !== undefined) await this.decide(subject, { ...decision, reason });
  }

  /** With no proposal on the screen, it opens one. */
  private async decide(subject: Subject | undefined, decision: Decision): Promise<void> {
    if (!subject) return vscode.commands.executeCommand("redline.openReview");
    const { id, draft } = subject;
    const { verdict, reason, rest } = decision;
    const review = id === undefined ? undefined : this.reviews.get(id);
    if (id === undefined || !this.waiting.has(id)) sayEnded();
    else if (review) await this.reviews.decide(review, decision, draft);
    else await vscode.commands.executeCommand(`redline.${verdict}`, { id, reason, rest });
  }
}
