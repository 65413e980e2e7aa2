// Steps in the `*** Begin Patch` form, which Codex uses, and opencode for GPT models.

const marked = (mark, text) => text.split(/\r?\n/).map((line) => `${mark}${line}\n`).join("");
const patch = (body) => `*** Begin Patch\n${body}*** End Patch\n`;

export const editPatch = ({ file, before, after }) => patch(`*** Update File: ${file}\n@@\n${marked("-", before)}${marked("+", after)}`);
export const writePatch = ({ file, content }) => patch(`*** Add File: ${file}\n${marked("+", content.replace(/\r?\n$/, ""))}`);
