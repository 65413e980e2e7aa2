// Palette commands that ask for a tool's parameters. The server has the names `redline.TOOL`.

import path from "node:path";

import * as vscode from "vscode";

import { showError } from "./messages";

// The server's messages name these labels too, in src/present/vocabulary.rs.
const OPTIONS = [
  { label: "Regular expression", parameter: "use_regex" },
  { label: "Ignore case", parameter: "ignore_case" },
  { label: "Whole word", parameter: "whole_word" },
  { label: "Preserve case", parameter: "preserve_case" },
  { label: "Case styles", parameter: "case_styles" },
];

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

function selected(editor: vscode.TextEditor | undefined): string {
  return editor?.selection.isSingleLine ? editor.document.getText(editor.selection) : "";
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

async function askSearch(where: string) {
  const search = await ask(`Search ${where} for`, selected(vscode.window.activeTextEditor));
  const replace = await ask("Replace with");
  const placeHolder = "Tick any options, then press Enter";
  const options = await answered(
    vscode.window.showQuickPick(OPTIONS, { title: "Redline", placeHolder, canPickMany: true, ignoreFocusOut: true }),
  );
  return { search, replace, multiline: true, ...Object.fromEntries(options.map(({ parameter }) => [parameter, true])) };
}

async function searchInFile() {
  const { document, selection } = fileEditor();
  if (selection.isSingleLine) return { path: document.uri.fsPath, ...(await askSearch("this file")) };
  const [start_line, end_line] = [selection.start.line + 1, selection.end.line + Math.sign(selection.end.character)];
  return {
    path: document.uri.fsPath,
    start_line,
    end_line,
    ...(await askSearch(`lines ${start_line} to ${end_line}`)),
  };
}

async function searchInFolder(clicked: unknown) {
  const folder = (clicked instanceof vscode.Uri ? clicked : await pickFolder()).fsPath;
  const search = await askSearch(`${path.basename(folder)}/`);
  const glob = await ask("Files to include, such as *.ts. Leave empty for all");
  return { path: folder, ...search, ...(glob && { glob }) };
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
  const register = (command: string, tool: string, parameters: (clicked: unknown) => Promise<object>) =>
    vscode.commands.registerCommand(`redline.${command}`, async (clicked: unknown) => {
      try {
        await vscode.commands.executeCommand(`redline.${tool}`, await parameters(clicked), "prompts");
      } catch (error) {
        // Thrown on, it would be a modal dialog.
        if (error instanceof Error && !(error instanceof Cancelled)) showError(error.message);
      }
    });
  return [
    register("promptReplace", "replace", replace),
    register("promptSearchInFile", "search_and_replace", searchInFile),
    register("promptSearchInFolder", "search_and_replace", searchInFolder),
    register("promptWrite", "write_to_file", write),
  ];
}
