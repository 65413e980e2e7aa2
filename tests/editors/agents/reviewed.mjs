// A real agent with its hooks, and a person who reviews in Neovim.

import { inTerminal, pluginProject } from "../neovim/editor.mjs";
import { IN_REVIEW, insert, openReview } from "../neovim/plugin.mjs";

/** Neovim opens the first of `files`. `init` is its Lua, and `settings` are the agent's. */
export async function startReviewed(t, Agent, files, { init, settings } = {}) {
  const project = pluginProject(t, files, init);
  const agent = new Agent(project, { settings });
  agent.setup();
  const nvim = await inTerminal(project, Object.keys(files)[0]);
  const decide = async (keys) => {
    await keys();
    await nvim.hides(IN_REVIEW);
  };
  const person = {
    /** `adjust` is typed in the proposed text first: a command of Vim's, such as `:%s/a/b/`. */
    async accepts(adjust) {
      await openReview(nvim);
      if (adjust) await nvim.enter(adjust);
      await decide(() => nvim.type("\\a"));
    },
    async rejects(reason) {
      await openReview(nvim);
      await decide(() => nvim.enter(`:Redline reject ${reason}`));
    },
    types: (keys) => insert(nvim, keys),
  };
  return { project, agent, nvim, person };
}
