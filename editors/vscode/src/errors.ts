// Tells the server the errors that other extensions find, so that an agent hears of new ones.

import path from "node:path";

import * as vscode from "vscode";

import type { ErrorsParams } from "./protocol";

/** No language server checks these. */
const PROSE = ["plaintext", "markdown", "log", "diff"];

/** The errors of each file among `uris`. The default is every file that has any diagnostic. */
export function errorsOf(
  uris: readonly vscode.Uri[] = vscode.languages.getDiagnostics().map(([uri]) => uri),
): ErrorsParams[] {
  const open = new Map(vscode.workspace.textDocuments.map((document) => [document.uri.toString(), document]));
  const errorsIn = (uri: vscode.Uri): ErrorsParams => {
    const document = open.get(uri.toString());
    const errors = vscode.languages
      .getDiagnostics(uri)
      .filter(({ severity, source }) => severity === vscode.DiagnosticSeverity.Error && source !== "redline")
      .map(({ range: { start }, message }) => ({
        line: start.line,
        message,
        text: document?.getText(new vscode.Range(start.line, 0, start.line, 200)) ?? "",
      }));
    return { uri: uri.toString(), errors };
  };
  return uris.filter(({ scheme }) => scheme === "file").map(errorsIn);
}

/** Whether errors may be found in one of `uris`. VS Code does not say, so an open file of the same kind counts. */
export function mayBeChecked(uris: string[]): boolean {
  const extensions = new Set(uris.map((uri) => path.extname(vscode.Uri.parse(uri).path)));
  return vscode.workspace.textDocuments.some(
    ({ uri, languageId }) =>
      uri.scheme === "file" && !PROSE.includes(languageId) && extensions.has(path.extname(uri.path)),
  );
}
