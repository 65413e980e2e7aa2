// Opens the replace panel, which is a file that the server writes and reads.

import * as vscode from "vscode";

import { runOnServer } from "./messages";
import { textTabs, uriOf, uriOnScreen } from "./tabs";

/** The argument of the server's `redline.panel`. */
interface Argument {
  path?: string;
  line?: number;
  column?: number;
  selection?: string;
  onlyPath?: boolean;
  lines?: [number, number];
  action?: "accept" | "close";
}

function runPanel(argument: Argument): Promise<void> {
  return runOnServer("panel", argument);
}

function atCursor(): Argument {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return {};
  const { document, selection } = editor;
  const before = document.lineAt(selection.start).text.slice(0, selection.start.character);
  return {
    path: document.uri.scheme === "file" ? document.uri.toString() : undefined,
    line: selection.start.line + 1,
    column: Array.from(before).length + 1,
    selection: document.getText(selection),
  };
}

/** A selection of several lines is where to search, and any other is what to search for. */
function inFile(): Argument {
  const [here, selection] = [{ ...atCursor(), onlyPath: true }, vscode.window.activeTextEditor?.selection];
  if (!selection || selection.isSingleLine) return here;
  const { start, end } = selection;
  return { path: here.path, onlyPath: true, lines: [start.line + 1, end.line + Math.sign(end.character)] };
}

/** VS Code keeps a document open for minutes after its last tab, and a new list would bring that tab back. */
function endClosed({ closed }: vscode.TabChangeEvent): void {
  for (const uri of closed.map(uriOf)) {
    const path = uri?.toString();
    if (path?.endsWith(".panel.diff") && !textTabs().some((other) => other.uri.toString() === path))
      void runPanel({ path, action: "close" });
  }
}

export function registerPanel(): vscode.Disposable[] {
  const register = (name: string, argument: (clicked: unknown) => Argument) =>
    vscode.commands.registerCommand(`redline.${name}`, (clicked: unknown) => runPanel(argument(clicked)));
  return [
    vscode.window.tabGroups.onDidChangeTabs(endClosed),
    register("openPanel", atCursor),
    register("promptSearchInFile", inFile),
    register("promptSearchInFolder", (clicked) =>
      clicked instanceof vscode.Uri ? { path: clicked.toString(), onlyPath: true } : atCursor(),
    ),
    register("acceptPanel", (clicked) => ({ path: uriOnScreen(clicked)?.toString(), action: "accept" })),
    register("closePanel", (clicked) => ({ path: uriOnScreen(clicked)?.toString(), action: "close" })),
  ];
}
