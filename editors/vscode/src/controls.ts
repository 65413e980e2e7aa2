// The list of a review's files with its notes, and the buttons that drop a file or go to the next.

import * as vscode from "vscode";

import type { Draft } from "./draft";
import { headline, type Reviews } from "./review";

const SHOW_FILE = "redline.showFile";

function row(draft: Draft): vscode.TreeItem {
  const { Checked, Unchecked } = vscode.TreeItemCheckboxState;
  return Object.assign(new vscode.TreeItem(draft.file.path), {
    description: draft.isDropped ? "dropped" : draft.file.isNew && "new",
    checkboxState: draft.isDropped ? Unchecked : Checked,
    command: { title: "Show", command: SHOW_FILE, arguments: [draft] },
  });
}

export function registerControls(reviews: Reviews): vscode.Disposable[] {
  const list = vscode.window.createTreeView<Draft>("redline.files", {
    treeDataProvider: {
      onDidChangeTreeData: reviews.onDidChange,
      getChildren: (parent) => (parent ? [] : reviews.shown?.drafts),
      getParent: () => undefined,
      getTreeItem: row,
    },
  });
  const update = async () => {
    const { shown } = reviews;
    const hasSeveral = (shown?.drafts.length ?? 0) > 1;
    const isListed = shown !== undefined && (hasSeveral || shown.offer.notes.length > 0);
    list.message = shown && [`${headline(shown.offer)}.`, ...shown.offer.notes].join(" ");
    const context = { severalFiles: hasSeveral, listed: isListed, dropped: shown?.current.isDropped };
    await Promise.all(
      Object.entries(context).map(async ([key, value]) =>
        vscode.commands.executeCommand("setContext", `redline.${key}`, value),
      ),
    );
    if (isListed && shown === reviews.shown) await list.reveal(shown.current, { focus: false });
  };
  const dropCurrent = (isDropped: boolean) => () => {
    if (reviews.shown) reviews.setDropped(reviews.shown.current, isDropped);
  };
  return [
    list,
    reviews.onDidChange(update),
    list.onDidChangeCheckboxState(({ items }) => {
      for (const [draft, state] of items) reviews.setDropped(draft, state === vscode.TreeItemCheckboxState.Unchecked);
    }),
    vscode.commands.registerCommand(SHOW_FILE, (draft: Draft) => reviews.show(() => draft)),
    vscode.commands.registerCommand("redline.nextFile", () =>
      reviews.show(({ drafts, current }) => drafts[(drafts.indexOf(current) + 1) % drafts.length]),
    ),
    vscode.commands.registerCommand("redline.dropFile", dropCurrent(true)),
    vscode.commands.registerCommand("redline.keepFile", dropCurrent(false)),
  ];
}
