// Takes the tabs of a moved file along to its new name.

import * as vscode from "vscode";

import { textTabs } from "./tabs";

/** A tab that has been typed in stays as it is. */
export async function followMove({ uri, newUri }: { uri: string; newUri: string }): Promise<void> {
  const { fsPath } = vscode.Uri.parse(uri);
  const cleanTabs = () =>
    textTabs()
      .filter((found) => found.uri.scheme === "file" && found.uri.fsPath === fsPath && !found.tab.isDirty)
      .map(({ tab }) => tab);
  for (const { group, isActive } of cleanTabs()) {
    const options = { viewColumn: group.viewColumn, preview: false, preserveFocus: !(isActive && group.isActive) };
    await vscode.commands.executeCommand("vscode.open", vscode.Uri.parse(newUri), { ...options, background: !isActive });
  }
  await vscode.window.tabGroups.close(cleanTabs(), true);
}
