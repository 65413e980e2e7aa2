// Saves accepted edits, but never over a change on disk. VS Code's own check asks a question when it finds one, and it
// misses a deletion, a change that keeps the file's size, and an older file that is moved into place.

import { createHash } from "node:crypto";

import * as vscode from "vscode";

import { warn, withoutLinks } from "./messages";

/** What a document's file held when it was last loaded or saved. */
interface Base {
  digest: Promise<string | undefined> | string;
  /** The version of the document that this was taken from, and the base that it replaced. */
  version?: number;
  previous?: Base["digest"];
}

/** VS Code gives a document one kind of line ending, whatever its file has. */
function digestOf(text: string): string {
  return createHash("sha256").update(text.replace(/\r\n?/g, "\n")).digest("hex");
}

async function digestOnDisk({ uri, encoding }: vscode.TextDocument): Promise<string | undefined> {
  try {
    return digestOf(await vscode.workspace.decode(await vscode.workspace.fs.readFile(uri), { encoding }));
  } catch {
    return undefined;
  }
}

async function sayNotSaved({ uri }: vscode.TextDocument): Promise<void> {
  const name = withoutLinks(vscode.workspace.asRelativePath(uri));
  const message = `${name} has the edit, but is not saved, as its file may have changed on disk.`;
  if (await warn(message, "Compare"))
    await vscode.commands.executeCommand("workbench.files.action.compareWithSaved", uri);
}

export class Saver {
  private readonly bases = new WeakMap<vscode.TextDocument, Base>();
  private saves: Promise<unknown> = Promise.resolve();

  register(): vscode.Disposable[] {
    const follow = (document: vscode.TextDocument) => {
      this.follow(document);
    };
    vscode.workspace.textDocuments.forEach(follow);
    return [
      vscode.workspace.onDidOpenTextDocument(follow),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        follow(document);
      }),
      // The person may have typed on during the save, so the document does not tell what was written.
      vscode.workspace.onDidSaveTextDocument((document) => {
        if (document.uri.scheme === "file") this.bases.set(document, { digest: digestOnDisk(document) });
      }),
    ];
  }

  /** Requests take turns, or one would mistake the last one's save for a change on disk. */
  async save(uris: string[]): Promise<void> {
    this.saves = this.saves.then(() => Promise.allSettled(uris.map((uri) => this.saveOne(uri))));
    await this.saves;
  }

  private async saveOne(uri: string): Promise<void> {
    // `workspace.save` skips a document that has no tab yet.
    const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
    const onDisk = await digestOnDisk(document);
    const base = await this.bases.get(document)?.digest;
    if (onDisk !== undefined && (onDisk === base || onDisk === digestOf(document.getText()))) await document.save();
    else if (document.isDirty) void sayNotSaved(document);
  }

  private follow(document: vscode.TextDocument): void {
    if (document.uri.scheme !== "file") return;
    const { version, isDirty } = document;
    const base = this.bases.get(document);
    if (!isDirty) this.bases.set(document, { digest: digestOf(document.getText()), version, previous: base?.digest });
    // The first change to a clean document is reported before the document is marked as dirty.
    else if (base?.version === version) this.bases.set(document, { digest: base.previous ?? "" });
  }
}
