// Palette commands for the undo history. The server has the names `redline.undo` and `redline.redo`.

import * as vscode from "vscode";

import { showError } from "./messages";

export function registerUndo(): vscode.Disposable[] {
  return ["undo", "redo"].map((direction) =>
    vscode.commands.registerCommand(`redline.${direction}LastChange`, async () => {
      try {
        await vscode.commands.executeCommand(`redline.${direction}`);
      } catch (error) {
        // Thrown on, it would be a modal dialog.
        if (error instanceof Error) showError(error.message);
      }
    }),
  );
}
