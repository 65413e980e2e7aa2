// The real coding agents, each driven by a scripted model:
//
//   const agent = new Claude(new Project(t, { "a.txt": "one\n" }));
//   agent.setup();
//   const run = await agent.run([read("a.txt"), edit("a.txt", "one", "two")]);
//   assert.match(run.results[1], /updated/);

import { Claude } from "./claude.mjs";
import { Codex } from "./codex.mjs";
import { Gemini } from "./gemini.mjs";
import { Opencode } from "./opencode.mjs";

export * from "./steps.mjs";
export { Claude, Codex, Gemini, Opencode };
export const AGENTS = [Claude, Codex, Gemini, Opencode];
