// Buttons above each place where the person's typing clashes with a proposal. They are code actions too.

import * as vscode from "vscode";

import type { Documents } from "./documents";
import { isOldSide, SCHEME } from "./draft";

const RESOLVE = "redline.resolveClash";
const CLASH = /^<{7} now\n((?:(?!<{7} now\n).*\n)*?)>{7} proposed$\n?/gm;
/** The current lines stand above it, and the proposed ones below. */
const DIVIDER = /^={7}\n/gm;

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

/** In a file that had no clash when it was offered, markers are text like any other. */
function clashesIn(document: vscode.TextDocument, documents: Documents): Clash[] {
  const draft = documents.fileAt(document.uri)?.draft;
  if (!draft?.file.clashLine || isOldSide(document.uri)) return [];
  return [...document.getText().matchAll(CLASH)].flatMap(({ 0: whole, 1: body = "", index }) => {
    const range = new vscode.Range(document.positionAt(index), document.positionAt(index + whole.length));
    const readings = [...body.matchAll(DIVIDER)].map(({ 0: divider, index }) => ({
      range,
      current: body.slice(0, index),
      proposed: body.slice(index + divider.length),
    }));
    // A heading's underline can look like the divider, but only the true current lines are in the old text.
    return readings.filter(({ current }) => `${draft.oldText}\n`.includes(current)).at(-1) ?? readings[0] ?? [];
  });
}

function commandsFor(document: vscode.TextDocument, { range }: Clash): vscode.Command[] {
  return Object.keys(CHOICES).map((title) => ({
    title,
    command: RESOLVE,
    arguments: [document, range.start.line, title],
  }));
}

/** A button can be older than the text, so the clash is looked up again. */
async function resolve(
  documents: Documents,
  document: vscode.TextDocument,
  line: number,
  choice: string,
): Promise<void> {
  const clash = clashesIn(document, documents).find(({ range }) => range.start.line === line);
  const text = clash && CHOICES[choice]?.(clash);
  if (!clash || text === undefined) return;
  const endsFile = clash.range.end.character > 0;
  const edit = new vscode.WorkspaceEdit();
  edit.replace(document.uri, clash.range, endsFile ? text.replace(/\n$/, "") : text);
  await vscode.workspace.applyEdit(edit);

  const next = clashesIn(document, documents)[0]?.range;
  const editor = vscode.window.visibleTextEditors.find((editor) => editor.document === document);
  if (!next || !editor) return;
  editor.selection = new vscode.Selection(next.start, next.start);
  editor.revealRange(next, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

export function registerClashes(documents: Documents): vscode.Disposable[] {
  const selector = { scheme: SCHEME };
  return [
    vscode.commands.registerCommand(RESOLVE, resolve.bind(undefined, documents)),
    vscode.languages.registerCodeLensProvider(selector, {
      provideCodeLenses: (document) =>
        clashesIn(document, documents).flatMap((clash) =>
          commandsFor(document, clash).map((command) => new vscode.CodeLens(clash.range, command)),
        ),
    }),
    vscode.languages.registerCodeActionsProvider(selector, {
      provideCodeActions: (document, { start }) =>
        clashesIn(document, documents)
          .filter(({ range }) => range.contains(start))
          .flatMap((clash) => commandsFor(document, clash))
          .map((command) =>
            Object.assign(new vscode.CodeAction(command.title, vscode.CodeActionKind.QuickFix), { command }),
          ),
    }),
  ];
}
