// The review on show: one proposal at a time, and one of its files at a time in the diff editor.

import * as vscode from "vscode";

import type { Documents } from "./documents";
import { Draft, SCHEME } from "./draft";
import type { Answer, Offer } from "./protocol";

export interface Shown {
  offer: Offer;
  drafts: Draft[];
  current: Draft;
  answer: (answer: Answer) => void;
}

export function headline({ title, added, removed }: Offer): string {
  return `${title} (+${added} −${removed})`;
}

/** Every tab that shows a side of a draft, with that side. */
function draftTabs(): { tab: vscode.Tab; uri: vscode.Uri }[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .flatMap((tab) => {
      const { input } = tab;
      const uri =
        input instanceof vscode.TabInputTextDiff
          ? input.modified
          : input instanceof vscode.TabInputText
            ? input.uri
            : undefined;
      return uri?.scheme === SCHEME ? [{ tab, uri }] : [];
    });
}

export class Reviews {
  shown: Shown | undefined;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  /** Tabs open and close one step at a time, or a step would see another's half-done work. */
  private steps: Promise<unknown> = Promise.resolve();

  constructor(private readonly documents: Documents) {}

  register(): vscode.Disposable[] {
    // A reloaded window brings back tabs whose proposals are gone.
    void this.inTurn(() => this.closeOtherTabs());
    const endIfClosed = async () => {
      if (!draftTabs().some(({ uri }) => this.documents.draftAt(uri) === this.shown?.current)) await this.end("later");
    };
    return [vscode.window.tabGroups.onDidChangeTabs(({ closed }) => closed.length > 0 && this.inTurn(endIfClosed))];
  }

  /** Resolves once the person has decided, or has closed the view. */
  ask(offer: Offer): Promise<Answer> {
    const drafts = offer.files.map((file) => new Draft(file));
    return new Promise((answer, fail) => {
      this.inTurn(async () => {
        const [current] = drafts;
        if (!current) throw new Error("the proposal has no files");
        await this.end("later");
        await this.openDiff({ offer, drafts, current, answer }, current);
      }).catch(fail);
    });
  }

  /** Brings a file of the review to the front. */
  show(pick: (shown: Shown) => Draft | undefined = ({ current }) => current): Promise<void> {
    return this.inTurn(async () => {
      const draft = this.shown && pick(this.shown);
      if (this.shown && draft && this.shown.drafts.includes(draft)) await this.openDiff(this.shown, draft);
    });
  }

  setDropped(draft: Draft, isDropped: boolean): void {
    draft.isDropped = isDropped;
    this.changed.fire();
  }

  /** Does nothing if another review has taken the place of `id`'s meanwhile. */
  decide(id: string, verdict: Answer["verdict"], reason?: string): Promise<void> {
    return this.inTurn(async () => {
      if (this.shown?.offer.id === id) await this.end(verdict, reason);
    });
  }

  private inTurn(step: () => Promise<void>): Promise<void> {
    const done = this.steps.then(step);
    this.steps = done.catch(() => undefined);
    return done;
  }

  private async openDiff(shown: Shown, draft: Draft): Promise<void> {
    await this.documents.open(draft);
    const { offer, drafts } = shown;
    const place = `${draft.file.path} (${drafts.indexOf(draft) + 1} of ${drafts.length}): `;
    const title = (drafts.length > 1 ? place : "") + headline(offer);
    await vscode.commands.executeCommand("vscode.diff", draft.oldUri, draft.newUri, title, { preview: false });
    this.shown = { ...shown, current: draft };
    this.changed.fire();
    await this.closeOtherTabs();
  }

  private async end(verdict: Answer["verdict"], reason?: string): Promise<void> {
    if (!this.shown) return;
    this.shown.answer({ verdict, reason, texts: this.shown.drafts.map((draft) => draft.finalText()) });
    this.shown = undefined;
    this.changed.fire();
    await this.closeOtherTabs();
    this.documents.forgetAll();
  }

  private async closeOtherTabs(): Promise<void> {
    const unsaved = vscode.workspace.textDocuments.filter(({ uri, isDirty }) => isDirty && this.documents.draftAt(uri));
    await Promise.all(unsaved.map(async (document) => document.save()));
    const others = draftTabs().filter(({ uri }) => !this.shown || this.documents.draftAt(uri) !== this.shown.current);
    if (others.length > 0) await vscode.window.tabGroups.close(others.map(({ tab }) => tab));
  }
}
