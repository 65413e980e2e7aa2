import { Agent, KEY, PLATFORM, packaged } from "./agent.mjs";
import { anthropic } from "./apis.mjs";

export class Claude extends Agent {
  static id = "claude";
  api = anthropic;
  ready = /^❯/m;

  configure(settings) {
    this.writeHome(".claude/settings.json", settings);
    this.writeHome(".claude.json", {
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [KEY.slice(-20)], rejected: [] },
      projects: { [this.project.root]: { hasTrustDialogAccepted: true } },
    });
  }

  command(url, prompt, { plan, ask, shell, args }) {
    const mode = plan ? "plan" : ask ? "default" : "acceptEdits";
    const program = packaged(`@anthropic-ai/claude-code-${PLATFORM}/claude`);
    const options = ["--permission-mode", mode, ...(shell ? ["--allowedTools", "Bash"] : []), ...args];
    return {
      command: [program, ...(prompt ? ["-p", prompt] : []), ...options],
      env: {
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_API_KEY: KEY,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        CLAUDE_CODE_AUTO_CONNECT_IDE: "false",
        DISABLE_AUTOUPDATER: "1",
      },
    };
  }

  read({ file }) {
    return { name: "Read", input: { file_path: this.path(file) } };
  }

  edit({ file, before, after }) {
    return { name: "Edit", input: { file_path: this.path(file), old_string: before, new_string: after, replace_all: false } };
  }

  write({ file, content }) {
    return { name: "Write", input: { file_path: this.path(file), content } };
  }

  shell({ command }) {
    return { name: "Bash", input: { command } };
  }

  mcp({ tool, input }) {
    return { name: `mcp__redline__${tool}`, input };
  }
}
