// Opens and closes the tabs of reviews. A tab always stands for one file of one proposal, however it came to be open.

import { setTimeout as sleep } from "node:timers/promises";

import * as vscode from "vscode";

import type { Documents, ReviewFile } from "./documents";
import { type Draft, SCHEME } from "./draft";
import { Guard } from "./guard";
import { warn } from "./messages";
import type { Answer, Decision, Offer } from "./protocol";
import { Review, type SendDraft } from "./review";
import { closeTabs, onDidWorkIn, type TextTab, textTabs, uriOf, uriOnScreen } from "./tabs";

/** Milliseconds to wait for the offer that `redline.review` brings. */
const OFFER_WAIT = 10_000;

interface Opening {
  /** A draft whose tab stays. */
  spared?: Draft;
  preserveFocus?: boolean;
}

export function sayEnded(): void {
  void warn("This proposal is no longer waiting. Its tab decides nothing.");
}

export class Reviews {
  readonly guard = new Guard();
  private readonly byId = new Map<string, Review>();
  /** The drafts that the person has worked in since their tabs opened. */
  private readonly inUse = new WeakSet<Draft>();
  private readonly awaitedOffers = new Map<Review, { arrival: Promise<void>; arrive: () => void }>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  /** The file whose tab is about to open. Its buttons must be right from the start. */
  opening: ReviewFile | undefined;
  private lastInFront: Review | undefined;
  /** Tabs open and close one step at a time, or a step would see another's half-done work. */
  private steps: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly documents: Documents,
    private readonly sendDraft: SendDraft,
  ) {}

  register(): vscode.Disposable[] {
    // A reloaded window brings back tabs whose proposals are gone. One with unsaved text has the only copy of it.
    const leftOver = textTabs().filter(({ tab, uri }) => uri.scheme === SCHEME && !tab.isDirty);
    void this.inTurn(() => vscode.window.tabGroups.close(leftOver.map(({ tab }) => tab)));
    const noteUse = (uri: vscode.Uri) => {
      const draft = this.documents.fileAt(uri)?.draft;
      if (draft) this.inUse.add(draft);
    };
    return [
      onDidWorkIn(noteUse),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length === 0) return;
        noteUse(document.uri);
        this.noteTargetChange(document.uri);
        // The list says whether the file is still to be deleted.
        if (this.documents.fileAt(document.uri)?.draft.file.isDeleted) this.changed.fire();
      }),
      vscode.window.tabGroups.onDidChangeTabs(({ opened }) => this.followTabs(opened)),
      vscode.window.tabGroups.onDidChangeTabGroups(() => this.followTabs([])),
    ];
  }

  get(id: string): Review | undefined {
    return this.byId.get(id);
  }

  /** The file that each review's tab shows. */
  tabs(): (TextTab & ReviewFile)[] {
    return textTabs().flatMap((tab) => {
      const file = this.documents.fileAt(tab.uri);
      return file ? [{ ...tab, ...file }] : [];
    });
  }

  onScreen(clicked?: unknown): ReviewFile | undefined {
    return this.documents.fileAt(uriOnScreen(clicked));
  }

  /** Resolves once the person has decided, or has closed the view. */
  ask(offer: Offer): Promise<Answer> {
    const review = this.byId.get(offer.id) ?? new Review(offer, this.sendDraft);
    this.byId.set(offer.id, review);
    return new Promise((respond, fail) => {
      const present = async () => {
        try {
          if (review.hasEnded) respond({ verdict: "later" });
          else if (offer.isUnasked) await this.guard.raiseFor(() => this.present(review, offer, respond));
          else await this.present(review, offer, respond);
        } catch (error) {
          // The server now shows the proposal as a file, and that is where it is decided.
          this.forget(review);
          fail(error instanceof Error ? error : new Error(String(error)));
        }
        this.awaitedOffers.get(review)?.arrive();
        this.settle();
      };
      void this.inTurn(present);
    });
  }

  /** Brings a file to the front, in place of the review's other files. The default is the one that has a tab. */
  show(review: Review, draft?: Draft): Promise<void> {
    return this.inTurn(async () => {
      const shown = draft ?? this.tabOf(review)?.draft;
      if (shown && review.drafts.includes(shown)) await this.openDiff(review, shown);
    });
  }

  setDropped({ review, draft }: ReviewFile, isDropped: boolean): void {
    draft.isDropped = review.draftFor(draft).isDropped = isDropped;
    review.noteChange();
    this.changed.fire();
  }

  setNote(review: Review, note: string): void {
    review.note = note;
    review.noteChange();
    this.changed.fire();
  }

  /** `seen` is the draft on the screen. Accept takes no text but the one that the person had before them. */
  async decide(review: Review, decision: Decision, seen?: Draft): Promise<void> {
    if (review.isDecided) return;
    const before = seen ? [seen, ...review.drafts] : review.drafts;
    if (!review.isOpen && !review.hasEnded) await this.requestOffer(review);
    await this.inTurn(async () => {
      if (!review.isOpen) {
        if (!review.isDecided) sayEnded();
      } else if (decision.verdict === "accept" && before.some((draft) => review.outdated.has(draft))) {
        void warn("The file has changed since. Check the new diff, then accept that.");
        await this.openDiff(review, review.draftFor(seen));
      } else {
        review.decide(decision);
        await this.close((file) => file.review === review);
        this.guard.noteVerdict();
      }
    });
  }

  /** The proposal has ended. A tab that the person has worked in stays, or their keys would go astray. */
  end(id: string): Promise<void> {
    return this.inTurn(async () => {
      const review = this.byId.get(id);
      if (!review) return;
      review.end();
      await this.close((file) => file.review === review && !this.inUse.has(file.draft));
      if (this.tabs().some((tab) => tab.review === review)) sayEnded();
      this.settle();
    });
  }

  async sendDrafts(): Promise<void> {
    await Promise.all([...this.byId.values()].map((review) => review.sendDraft()));
  }

  private inTurn<T>(step: () => Thenable<T>): Promise<T> {
    const done = this.steps.then(step);
    this.steps = done.catch(() => undefined);
    return done;
  }

  /** A tab with a current draft of `review`, the one in front if there are several. */
  private tabOf(review: Review): (TextTab & ReviewFile) | undefined {
    const tabs = this.tabs().filter((tab) => tab.review === review && !review.outdated.has(tab.draft));
    return tabs.find(({ tab }) => tab.isActive) ?? tabs[0];
  }

  private noteTargetChange(uri: vscode.Uri): void {
    if (uri.scheme !== "file") return;
    const isTarget = ({ file }: Draft) => vscode.Uri.parse(file.uri).fsPath === uri.fsPath;
    for (const review of this.byId.values()) review.isStale ||= review.isOpen && review.drafts.some(isTarget);
  }

  /** Reopen Closed Editor, Go Back and the like bring a tab back without asking us. */
  private async followTabs(opened: readonly vscode.Tab[]): Promise<void> {
    const reopened = new Set(opened.map((tab) => this.documents.fileAt(uriOf(tab))?.draft));
    const needOffer = new Set<Review>();
    await this.inTurn(async () => {
      for (const { review, draft } of this.tabs().filter(({ draft }) => reopened.has(draft))) {
        if (review.hasEnded) sayEnded();
        else if (!review.isOpen) needOffer.add(review);
        else if (review.outdated.has(draft)) await this.openDiff(review, review.draftFor(draft));
      }
      // The diff is renewed only as it comes to the front, and never while the person is in it.
      const inFront = this.onScreen()?.review;
      if (inFront !== this.lastInFront && inFront?.isStale && inFront.isOpen) {
        inFront.putOff();
        needOffer.add(inFront);
      }
      this.lastInFront = inFront;
      this.settle();
    });
    await Promise.all([...needOffer].map((review) => this.requestOffer(review)));
  }

  /** Puts off each review whose last tab has closed, and forgets those that have ended. */
  private settle(): void {
    const shown = new Set(this.tabs().map(({ review }) => review));
    for (const review of [...this.byId.values()].filter((review) => !shown.has(review))) {
      review.putOff();
      if (review.hasEnded && !this.documents.isLoaded(review)) this.forget(review);
    }
    this.changed.fire();
  }

  private forget(review: Review): void {
    this.documents.forget(review);
    this.byId.delete(review.id);
  }

  /** Resolves once the server has offered `review` again with the current texts, or has failed to. */
  private requestOffer(review: Review): Promise<void> {
    const awaited = this.awaitedOffers.get(review);
    if (awaited) return awaited.arrival;
    let arrive: () => void = () => undefined;
    const arrival = new Promise<void>((resolve) => (arrive = resolve)).finally(() => this.awaitedOffers.delete(review));
    this.awaitedOffers.set(review, { arrival, arrive });
    // The client shows the error of a command that fails.
    vscode.commands.executeCommand("redline.review", review.id).then(() => sleep(OFFER_WAIT).then(arrive), arrive);
    return arrival;
  }

  private async present(review: Review, offer: Offer, respond: (answer: Answer) => void): Promise<void> {
    const shown = this.tabOf(review)?.draft;
    const hasUnsentChanges = review.hasUnsentChanges;
    review.open(offer, respond);
    const clashing = review.drafts.find(({ file, isDropped }) => file.clashLine && !isDropped);
    // What was typed while the offer was on its way is in no other place than the outdated tab.
    const spared = hasUnsentChanges && shown && review.outdated.has(shown) ? shown : undefined;
    // We cannot see whether the person has gone on to type in the terminal, so what opens by itself takes no keys.
    await this.openDiff(review, clashing ?? review.draftFor(shown), { spared, preserveFocus: offer.isUnasked });
    if (spared) void warn("The file has changed. Your last keys are in the older tab only.");
    // A review that was asked for takes the place of the last one. A tab that came back takes no other's.
    if (!shown) await this.close((file) => file.review !== review && !file.review.hasEnded);
  }

  private async openDiff(review: Review, draft: Draft, { spared, preserveFocus }: Opening = {}): Promise<void> {
    await this.documents.open({ review, draft });
    const { drafts } = review;
    const place = `${draft.label} (${drafts.indexOf(draft) + 1} of ${drafts.length}): `;
    const title = (drafts.length > 1 ? place : "") + review.headline;
    const tabs = this.tabs().filter((tab) => tab.review === review);
    const { clashLine } = draft.file;
    const isNew = !tabs.some((tab) => tab.draft === draft);
    const options: vscode.TextDocumentShowOptions = {
      preview: false,
      preserveFocus,
      viewColumn: (tabs.find(({ tab }) => tab.group.isActive) ?? tabs[0])?.tab.group.viewColumn,
      selection: clashLine && isNew ? new vscode.Range(clashLine - 1, 0, clashLine - 1, 0) : undefined,
    };
    if (isNew) this.inUse.delete(draft);
    this.opening = { review, draft };
    this.changed.fire();
    try {
      await vscode.commands.executeCommand("vscode.diff", draft.oldUri, draft.newUri, title, options);
    } finally {
      this.opening = undefined;
    }
    await this.close((file) => file.review === review && file.draft !== draft && file.draft !== spared);
    this.changed.fire();
  }

  private close(shouldClose: (file: ReviewFile) => boolean): Promise<void> {
    return closeTabs((uri) => {
      const file = this.documents.fileAt(uri);
      return file !== undefined && shouldClose(file);
    });
  }
}
