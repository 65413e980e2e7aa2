// One proposal as the person has it: its drafts, and what the server has been told of them.

import { Draft } from "./draft";
import type { Answer, Decision, DraftParams, Offer, Remarks } from "./protocol";

/** Milliseconds from a change to its report. Later changes do not put the report off. */
const DRAFT_DELAY = 150;

/** Returns nothing while no server is running. */
export type SendDraft = (draft: DraftParams) => Promise<void> | undefined;

export class Review {
  /** One for each file of the latest offer. */
  drafts: Draft[] = [];
  /** Drafts of earlier offers, which a tab may still show. */
  readonly outdated = new Set<Draft>();
  /** Whether the proposal has left the server's list. */
  hasEnded = false;
  /** Whether a target has changed since the latest offer. */
  isStale = false;
  hasUnsentChanges = false;
  /** Whether the latest offer has been accepted or rejected. */
  isDecided = false;
  /** It goes to the agent with the verdict. */
  note = "";
  /** Answers the server's request, while there is one. */
  private respond: ((answer: Answer) => void) | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    public offer: Offer,
    private readonly send: SendDraft,
  ) {}

  get id(): string {
    return this.offer.id;
  }

  get headline(): string {
    return `${this.offer.title} (+${this.offer.added} −${this.offer.removed})`;
  }

  /** Whether the server waits for this view's answer. */
  get isOpen(): boolean {
    return this.respond !== undefined;
  }

  /** The current draft of the same file as `draft`, which may be outdated. With none, it is the first file's. */
  draftFor(draft?: Draft): Draft {
    const current = this.drafts.find(({ file }) => file.uri === draft?.file.uri) ?? this.drafts[0];
    if (!current) throw new Error("the proposal has no files");
    return current;
  }

  /** A draft stays unless the offer has something new, as it may be newer than the text that the server has. */
  open(offer: Offer, respond: (answer: Answer) => void): void {
    this.respond?.({ verdict: "later" });
    const before = new Map(this.drafts.map((draft) => [draft.file.uri, draft]));
    const drafts = offer.files.map((file) => {
      const draft = before.get(file.uri);
      if (!draft?.standsFor(file)) return new Draft(file, draft);
      before.delete(file.uri);
      draft.file.clashLine = file.clashLine;
      return draft;
    });
    before.forEach((draft) => this.outdated.add(draft));
    Object.assign(this, { offer, drafts, respond, isStale: false, isDecided: false });
    void this.sendDraft();
  }

  putOff(): void {
    if (!this.respond) return;
    void this.sendDraft();
    this.respond({ verdict: "later", texts: this.drafts.map((draft) => draft.keptText()), ...this.remarks() });
    this.respond = undefined;
  }

  decide({ verdict, reason, rest }: Decision): void {
    const texts = this.drafts.map((draft) => (verdict === "accept" ? draft.finalText() : draft.keptText()));
    this.respond?.({ verdict, rest, texts, ...this.remarks(reason) });
    this.respond = undefined;
    this.isDecided = true;
    // What an accepted proposal leaves out is sent once the proposal has ended.
    this.hasUnsentChanges = verdict === "accept" && this.drafts.some((draft) => draft.isDropped && draft.isAdjusted);
  }

  end(): void {
    this.hasEnded = true;
    void this.sendDraft();
    this.putOff();
  }

  noteChange(): void {
    this.hasUnsentChanges = true;
    this.timer ??= setTimeout(() => void this.sendDraft(), DRAFT_DELAY);
  }

  /** Between two offers it sends nothing, as the server could not tell which offer the texts belong to. */
  async sendDraft(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (!this.hasUnsentChanges || !(this.isOpen || this.hasEnded)) return;
    const sending = this.send({ id: this.id, texts: this.drafts.map((draft) => draft.keptText()), ...this.remarks() });
    this.hasUnsentChanges = sending === undefined;
    await sending;
  }

  private remarks(reason = this.note): Remarks {
    const comments = this.drafts.flatMap((draft, file) =>
      draft.comments.map(({ line, text }) => ({ file, line: line + 1, text })),
    );
    return { reason: reason || undefined, comments };
  }
}
