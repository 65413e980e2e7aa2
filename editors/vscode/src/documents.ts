// Both sides of each diff, as documents that live in memory. Saving one writes nothing.

import * as vscode from "vscode";

import { type Draft, isOldSide, SCHEME } from "./draft";

/** See package.mjs. */
const TWIN = "redline-";

function textOf(document: vscode.TextDocument): string {
  return document.getText().replaceAll("\r\n", "\n");
}

async function useTwinLanguage(document: vscode.TextDocument): Promise<void> {
  if (document.languageId.startsWith(TWIN)) return;
  const twin = TWIN + document.languageId;
  const exists = (await vscode.languages.getLanguages()).includes(twin);
  await vscode.languages.setTextDocumentLanguage(document, exists ? twin : `${TWIN}plaintext`);
}

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}

export class Documents implements vscode.FileSystemProvider {
  readonly onDidChangeFile = new vscode.EventEmitter<vscode.FileChangeEvent[]>().event;
  private readonly drafts = new Map<string, Draft>();

  register(): vscode.Disposable[] {
    return [
      vscode.workspace.registerFileSystemProvider(SCHEME, this, { isCaseSensitive: true }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        const draft = this.draftAt(document.uri);
        if (draft && !isOldSide(document.uri)) draft.newText = textOf(document);
      }),
      vscode.workspace.onDidOpenTextDocument(async (document) => {
        if (this.draftAt(document.uri)) await useTwinLanguage(document);
      }),
    ];
  }

  draftAt(uri: vscode.Uri): Draft | undefined {
    return this.drafts.get(uri.toString());
  }

  /** Fails where VS Code cannot hold the exact texts. */
  async open(draft: Draft): Promise<void> {
    for (const uri of [draft.oldUri, draft.newUri]) {
      this.drafts.set(uri.toString(), draft);
      const document = await vscode.workspace.openTextDocument(uri, { encoding: "utf8" });
      await useTwinLanguage(document);
      if (textOf(document) !== this.textAt(uri)) throw new Error(`VS Code cannot show ${draft.file.path} exactly`);
    }
  }

  forgetAll(): void {
    this.drafts.clear();
  }

  private textAt(uri: vscode.Uri): string {
    const draft = this.draftAt(uri);
    if (!draft) throw vscode.FileSystemError.FileNotFound(uri);
    return isOldSide(uri) ? draft.oldText : draft.newText;
  }

  /** It never changes, so VS Code neither reloads a document nor reports a conflict. */
  stat(uri: vscode.Uri): vscode.FileStat {
    const permissions = isOldSide(uri) ? vscode.FilePermission.Readonly : undefined;
    return { type: vscode.FileType.File, ctime: 0, mtime: 0, size: 0, permissions };
  }

  readFile(uri: vscode.Uri): Uint8Array {
    return Buffer.from(this.textAt(uri));
  }

  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  /** A save can outlast its review, and one that failed would open a dirty tab. */
  writeFile = () => undefined;
  readDirectory = () => [];
  createDirectory = refuse;
  delete = refuse;
  rename = refuse;
}
