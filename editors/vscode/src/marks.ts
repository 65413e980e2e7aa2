// Draws unreviewed changes in the real editor: new lines in colour, and removed ones struck out beside them.

import * as vscode from "vscode";

import type { Change, ChangesParams } from "./protocol";

/** Characters of removed text beside one line. The hover has it all. */
const MOST_SHOWN = 160;
/** VS Code cuts a column down to its line, but takes `Infinity` for the first. */
const LINE_END = 2 ** 30;

const color = (name: string) => new vscode.ThemeColor(name);

/** `text` at the end of `line`. */
export function beside(line: number, text: string): vscode.DecorationOptions {
  const contentText = text.length > MOST_SHOWN ? `${text.slice(0, MOST_SHOWN)}…` : text;
  return { range: new vscode.Range(line, LINE_END, line, LINE_END), renderOptions: { after: { contentText } } };
}

/** The line on which a change's removed text starts to show. That of a pure removal is the one above it. */
function firstLine({ line, count }: Change): number {
  return count > 0 ? line : Math.max(line - 1, 0);
}

/** Each new line has the old line of the same rank beside it, and the last has all that are left. */
function removedText(change: Change): vscode.DecorationOptions[] {
  const old = change.removed.map((line) => line.trim());
  const last = Math.max(change.count - 1, 0);
  const rows = [...old.slice(0, last), old.slice(last).join(" ↵ ")];
  return rows.flatMap((text, rank) => (text ? [beside(firstLine(change) + rank, text)] : []));
}

function linesOf(change: Change): vscode.DecorationOptions {
  const first = firstLine(change);
  const hoverMessage = change.removed.map((line) => `-${line}`).join("\n");
  return {
    range: new vscode.Range(first, 0, first + Math.max(change.count - 1, 0), LINE_END),
    hoverMessage: hoverMessage ? new vscode.MarkdownString().appendCodeblock(hoverMessage, "diff") : undefined,
  };
}

/** Our diagnostic stays in Problems, but a squiggle under every coloured line would hide the compiler's. */
export function withoutSquiggle(diagnostic: vscode.Diagnostic): vscode.Diagnostic {
  const { start } = diagnostic.range;
  if (diagnostic.code === "unreviewed") diagnostic.range = new vscode.Range(start, start);
  return diagnostic;
}

export class Marks {
  private readonly byPath = new Map<string, Change[]>();
  private readonly added = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: color("diffEditor.insertedLineBackground"),
    overviewRulerColor: color("editorOverviewRuler.addedForeground"),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
  });
  private readonly gap = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    borderColor: color("editorGutter.deletedBackground"),
    borderStyle: "solid",
    borderWidth: "0 0 2px 0",
    overviewRulerColor: color("editorOverviewRuler.deletedForeground"),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
  });
  private readonly removed = vscode.window.createTextEditorDecorationType({
    after: {
      margin: "0 0 0 2em",
      color: color("descriptionForeground"),
      backgroundColor: color("diffEditor.removedTextBackground"),
      textDecoration: "line-through",
    },
  });
  private readonly notes = vscode.window.createTextEditorDecorationType({
    after: { margin: "0 0 0 2em", color: color("editorInfo.foreground"), fontStyle: "italic" },
  });

  register(): vscode.Disposable[] {
    return [
      ...[this.added, this.gap, this.removed, this.notes],
      vscode.window.onDidChangeVisibleTextEditors((editors) => {
        for (const editor of editors) this.draw(editor);
      }),
    ];
  }

  set({ uri, changes }: ChangesParams): void {
    const { fsPath } = vscode.Uri.parse(uri);
    if (changes.length > 0) this.byPath.set(fsPath, changes);
    else this.byPath.delete(fsPath);
    for (const editor of vscode.window.visibleTextEditors) if (editor.document.uri.fsPath === fsPath) this.draw(editor);
  }

  clear(): void {
    this.byPath.clear();
    for (const editor of vscode.window.visibleTextEditors) this.draw(editor);
  }

  private draw(editor: vscode.TextEditor): void {
    const { scheme, fsPath } = editor.document.uri;
    if (scheme !== "file") return;
    const changes = this.byPath.get(fsPath) ?? [];
    editor.setDecorations(this.added, changes.filter(({ count }) => count > 0).map(linesOf));
    editor.setDecorations(this.gap, changes.filter(({ count, removed }) => count === 0 && removed.length > 0).map(linesOf));
    // The copy that stands for a deleted file has the removed lines as its own.
    const isCopy = editor.document.uri.path.includes("/.redline/");
    editor.setDecorations(this.removed, isCopy ? [] : changes.flatMap(removedText));
    editor.setDecorations(this.notes, changes.flatMap((change) => (change.note ? [beside(firstLine(change), change.note)] : [])));
  }
}
