import { Agent, KEY, merged, packaged } from "./agent.mjs";
import { responses } from "./apis.mjs";
import { editPatch, writePatch } from "./patch.mjs";

const QUIET = {
  check_for_update_on_startup: false,
  analytics: { enabled: false },
  feedback: { enabled: false },
  features: { apps: false, plugins: false, daemon_auto_start: false },
  // A run that is killed would leave an empty /tmp/.git behind, which is a mount point of its sandbox.
  sandbox_workspace_write: { exclude_slash_tmp: true },
};

/** Values first and tables after them, as TOML needs. */
function toml(table, keys = []) {
  const entries = Object.entries(table).map(([key, value]) => [/^[\w-]+$/.test(key) ? key : JSON.stringify(key), value]);
  const isTable = ([, value]) => value.constructor === Object;
  const values = entries.filter((entry) => !isTable(entry)).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
  const header = keys.length > 0 && values.length > 0 ? `\n[${keys.join(".")}]\n` : "";
  return header + values.join("") + entries.filter(isTable).map(([key, value]) => toml(value, [...keys, key])).join("");
}

/**
 * The default model calls its tools from a script, and `gpt-5.5` calls them directly. Hooks run without being trusted,
 * unless a run has the option `checkHookTrust`.
 */
export class Codex extends Agent {
  static id = "codex";
  api = responses;
  ready = /^› .*\n[^]*\/project/m;

  configure(settings) {
    const trusted = { projects: { [this.project.root]: { trust_level: "trusted" } } };
    this.writeHome(".codex/config.toml", toml(merged({ ...QUIET, ...trusted }, settings)));
  }

  command(url, prompt, { plan, ask, model, args, checkHookTrust }) {
    const provider = `{ name = "scripted", base_url = "${url}/v1", env_key = "SCRIPTED_KEY", wire_api = "responses" }`;
    const options = [
      ...["-c", "model_provider=scripted", "-c", `model_providers.scripted=${provider}`],
      ...["--sandbox", plan || ask ? "read-only" : "workspace-write"],
      ...(model ? ["--model", model] : []),
      ...(checkHookTrust ? [] : ["--dangerously-bypass-hook-trust"]),
      ...args,
    ];
    return {
      command: [process.execPath, packaged("@openai/codex/bin/codex.js"), ...(prompt ? ["exec", ...options, prompt] : options)],
      env: { SCRIPTED_KEY: KEY },
    };
  }

  calls(steps, tools) {
    const calls = super.calls(steps, tools);
    const isDirect = ({ name, namespace }) => !tools.includes("exec") || tools.includes(namespace ? `${namespace}.${name}` : name);
    const scripted = ({ name, namespace, input }) => ({
      name: "exec",
      input: `text(await tools.${namespace ? `${namespace}__` : ""}${name}(${JSON.stringify(input)}));`,
    });
    return calls.map((call) => (isDirect(call) ? call : scripted(call)));
  }

  read({ file }) {
    return this.shell({ command: `cat '${file}'` });
  }

  edit(step) {
    return { name: "apply_patch", input: editPatch(step) };
  }

  write(step) {
    return { name: "apply_patch", input: writePatch(step) };
  }

  shell({ command }) {
    return { name: "exec_command", input: { cmd: command, login: false } };
  }

  mcp({ tool, input }) {
    return { namespace: "mcp__redline", name: tool, input };
  }
}
