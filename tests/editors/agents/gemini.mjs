import { Agent, KEY, merged, packaged } from "./agent.mjs";
import { generateContent } from "./apis.mjs";

const QUIET = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  ide: { enabled: false, hasSeenNudge: true },
  security: { auth: { selectedType: "gemini-api-key" } },
  // With no fixed model, each prompt is first sent to a router.
  model: { name: "gemini-2.5-pro" },
};

/** With the option `ask`, the approval mode is that of the settings, which `redline setup` may have changed. */
export class Gemini extends Agent {
  static id = "gemini";
  api = generateContent;
  ready = "Type your message";

  configure(settings) {
    this.writeHome(".gemini/settings.json", merged(QUIET, settings));
    this.writeHome(".gemini/trustedFolders.json", { [this.project.root]: "TRUST_FOLDER" });
  }

  command(url, prompt, { plan, ask, shell, args }) {
    const mode = ask ? [] : ["--approval-mode", plan ? "plan" : "auto_edit"];
    const options = [...mode, ...(shell ? ["--allowed-tools", "run_shell_command"] : []), ...args];
    return {
      command: [process.execPath, packaged(".bin/gemini"), ...(prompt ? ["-p", prompt] : []), ...options],
      // In a container, REMOTE_CONTAINERS keeps it from looking for an IDE on the container's host.
      env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY, REMOTE_CONTAINERS: "1", GEMINI_CLI_NO_RELAUNCH: "true" },
    };
  }

  read({ file }) {
    return { name: "read_file", input: { file_path: this.path(file) } };
  }

  edit({ file, before, after }) {
    const input = { file_path: this.path(file), old_string: before, new_string: after, instruction: "Change it." };
    return { name: "replace", input };
  }

  write({ file, content }) {
    return { name: "write_file", input: { file_path: this.path(file), content } };
  }

  shell({ command }) {
    return { name: "run_shell_command", input: { command } };
  }

  mcp({ tool, input }) {
    return { name: `mcp_redline_${tool}`, input };
  }
}
