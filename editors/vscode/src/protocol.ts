// The server's own messages. docs/protocol.md describes them.

import { NotificationType, RequestType } from "vscode-languageclient/node";

export const CAPABILITIES = ["redlineReview", "redlineAnnounce", "redlinePing", "redlineErrors"];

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
}

/** Each file's text, in the offer's order, or `null` for one that is dropped. */
export type Texts = (string | null)[];

export interface Answer {
  verdict: "accept" | "reject" | "later";
  reason?: string;
  texts?: Texts;
}

export interface DraftParams {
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
export const movedNotification = new NotificationType<{ uri: string; newUri: string }>("redline/moved");
export const saveNotification = new NotificationType<{ uris: string[] }>("redline/save");
export const draftNotification = new NotificationType<DraftParams>("redline/draft");
export const activeNotification = new NotificationType<object>("redline/active");
/** Named by a string, which lets it come with or without parameters. */
export const pingRequest = "redline/ping";
