// The server's own messages. docs/protocol.md describes them.

import { NotificationType, RequestType } from "vscode-languageclient/node";

export const CAPABILITIES = ["redlineReview", "redlineAnnounce", "redlinePing", "redlineErrors", "redlineChanges"];

export interface OfferedFile {
  uri: string;
  path: string;
  isNew: boolean;
  /** It is deleted, unless the person leaves text in it. */
  isDeleted?: boolean;
  movedTo?: string;
  isDropped: boolean;
  oldText: string;
  newText: string;
  /** The line of `newText`, from 1, that has the first conflict marker. */
  clashLine?: number | null;
}

export interface Waiting {
  id: string;
  title: string;
}

export interface Offer extends Waiting {
  added: number;
  removed: number;
  notes: string[];
  files: OfferedFile[];
  /** It follows a verdict, and nobody has asked for it. */
  isUnasked?: boolean;
  /** It shows changes that have landed, to keep or revert. */
  isUnreviewed?: boolean;
}

/** Each file's text, in the offer's order, or `null` for one that is dropped. */
export type Texts = (string | null)[];

export interface Decision {
  verdict: "accept" | "reject";
  reason?: string;
  /** What becomes of the agent's other proposals. */
  rest?: "reject" | "afterwards";
}

/** What the person has said, for the agent. */
export interface Remarks {
  reason?: string;
  /** `file` indexes the offer's files, and `line` counts from 1. */
  comments?: { file: number; line: number; text: string }[];
}

export interface Answer extends Remarks, Pick<Decision, "rest"> {
  verdict: Decision["verdict"] | "later";
  texts?: Texts;
}

/** `count` new lines from `line`, which counts from 0, in place of `removed`. */
export interface Change {
  line: number;
  count: number;
  removed: string[];
  note: string | null;
}

export interface ChangesParams {
  uri: string;
  changes: Change[];
}

export type Mode = "before" | "after" | "off";

export interface UnreviewedParams {
  mode: Mode;
  changes: number;
  files: number;
}

export interface DraftParams extends Remarks {
  id: string;
  texts: Texts;
}

export interface ErrorsParams {
  uri: string;
  errors: { line: number; message: string; text: string }[];
}

export const checkRequest = new RequestType<{ uris: string[] }, { isChecked: boolean }, void>("redline/check");
export const errorsNotification = new NotificationType<ErrorsParams>("redline/errors");
export const reviewRequest = new RequestType<Offer, Answer, void>("redline/review");
export const statusNotification = new NotificationType<{ waiting: Waiting[] }>("redline/status");
export const changesNotification = new NotificationType<ChangesParams>("redline/changes");
export const unreviewedNotification = new NotificationType<UnreviewedParams>("redline/unreviewed");
export const commentRequest = new RequestType<{ line?: number | null }, { text: string } | null, void>("redline/comment");
export const movedNotification = new NotificationType<{ uri: string; newUri: string }>("redline/moved");
export const saveNotification = new NotificationType<{ uris: string[] }>("redline/save");
export const draftNotification = new NotificationType<DraftParams>("redline/draft");
export const activeNotification = new NotificationType<object>("redline/active");
/** Named by a string, which lets it come with or without parameters. */
export const pingRequest = "redline/ping";
