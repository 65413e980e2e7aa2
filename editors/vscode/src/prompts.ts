// Palette commands that ask for a tool's parameters. The server has the names `redline.TOOL`.

import path from "node:path";

import * as vscode from "vscode";

import { showError } from "./messages";

class Cancelled extends Error {}

async function answered<T>(prompt: Thenable<T | undefined>): Promise<T> {
  const answer = await prompt;
  if (answer === undefined) throw new Cancelled();
  return answer;
}

function ask(prompt: string, value = ""): Promise<string> {
  return answered(vscode.window.showInputBox({ title: "Redline", prompt, value, ignoreFocusOut: true }));
}

function fileEditor(): vscode.TextEditor {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") throw new Error("Open a file that is on disk first.");
  return editor;
}

async function pickFolder(): Promise<vscode.Uri> {
  const [first, second] = vscode.workspace.workspaceFolders ?? [];
  if (!first) throw new Error("Open a folder first.");
  return (second ? await answered(vscode.window.showWorkspaceFolderPick()) : first).uri;
}

async function replace() {
  const { document, selection } = fileEditor();
  // An input box holds one line, so a selection of several is taken as it is.
  const old_string = selection.isSingleLine
    ? await ask("Exact text to replace", document.getText(selection))
    : document.getText(selection);
  return { file_path: document.uri.fsPath, old_string, new_string: await ask("Replace with") };
}

async function write() {
  const editor = vscode.window.activeTextEditor;
  const hasSelection = editor !== undefined && !editor.selection.isEmpty;
  const content = hasSelection ? editor.document.getText(editor.selection) : await vscode.env.clipboard.readText();
  const folder = (await pickFolder()).fsPath;
  const name = await ask(
    `File in ${path.basename(folder)}/ to write the ${hasSelection ? "selection" : "clipboard"} to`,
  );
  return { path: path.resolve(folder, name), content, line_count: content.replace(/\n$/, "").split("\n").length };
}

export function registerPrompts(): vscode.Disposable[] {
  const register = (command: string, tool: string, parameters: () => Promise<object>) =>
    vscode.commands.registerCommand(`redline.${command}`, async () => {
      try {
        await vscode.commands.executeCommand(`redline.${tool}`, await parameters(), "prompts");
      } catch (error) {
        // Thrown on, it would be a modal dialog.
        if (error instanceof Error && !(error instanceof Cancelled)) showError(error.message);
      }
    });
  return [register("promptReplace", "replace", replace), register("promptWrite", "write_to_file", write)];
}
