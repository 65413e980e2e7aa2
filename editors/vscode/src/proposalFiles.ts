// Proposals that the server shows as a real file, named `ID.*`, as the diff editor cannot hold their texts.

import path from "node:path";

import * as vscode from "vscode";

import { sayEnded } from "./reviews";
import { closeTabs, onDidWorkIn, textTabs } from "./tabs";

export class ProposalFiles {
  /** Every proposal that has waited in this window. */
  private readonly ids = new Set<string>();
  /** The proposals whose files the person has worked in since they last gave a verdict on them. */
  private readonly inUse = new Set<string>();

  register(): vscode.Disposable[] {
    return [
      onDidWorkIn((uri) => {
        const id = this.idAt(uri);
        if (id !== undefined) this.inUse.add(id);
      }),
    ];
  }

  add(id: string): void {
    this.ids.add(id);
  }

  idAt(uri: vscode.Uri | undefined): string | undefined {
    const [id] = uri?.scheme === "file" ? path.basename(uri.fsPath).split(".") : [];
    return id !== undefined && this.ids.has(id) ? id : undefined;
  }

  noteVerdict(id: string): void {
    this.inUse.delete(id);
  }

  /** Closes the proposal's file, unless the person is working in it. The server removes what closing has to save. */
  async end(id: string): Promise<void> {
    await closeTabs((uri) => this.idAt(uri) === id && !this.inUse.has(id));
    if (textTabs().some(({ uri }) => this.idAt(uri) === id)) sayEnded();
  }
}
