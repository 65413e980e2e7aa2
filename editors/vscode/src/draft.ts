// One file of a proposal, as the person has it.

import { randomUUID } from "node:crypto";

import { Uri } from "vscode";

import type { OfferedFile } from "./protocol";

export const SCHEME = "redline";

/** VS Code would turn these into line breaks, drop them, or take the text for binary. Each is shown as a symbol. */
const SYMBOLS = { "\r": 0x240d, "\0": 0x2400, "\u2028": 0x2424, "\u2029": 0x204b, "\ufeff": 0x2422 };

export function isOldSide(uri: Uri): boolean {
  return uri.authority.startsWith("old-");
}

export class Draft {
  readonly oldUri: Uri;
  readonly newUri: Uri;
  /** As shown, like `newText`. */
  readonly oldText: string;
  newText: string;
  isDropped: boolean;
  /** Whether the person has changed this file's text, here or in the draft that this one replaced. */
  isAdjusted: boolean;
  /** `line` counts from 0. */
  comments: { line: number; text: string }[];
  /** The text that the server was last given. */
  private sentText: string | undefined;
  private readonly standIns = new Map<string, string>();

  constructor(
    readonly file: OfferedFile,
    replaced?: Draft,
  ) {
    const name = file.path.split(/[\\/]/).join("/");
    // The authority keeps the sides apart, and leaves the path for VS Code to show and to tell the language by.
    // It is random, so that a tab from before a reload never stands for another proposal.
    const key = randomUUID().slice(0, 8);
    this.newUri = Uri.from({ scheme: SCHEME, authority: `new-${key}`, path: `/${name.replace(/^\/+/, "")}` });
    this.oldUri = this.newUri.with({ authority: `old-${key}` });

    const holds = (character: string) => file.oldText.includes(character) || file.newText.includes(character);
    for (const [character, symbol] of Object.entries(SYMBOLS).filter(([character]) => holds(character))) {
      let code = symbol;
      while (holds(String.fromCodePoint(code)) || [...this.standIns.values()].includes(String.fromCodePoint(code)))
        code++;
      this.standIns.set(character, String.fromCodePoint(code));
    }
    const shown = (text: string) =>
      [...this.standIns].reduce((text, [real, standIn]) => text.replaceAll(real, standIn), text);
    this.isDropped = replaced?.isDropped ?? file.isDropped;
    this.isAdjusted = replaced?.isAdjusted ?? false;
    this.oldText = shown(file.oldText);
    this.newText = shown(file.newText);
    this.comments = replaced?.commentsIn(this.newText) ?? [];
  }

  /** Whether `file` has nothing that this draft lacks. The target may have changed, or another proposal joined. */
  standsFor(file: OfferedFile): boolean {
    const { oldText, newText, isDeleted, movedTo } = this.file;
    const hasSameStart = file.oldText === oldText && file.isDeleted === isDeleted && file.movedTo === movedTo;
    return hasSameStart && [newText, this.sentText].includes(file.newText);
  }

  /** The file's name, with what becomes of it. */
  get label(): string {
    const { path, isDeleted, movedTo } = this.file;
    if (movedTo !== undefined) return `Move ${path} to ${movedTo}`;
    return isDeleted ? `Delete ${path}` : path;
  }

  /** The text to accept. */
  finalText(): string | null {
    return this.isDropped ? null : this.textToSend();
  }

  /** The text for the server to keep. Dropping a file does not discard what was typed in it. */
  keptText(): string | null {
    return this.isAdjusted ? this.textToSend() : this.finalText();
  }

  private textToSend(): string {
    this.sentText = [...this.standIns].reduce((text, [real, standIn]) => text.replaceAll(standIn, real), this.newText);
    return this.sentText;
  }

  /** Each comment goes to the nearest line of `text` that reads as its own did. */
  private commentsIn(text: string): Draft["comments"] {
    if (this.comments.length === 0) return [];
    const [before, after] = [this.newText.split("\n"), text.split("\n")];
    return this.comments.map(({ line, text }) => {
      const alike = [...after.keys()].filter((at) => after[at] === before[line]);
      const [nearest] = alike.sort((a, b) => Math.abs(a - line) - Math.abs(b - line));
      return { line: nearest ?? Math.min(line, after.length - 1), text };
    });
  }
}
