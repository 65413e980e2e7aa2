// The server's own messages. docs/protocol.md describes them.

import { NotificationType, RequestType } from "vscode-languageclient/node";

export interface OfferedFile {
  uri: string;
  path: string;
  isNew: boolean;
  isDropped: boolean;
  oldText: string;
  newText: string;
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

export interface Answer {
  verdict: "accept" | "reject" | "later";
  reason?: string;
  texts?: (string | null)[];
}

export const reviewRequest = new RequestType<Offer, Answer, void>("redline/review");
export const statusNotification = new NotificationType<{ waiting: Waiting[] }>("redline/status");
export const saveNotification = new NotificationType<{ uris: string[] }>("redline/save");
