// What a person does in the extension's diff editor.

const side = (name) => `.editor.${name} .lines-content > .view-lines > .view-line`;

export const [CURRENT, PROPOSED] = [side("original"), side("modified")];
export const BUTTON = ".editor-actions .action-label:not(.disabled)";

/** `step` makes a subtest of `t`, which must leave no review and no unsaved text. */
export function reviewing(t, window) {
  return {
    button: (title) => window.find(BUTTON, title).click(),

    /** Opens the one waiting proposal, or the one for the file `name` of `count`. */
    async review(name, count = 1) {
      await window.find(".statusbar-item", `${count} to review`).click();
      if (count > 1) await window.find(".quick-input-list .label-name", name).click();
      if (name) await window.shows(".tab.active", name);
      await window.shows(BUTTON, "Accept");
    },

    async append(line, text) {
      await window.find(PROPOSED, line).click();
      await window.press("End");
      await window.type(text);
      await window.shows(PROPOSED, text.trim());
    },

    step: (name, body) =>
      window.step(t, name, async () => {
        await body();
        await window.lacks(".statusbar-item", "to review");
        await window.lacks(".monaco-diff-editor");
        await window.lacks(".tab.dirty");
      }),
  };
}
