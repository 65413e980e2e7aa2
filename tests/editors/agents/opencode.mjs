import { Agent, KEY, PLATFORM, packaged } from "./agent.mjs";
import { chat } from "./apis.mjs";
import { editPatch, writePatch } from "./patch.mjs";

/** A model named like `gpt-5` gets `apply_patch` in place of `edit` and `write`. */
export class Opencode extends Agent {
  static id = "opencode";
  api = chat;
  ready = "Ask anything";

  configure(settings) {
    // It adds the schema to a file that has none.
    this.writeHome(".config/opencode/opencode.json", { $schema: "https://opencode.ai/config.json", ...settings });
  }

  command(url, prompt, { plan, ask, model = "scripted", args }) {
    const scripted = { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${url}/v1`, apiKey: KEY }, models: { [model]: {} } };
    const config = { provider: { scripted }, enabled_providers: ["scripted"], model: `scripted/${model}`, share: "disabled" };
    const off = ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"].map((name) => [`OPENCODE_DISABLE_${name}`, "1"]);
    return {
      command: [packaged(`opencode-${PLATFORM}/bin/opencode`), ...(prompt ? ["run", prompt] : []), ...(plan ? ["--agent", "plan"] : []), ...args],
      env: {
        ...Object.fromEntries(off),
        OPENCODE_CONFIG_CONTENT: JSON.stringify(ask ? { ...config, permission: { edit: "ask" } } : config),
        npm_config_offline: "true",
      },
    };
  }

  /** The first Escape only asks for a second. */
  escape(terminal) {
    return terminal.press("Escape", "Escape");
  }

  read({ file }) {
    return { name: "read", input: { filePath: this.path(file) } };
  }

  edit(step, tools) {
    if (tools.includes("apply_patch")) return { name: "apply_patch", input: { patchText: editPatch(step) } };
    return { name: "edit", input: { filePath: this.path(step.file), oldString: step.before, newString: step.after, replaceAll: false } };
  }

  write(step, tools) {
    if (tools.includes("apply_patch")) return { name: "apply_patch", input: { patchText: writePatch(step) } };
    return { name: "write", input: { filePath: this.path(step.file), content: step.content } };
  }

  shell({ command }) {
    return { name: "bash", input: { command, description: "Run a command" } };
  }

  mcp({ tool, input }) {
    return { name: `redline_${tool}`, input };
  }
}
