// The steps of a script, which each driver turns into calls of its agent's own tools. Paths are from the project's root.
//
// A step can also be a string, which the model says to end its turn; a list, which is several calls in one reply; or a
// function of the `Model`, which may be async. A function gives a step, or nothing to go on to the next one.

/** Claude Code edits only a file that it has read. */
export const read = (file) => ({ kind: "read", file });

/** `before` and `after` are whole lines with no last line ending, since Codex gets them as a patch. */
export const edit = (file, before, after) => ({ kind: "edit", file, before, after });

export const write = (file, content) => ({ kind: "write", file, content });

export const shell = (command) => ({ kind: "shell", command });

/** Calls a tool of the MCP server `redline`. */
export const mcp = (tool, input) => ({ kind: "mcp", tool, input });

/** Calls one of the agent's tools by its own name. For Codex, a string as `input` makes a free-form call. */
export const raw = (name, input) => ({ kind: "raw", name, input });
