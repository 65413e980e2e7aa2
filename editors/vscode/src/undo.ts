// Palette commands for the undo history. The server has the names `redline.undo` and `redline.redo`.

import * as vscode from "vscode";

import { runOnServer } from "./messages";

export function registerUndo(): vscode.Disposable[] {
  return ["undo", "redo"].map((direction) =>
    vscode.commands.registerCommand(`redline.${direction}LastChange`, () => runOnServer(direction)),
  );
}
