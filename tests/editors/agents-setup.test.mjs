// The real Gemini CLI on the settings that `redline setup gemini` writes.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { Project, redline, repository } from "./support/project.mjs";

const gemini = path.join(repository, "tests/editors/node_modules/.bin/gemini");
const OFFLINE = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
};

test("Gemini CLI lists redline as connected after the setup, and not after --remove", (t) => {
  const project = new Project(t);
  fs.mkdirSync(path.join(project.home, ".gemini"));
  fs.writeFileSync(path.join(project.home, ".gemini/settings.json"), JSON.stringify(OFFLINE, null, 2));
  const env = { ...project.env, GEMINI_CLI_TRUST_WORKSPACE: "true", GEMINI_API_KEY: "none", NO_COLOR: "1" };
  const servers = () => {
    const { stdout, stderr } = spawnSync(gemini, ["mcp", "list"], { cwd: project.root, env, encoding: "utf8", timeout: 120_000 });
    return stdout + stderr;
  };

  project.run(redline, ["setup", "gemini", "--yes"]);
  assert.match(servers(), /redline: .* mcp \(stdio\) - Connected/);
  project.run(redline, ["setup", "gemini", "--remove", "--yes"]);
  assert.match(servers(), /No MCP servers configured/);
});
