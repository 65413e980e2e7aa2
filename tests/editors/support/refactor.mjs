// A small project, and the refactors that each editor's replace panel is tested with.

import assert from "node:assert/strict";

import { until } from "./project.mjs";

export const FILES = {
  "app.txt": "userName = getUserName()\nassertEqual(userName, 'é😀')\n",
  "db.txt": "user_name TEXT\r\nUSER_NAME = 1\r\nassertEqual(rows, 2)",
  "web.txt": ".user-name {}\nlegacy userName\nshow(userName, userName)\n",
};

/** A regex with captures, and what it makes of `FILES`. */
export const CAPTURES = { search: String.raw`assertEqual\((\w+), (.+)\)`, replace: "assert $1 == $2" };
export const AFTER_CAPTURES = {
  ...FILES,
  "app.txt": "userName = getUserName()\nassert userName == 'é😀'\n",
  "db.txt": "user_name TEXT\r\nUSER_NAME = 1\r\nassert rows == 2",
};

/** `userName` to `accountId` in every case style, without the legacy line and the last match, and with one line mended. */
export const AFTER_RENAME = {
  "app.txt": "accountId = getAccountId()\nassertEqual(accountId, 'é😀')\n",
  "db.txt": "account_id TEXT UNIQUE\r\nACCOUNT_ID = 1\r\nassertEqual(rows, 2)",
  "web.txt": ".account-id {}\nlegacy userName\nshow(accountId, userName)\n",
};

export async function hasFiles(project, files) {
  for (const [name, text] of Object.entries(files)) await project.holds(name, text);
}

export async function leavesNothing(project) {
  await until(() => `only the project's files in ${project.list()}`, () => project.list().length === Object.keys(FILES).length);
  assert.deepEqual(project.list(), Object.keys(FILES));
}
