// code-server on 127.0.0.1, and its windows in Chromium.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";

import { chromium } from "playwright-core";

import { installed, Project, until } from "../support/project.mjs";

export const TOAST = ".notification-list-item";

const PATIENCE = 8000;
const QUIET = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "extensions.autoCheckUpdates": false,
  "files.autoSave": "off",
  "git.enabled": false,
  "telemetry.telemetryLevel": "off",
  "typescript.disableAutomaticTypeAcquisition": true,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

export function dataFolder(project) {
  return path.join(project.home, ".local/share/code-server");
}

/** A project whose PATH has `code-server`, and whose npm uses the registry and cache that ours does. */
export function codeProject(t, files, settings = {}) {
  const project = new Project(t, files, ["code-server"]);
  // conda-forge's launcher would keep extensions outside the home folder.
  const launcher = path.join(project.base, "bin/code-server");
  fs.mkdirSync(path.dirname(launcher));
  fs.writeFileSync(launcher, '#!/bin/sh\nexec node "$CODE_SERVER/out/node/entry.js" "$@"\n', { mode: 0o755 });
  const npm = (key) => execFileSync("npm", ["config", "get", key], { encoding: "utf8" }).trim();
  Object.assign(project.env, {
    PATH: `${path.dirname(launcher)}:${project.env.PATH}`,
    CODE_SERVER: path.join(installed("code-server"), "share/code-server"),
    EXTENSIONS_GALLERY: "{}",
    // Otherwise extensions get a login shell's PATH.
    VSCODE_CLI: "1",
    NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS,
    npm_config_registry: npm("registry"),
    npm_config_cache: npm("cache"),
    npm_config_prefer_offline: "true",
    npm_config_update_notifier: "false",
  });
  writeUserFile(project, "settings.json", { ...QUIET, ...settings });
  return project;
}

export function writeUserFile(project, name, value) {
  fs.mkdirSync(path.join(dataFolder(project), "User"), { recursive: true });
  fs.writeFileSync(path.join(dataFolder(project), "User", name), JSON.stringify(value));
}

export class Window {
  /** `query` names what to open, as code-server takes it. */
  static async open(project, query = { folder: project.root }) {
    const flags = [
      "--bind-addr",
      "127.0.0.1:0",
      "--auth",
      "none",
      "--disable-telemetry",
      "--disable-update-check",
      "--disable-workspace-trust",
    ];
    const server = spawn("code-server", flags, {
      env: project.env,
      cwd: project.home,
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    });
    const closed = once(server, "close");
    project.defer(() => process.kill(-server.pid, "SIGKILL") && closed);
    let log = "";
    server.stdout.on("data", (data) => (log += data));
    const [origin] = await until(
      () => `an address in:\n${log}`,
      () => log.match(/http:\/\/127\.0\.0\.1:\d+(?=\/)/),
    );

    const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
    const browser = await chromium.launch({ executablePath: "/usr/bin/chromium", args });
    project.defer(() => browser.close());
    return Window.#load(project, browser, `${origin}/?${new URLSearchParams(query)}`);
  }

  static async #load(project, browser, address) {
    const page = await browser.newPage({ viewport: { width: 1200, height: 600 } });
    page.setDefaultTimeout(60_000);
    const window = new Window(project, page);
    await window.#startsServer(() => page.goto(address));
    // A window that is still busy starting answers so late that the server takes it for crashed.
    await window.command("Notifications: Clear All Notifications");
    return window;
  }

  #project;

  constructor(project, page) {
    this.#project = project;
    this.page = page;
  }

  /** Runs `action`, and waits for the server that it starts. */
  async #startsServer(action) {
    const folder = path.join(this.#project.home, ".redline/editors");
    const servers = () => (fs.existsSync(folder) ? fs.readdirSync(folder) : []).filter((name) => name.endsWith(".json"));
    const before = servers();
    await action();
    await until("a new server", () => servers().some((name) => !before.includes(name)));
  }

  /** Opens one more window on the same folder. */
  another() {
    return Window.#load(this.#project, this.page.context().browser(), this.page.url());
  }

  reload() {
    return this.#startsServer(() => this.page.reload());
  }

  restartServer() {
    return this.#startsServer(() => this.command("Redline: Restart Server"));
  }

  /** Ends the page without notice, which leaves its extension host and its server running. */
  async crash() {
    const session = await this.page.context().newCDPSession(this.page);
    await Promise.all([this.page.waitForEvent("crash"), void session.send("Page.crash").catch(() => {})]);
  }

  find(selector, hasText) {
    return this.page.locator(selector, { hasText }).filter({ visible: true }).first();
  }

  shows(selector, text) {
    return this.find(selector, text).waitFor();
  }

  lacks(selector, text) {
    return this.find(selector, text).waitFor({ state: "detached" });
  }

  /** Waits for `text` beside a line, where VS Code draws it by CSS. */
  decorates(text) {
    const drawn = (spans) => spans.map((span) => globalThis.getComputedStyle(span, "::after").content).join("\n");
    return until(`${text} beside a line`, async () => (await this.page.locator(".view-line span span").evaluateAll(drawn)).includes(text));
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  type(text) {
    return this.page.keyboard.insertText(text);
  }

  /** Opens a menu with `open` and clicks `row`. A menu closes when the focus moves, so it may take several tries. */
  choose(row, open) {
    return until(`a menu with ${row}`, async () => {
      try {
        await open();
        await row.waitFor({ timeout: PATIENCE });
        // The code action menu ignores the mouse until it has moved.
        await row.hover({ force: true, timeout: PATIENCE });
        await row.click({ timeout: PATIENCE });
        return true;
      } catch {
        await this.press("Escape");
      }
    });
  }

  /** Sets the quick input's text in one go. Typed text would land in an editor if the input closed meanwhile. */
  #fill(text) {
    const set = (input, value) => {
      input.value = value;
      input.dispatchEvent(new Event("input"));
    };
    return this.find(".quick-input-box input").evaluate(set, text, { timeout: PATIENCE });
  }

  /** Types in the quick input, and takes the row that shows `label`. */
  pick(text, label) {
    return this.choose(this.find(".quick-input-list .label-name", label), async () => {
      await this.press("F1");
      await this.#fill(text);
    });
  }

  command(title) {
    return this.pick(`>${title}`, title);
  }

  /** It goes by the whole path, as the search by name may not know a new file yet. */
  async openFile(name) {
    const file = this.#project.path(name);
    await this.pick(file, path.basename(name));
    await this.shows(`.monaco-editor.focused[data-uri$="${file}"]`);
  }

  async answer(prompt, text) {
    await this.shows(".quick-input-message", prompt);
    await this.find(".quick-input-box input").fill(text);
    await this.press("Enter");
  }

  /** Chooses the code action `title` at the cursor. */
  codeAction(title) {
    return this.choose(this.find(".action-widget .monaco-list-row", title), () => this.press("Control+."));
  }

  /** Saves over a change on disk. VS Code's question is always under the bell, whether or not it popped up. */
  async overwrite() {
    await this.press("Control+s");
    await this.command("Notifications: Show Notifications");
    await this.find(".notifications-center .monaco-button", "Overwrite").click();
    await this.command("Notifications: Clear All Notifications");
  }

  /** Keeps a picture of the window in the folder that `REDLINE_SCREENSHOTS` names, if it is set. */
  async screenshot(name) {
    const folder = process.env.REDLINE_SCREENSHOTS;
    if (folder) await this.page.screenshot({ path: path.join(folder, `${name.replace(/\W+/g, "-")}.png`) });
  }

  tabs() {
    return this.page.locator(".tab .label-name").allTextContents();
  }

  /** A subtest of `t`. All share the window, so each leaves it empty, and a failure ends `t`. */
  async step(t, name, body) {
    let hasPassed = false;
    await t.test(name, async () => {
      try {
        await body();
      } finally {
        await this.screenshot(name);
      }
      await this.command("View: Close All Editors");
      await this.lacks(".tab");
      await this.command("Notifications: Clear All Notifications");
      hasPassed = true;
    });
    if (!hasPassed) throw new Error(`failed: ${name}`);
  }
}
