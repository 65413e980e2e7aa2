// Both sides of each diff, as documents that live in memory. Saving one writes nothing.

import * as vscode from "vscode";

import { type Draft, isOldSide, SCHEME } from "./draft";
import type { Review } from "./review";

/** See package.mjs. */
const TWIN = "redline-";
/** What a reopened tab shows once its texts are forgotten. */
const ENDED = "This proposal is no longer waiting.\n";

/** One file of one proposal. */
export interface ReviewFile {
  review: Review;
  draft: Draft;
}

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
  private readonly files = new Map<string, ReviewFile>();

  register(): vscode.Disposable[] {
    return [
      vscode.workspace.registerFileSystemProvider(SCHEME, this, { isCaseSensitive: true }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        const file = this.fileAt(document.uri);
        if (!file || isOldSide(document.uri) || contentChanges.length === 0) return;
        file.draft.newText = textOf(document);
        file.draft.isAdjusted = true;
        file.review.noteChange();
      }),
      vscode.workspace.onDidOpenTextDocument(async (document) => {
        if (document.uri.scheme === SCHEME) await useTwinLanguage(document);
      }),
    ];
  }

  fileAt(uri: vscode.Uri | undefined): ReviewFile | undefined {
    return uri && this.files.get(uri.toString());
  }

  /** Fails where VS Code cannot hold the exact texts. */
  async open(file: ReviewFile): Promise<void> {
    const { draft } = file;
    for (const uri of [draft.oldUri, draft.newUri]) {
      this.files.set(uri.toString(), file);
      const document = await vscode.workspace.openTextDocument(uri, { encoding: "utf8" });
      await useTwinLanguage(document);
      if (textOf(document) !== this.textAt(uri)) throw new Error(`VS Code cannot show ${draft.file.path} exactly`);
    }
  }

  /** Whether VS Code holds a document of `review`. It does so for a while after the tab has closed. */
  isLoaded(review: Review): boolean {
    return vscode.workspace.textDocuments.some(({ uri }) => this.fileAt(uri)?.review === review);
  }

  forget(review: Review): void {
    for (const [uri, file] of this.files) if (file.review === review) this.files.delete(uri);
  }

  private textAt(uri: vscode.Uri): string {
    const draft = this.fileAt(uri)?.draft;
    if (!draft) return ENDED;
    return isOldSide(uri) ? draft.oldText : draft.newText;
  }

  /** It never changes, so VS Code neither reloads a document nor reports a conflict. */
  stat(uri: vscode.Uri): vscode.FileStat {
    const permissions = isOldSide(uri) || !this.fileAt(uri) ? vscode.FilePermission.Readonly : undefined;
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
