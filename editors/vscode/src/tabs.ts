// The window's tabs, and which of them the person is working in.

import * as vscode from "vscode";

export interface TextTab {
  tab: vscode.Tab;
  /** The document that the tab shows. For a diff, it is the right side. */
  uri: vscode.Uri;
}

export function uriOf(tab: vscode.Tab | undefined): vscode.Uri | undefined {
  const input = tab?.input;
  if (input instanceof vscode.TabInputTextDiff) return input.modified;
  return input instanceof vscode.TabInputText ? input.uri : undefined;
}

export function textTabs(): TextTab[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .flatMap((tab) => {
      const uri = uriOf(tab);
      return uri ? [{ tab, uri }] : [];
    });
}

/** What a command is about. A button in a title bar passes its own editor's document; a key or the palette does not. */
export function uriOnScreen(clicked?: unknown): vscode.Uri | undefined {
  return clicked instanceof vscode.Uri ? clicked : uriOf(vscode.window.tabGroups.activeTabGroup.activeTab);
}

/** Closes the tabs that `shouldClose` picks. Each is saved first, as only a saved tab closes without a question. */
export async function closeTabs(shouldClose: (uri: vscode.Uri) => boolean): Promise<void> {
  const unsaved = vscode.workspace.textDocuments.filter(({ uri, isDirty }) => isDirty && shouldClose(uri));
  await Promise.all(unsaved.map(async (document) => document.save()));
  const tabs = textTabs().filter(({ uri }) => shouldClose(uri));
  if (tabs.length > 0) await vscode.window.tabGroups.close(tabs.map(({ tab }) => tab));
}

/** Reports each document in which the person types, clicks or moves the cursor. A reload is none of these. */
export function onDidWorkIn(listener: (uri: vscode.Uri) => void): vscode.Disposable {
  const { Keyboard, Mouse } = vscode.TextEditorSelectionChangeKind;
  return vscode.window.onDidChangeTextEditorSelection(({ textEditor, kind }) => {
    if (kind === Keyboard || kind === Mouse) listener(textEditor.document.uri);
  });
}

export function setContext(name: string, value: unknown): Thenable<unknown> {
  return vscode.commands.executeCommand("setContext", `redline.${name}`, value);
}
