// One file of a proposal, as the person has it.

import { Uri } from "vscode";

import type { OfferedFile } from "./protocol";

export const SCHEME = "redline";

/** VS Code would turn these into line breaks, drop them, or take the text for binary. Each is shown as a symbol. */
const SYMBOLS = { "\r": 0x240d, "\0": 0x2400, "\u2028": 0x2424, "\u2029": 0x204b, "\ufeff": 0x2422 };

let count = 0;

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
  private readonly standIns = new Map<string, string>();

  constructor(readonly file: OfferedFile) {
    const name = file.path.split(/[\\/]/).join("/");
    // The authority keeps the sides apart, and leaves the path for VS Code to show and to tell the language by.
    this.newUri = Uri.from({ scheme: SCHEME, authority: `new-${++count}`, path: `/${name.replace(/^\/+/, "")}` });
    this.oldUri = this.newUri.with({ authority: `old-${count}` });

    const holds = (character: string) => file.oldText.includes(character) || file.newText.includes(character);
    for (const [character, symbol] of Object.entries(SYMBOLS).filter(([character]) => holds(character))) {
      let code = symbol;
      while (holds(String.fromCodePoint(code)) || [...this.standIns.values()].includes(String.fromCodePoint(code)))
        code++;
      this.standIns.set(character, String.fromCodePoint(code));
    }
    const shown = (text: string) =>
      [...this.standIns].reduce((text, [real, standIn]) => text.replaceAll(real, standIn), text);
    this.isDropped = file.isDropped;
    this.oldText = shown(file.oldText);
    this.newText = shown(file.newText);
  }

  /** What the server gets. */
  finalText(): string | null {
    if (this.isDropped) return null;
    return [...this.standIns].reduce((text, [real, standIn]) => text.replaceAll(standIn, real), this.newText);
  }
}
