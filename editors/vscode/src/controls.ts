// The list of a review's files with its notes, and the buttons in each tab's title bar.

import path from "node:path";

import * as vscode from "vscode";

import type { ReviewFile } from "./documents";
import type { Draft } from "./draft";
import type { ProposalFiles } from "./proposalFiles";
import type { Review } from "./review";
import { type Reviews, sayEnded } from "./reviews";
import { setContext, textTabs, uriOnScreen } from "./tabs";
import type { WaitingList } from "./waiting";

const SHOW_FILE = "redline.showFile";

function stateOf({ review, draft: { isDropped, file, newText } }: ReviewFile): string | undefined {
  if (isDropped) return review.offer.isUnreviewed ? "to revert" : "dropped";
  if (file.clashLine) return "conflict";
  if (file.isDeleted) return newText === "" ? "deleted" : "kept, with your text";
  if (file.movedTo !== undefined) return `moved to ${file.movedTo}`;
  return file.isNew ? "new" : undefined;
}

function row(file: ReviewFile): vscode.TreeItem {
  const { Checked, Unchecked } = vscode.TreeItemCheckboxState;
  return Object.assign(new vscode.TreeItem(file.draft.file.path), {
    id: file.draft.newUri.toString(),
    description: stateOf(file),
    checkboxState: file.draft.isDropped ? Unchecked : Checked,
    command: { title: "Show", command: SHOW_FILE, arguments: [file] },
  });
}

/** Lists the files of the review on the screen, or else of the one that was there last. */
function registerList(reviews: Reviews): vscode.Disposable[] {
  let listed: Review | undefined;
  const changed = new vscode.EventEmitter<void>();
  const rows = (review: Review) => review.drafts.map((draft) => ({ review, draft }));
  const list = vscode.window.createTreeView<ReviewFile>("redline.files", {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getChildren: (parent) => (parent || !listed ? [] : rows(listed)),
      getParent: () => undefined,
      getTreeItem: row,
    },
  });
  let revealed: Draft | undefined;
  const update = async () => {
    const inFront = reviews.onScreen();
    const review = inFront?.review ?? listed;
    const notes = [...(review?.offer.notes ?? []), ...(review?.note ? [`Your note: ${review.note}`] : [])];
    const hasList = review?.isOpen === true && (review.drafts.length > 1 || notes.length > 0);
    listed = hasList ? review : undefined;
    list.description = listed?.headline;
    list.message = listed && notes.join(" ");
    changed.fire();
    await setContext("listed", hasList);
    if (!listed) revealed = undefined;
    if (!inFront || inFront.draft === revealed || !listed?.drafts.includes(inFront.draft)) return;
    revealed = inFront.draft;
    await list.reveal(inFront, { focus: false });
  };
  return [
    list,
    reviews.onDidChange(update),
    list.onDidChangeCheckboxState(({ items }) => {
      for (const [file, state] of items) reviews.setDropped(file, state === vscode.TreeItemCheckboxState.Unchecked);
    }),
    vscode.commands.registerCommand(SHOW_FILE, ({ review, draft }: ReviewFile) => reviews.show(review, draft)),
  ];
}

/** The `when` clauses in package.json look each editor up in these lists, so that its buttons are its own. */
async function updateButtons(waiting: WaitingList, reviews: Reviews, files: ProposalFiles): Promise<void> {
  const opening = reviews.opening ? [reviews.opening] : [];
  const tabs = [...reviews.tabs(), ...opening].filter(({ review }) => waiting.has(review.id));
  const withSeveral = tabs.filter(({ review }) => review.drafts.length > 1);
  const uris = (tabs: ReviewFile[]) => tabs.map(({ draft }) => draft.newUri.toString());
  // A remote window has another URI for a real file than we do, so those go by name.
  const names = (isWaiting: boolean) =>
    textTabs().flatMap(({ uri }) => {
      const id = files.idAt(uri);
      return id !== undefined && waiting.has(id) === isWaiting ? [path.basename(uri.fsPath)] : [];
    });
  await Promise.all([
    // VS Code's own `resourceScheme` is known only while the focus is in the editor.
    setContext("isOnScreen", reviews.onScreen() !== undefined),
    setContext("waiting", uris(tabs)),
    setContext("landed", uris(tabs.filter(({ review }) => review.offer.isUnreviewed))),
    setContext("severalFiles", uris(withSeveral)),
    setContext("dropped", uris(withSeveral.filter(({ draft }) => draft.isDropped))),
    setContext("waitingFiles", names(true)),
    setContext("endedFiles", names(false)),
  ]);
}

export function registerControls(waiting: WaitingList, reviews: Reviews, files: ProposalFiles): vscode.Disposable[] {
  const update = () => {
    waiting.noteOnScreen(reviews.onScreen()?.review.id ?? files.idAt(uriOnScreen()));
    return updateButtons(waiting, reviews, files);
  };
  const command = (name: string, run: (file: ReviewFile) => unknown) =>
    vscode.commands.registerCommand(`redline.${name}`, (clicked: unknown) => {
      const file = reviews.onScreen(clicked);
      return file && run(file);
    });
  const drop = (isDropped: boolean) => (file: ReviewFile) => {
    if (file.review.hasEnded) sayEnded();
    else reviews.setDropped(file, isDropped);
  };
  return [
    ...registerList(reviews),
    waiting.onDidChange(update),
    reviews.onDidChange(update),
    command("dropFile", drop(true)),
    command("revertFile", drop(true)),
    command("keepFile", drop(false)),
    command("nextFile", ({ review, draft }) => {
      const index = review.drafts.indexOf(review.draftFor(draft));
      return reviews.show(review, review.drafts[(index + 1) % review.drafts.length]);
    }),
  ];
}
