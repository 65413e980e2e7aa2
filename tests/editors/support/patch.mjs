// One patch that edits, deletes and moves, for each editor's test.

import fs from "node:fs";

export const FILES = { "old.txt": "first\nsecond\n", "edited.txt": "one\n", "gone.txt": "goodbye\n" };

export const EDIT = "*** Update File: edited.txt\n@@\n-one\n+uno\n";
export const DELETE = "*** Delete File: gone.txt\n";
export const MOVE = "*** Update File: old.txt\n*** Move to: lib/new.txt\n@@\n first\n-second\n+proposed\n";

export const patchOf = (...parts) => `*** Begin Patch\n${parts.join("")}*** End Patch\n`;

/** The text of each of the project's own files. */
export function texts(project) {
  const names = project.list().filter((name) => !name.startsWith(".") && fs.statSync(project.path(name)).isFile());
  return Object.fromEntries(names.map((name) => [name, project.read(name)]));
}
