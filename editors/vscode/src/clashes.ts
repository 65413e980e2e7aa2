// Buttons above each place where the person's typing clashes with a proposal. They are code actions too.

import * as vscode from "vscode";

import type { Documents } from "./documents";
import { isOldSide, SCHEME } from "./draft";

const RESOLVE = "redline.resolveClash";
/** The current lines come first, then the proposed ones. */
const CLASH = /^<{7} .*\n((?:(?!<{7} ).*\n)*?)={7}\n((?:(?!<{7} ).*\n)*?)>{7} .*\n?/gm;

interface Clash {
  range: vscode.Range;
  current: string;
  proposed: string;
}

const CHOICES: Record<string, (clash: Clash) => string> = {
  "Keep Current": ({ current }) => current,
  "Take Proposed": ({ proposed }) => proposed,
  "Keep Both": ({ current, proposed }) => current + proposed,
};

function clashesIn(document: vscode.TextDocument): Clash[] {
  return [...document.getText().matchAll(CLASH)].map(({ 0: whole, 1: current = "", 2: proposed = "", index }) => ({
    range: new vscode.Range(document.positionAt(index), document.positionAt(index + whole.length)),
    current,
    proposed,
  }));
}

function commandsFor(document: vscode.TextDocument, { range }: Clash): vscode.Command[] {
  return Object.keys(CHOICES).map((title) => ({
    title,
    command: RESOLVE,
    arguments: [document, range.start.line, title],
  }));
}

/** A button can be older than the text, so the clash is looked up again. */
async function resolve(document: vscode.TextDocument, line: number, choice: string): Promise<void> {
  const clash = clashesIn(document).find(({ range }) => range.start.line === line);
  const text = clash && CHOICES[choice]?.(clash);
  if (!clash || text === undefined) return;
  const endsFile = clash.range.end.character > 0;
  const edit = new vscode.WorkspaceEdit();
  edit.replace(document.uri, clash.range, endsFile ? text.replace(/\n$/, "") : text);
  await vscode.workspace.applyEdit(edit);

  const next = clashesIn(document)[0]?.range;
  const editor = vscode.window.visibleTextEditors.find((editor) => editor.document === document);
  if (!next || !editor) return;
  editor.selection = new vscode.Selection(next.start, next.start);
  editor.revealRange(next, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

export function registerClashes(documents: Documents): vscode.Disposable[] {
  // In a file with no clash, markers are text like any other.
  const offered = (document: vscode.TextDocument) =>
    !isOldSide(document.uri) && documents.fileAt(document.uri)?.draft.file.clashLine ? clashesIn(document) : [];
  const selector = { scheme: SCHEME };
  return [
    vscode.commands.registerCommand(RESOLVE, resolve),
    vscode.languages.registerCodeLensProvider(selector, {
      provideCodeLenses: (document) =>
        offered(document).flatMap((clash) =>
          commandsFor(document, clash).map((command) => new vscode.CodeLens(clash.range, command)),
        ),
    }),
    vscode.languages.registerCodeActionsProvider(selector, {
      provideCodeActions: (document, { start }) =>
        offered(document)
          .filter(({ range }) => range.contains(start))
          .flatMap((clash) => commandsFor(document, clash))
          .map((command) => Object.assign(new vscode.CodeAction(command.title, vscode.CodeActionKind.QuickFix), { command })),
    }),
  ];
}
