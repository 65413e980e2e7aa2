// What the person tells the agent along with a verdict: a note, and comments on lines of the proposal.

import * as vscode from "vscode";

import type { Documents } from "./documents";
import { isOldSide } from "./draft";
import { beside } from "./marks";
import { say } from "./messages";
import type { Reviews } from "./reviews";

export function askComment(line?: number | null, value?: string): Thenable<string | undefined> {
  const prompt = line ? `Comment on line ${line}, for the agent` : "Comment for the agent";
  return vscode.window.showInputBox({ title: "Redline", prompt, value, ignoreFocusOut: true });
}

/** Where `line` is after `change`. A line that was replaced stays among the new ones. */
function moved(line: number, { range: { start, end }, text }: vscode.TextDocumentContentChangeEvent): number {
  const lastNew = start.line + text.split("\n").length - 1;
  const isBelow = line > end.line || (line === end.line && end.character === 0);
  return isBelow ? line + lastNew - end.line : Math.min(line, lastNew);
}

export function registerComments(documents: Documents, reviews: Reviews): vscode.Disposable[] {
  const color = new vscode.ThemeColor("editorWarning.foreground");
  const style = vscode.window.createTextEditorDecorationType({ after: { color, margin: "0 0 0 2em" } });
  const draftAt = (uri: vscode.Uri) => (isOldSide(uri) ? undefined : documents.fileAt(uri)?.draft);
  const draw = () => {
    for (const editor of vscode.window.visibleTextEditors) {
      const shown = draftAt(editor.document.uri)?.comments.map(({ line, text }) => beside(line, `« ${text}`));
      if (shown) editor.setDecorations(style, shown);
    }
  };
  return [
    vscode.Disposable.from(style),
    vscode.window.onDidChangeVisibleTextEditors(draw),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      const comments = draftAt(document.uri)?.comments ?? [];
      for (const comment of comments) comment.line = contentChanges.reduce(moved, comment.line);
      if (comments.length > 0) draw();
    }),
    vscode.commands.registerCommand("redline.commentOnProposal", async () => {
      const editor = vscode.window.activeTextEditor;
      const draft = editor && draftAt(editor.document.uri);
      if (!draft) {
        say("Put the cursor on a line of the new text first.");
        return;
      }
      const { line } = editor.selection.active;
      const earlier = draft.comments.find((comment) => comment.line === line);
      const text = await askComment(line + 1, earlier?.text);
      if (text === undefined) return;
      draft.comments = [...draft.comments.filter((comment) => comment !== earlier), ...(text ? [{ line, text }] : [])];
      documents.fileAt(editor.document.uri)?.review.noteChange();
      draw();
    }),
    vscode.commands.registerCommand("redline.addNote", async (clicked: unknown) => {
      const review = reviews.onScreen(clicked)?.review;
      if (!review) return;
      const prompt = "Note for the agent, sent with your verdict";
      const note = await vscode.window.showInputBox({ title: "Redline", prompt, value: review.note, ignoreFocusOut: true });
      if (note !== undefined) reviews.setNote(review, note);
    }),
  ];
}
