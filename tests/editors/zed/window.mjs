// Zed on an X server of its own, with no network. The screen is read by OCR.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";

import { installed, until } from "../support/project.mjs";

const [WIDTH, HEIGHT] = [1200, 800];
const STATUS_BAR_TOP = HEIGHT - 34;
/** OCR misreads a word now and then, but not in each of these ways: a zoom, and a page layout. */
const READINGS = [[1.5, "11"], [2, "6"], [1, "11"], [2.5, "11"]];

/** A user's settings, for a machine with no network and a screen that is read by OCR. */
export const settingsWith = (more) => `// Mine.
{
  "session": { "trust_all_worktrees": true },
  "telemetry": { "diagnostics": false, "metrics": false },
  "auto_update": false,
  "auto_install_extensions": { "html": false },
  "disable_ai": true,
  "theme": "One Light",
  "ui_font_size": 18,
  "buffer_font_size": 18,
  "word_diff_enabled": false,
  "cursor_blink": false,
  "buffer_font_features": { "calt": false },
  "show_completions_on_input": false,
${Object.entries(more).map(([name, value]) => `  "${name}": ${JSON.stringify(value)},\n`).join("")}}
`;

export class Zed {
  #project;
  #env;
  #window;

  static async start(project) {
    const zed = new Zed();
    await zed.#start(project);
    return zed;
  }

  #spawn(program, args, options) {
    const child = spawn(program, args, { cwd: this.#project.root, env: this.#env, stdio: "ignore", ...options });
    const ended = once(child, "exit");
    this.#project.defer(() => child.kill() && ended);
    return child;
  }

  async #start(project) {
    this.#project = project;
    const drivers = "/usr/share/vulkan/icd.d";
    this.#env = {
      ...project.env,
      ZED_ALLOW_ROOT: "true",
      ZED_ALLOW_EMULATED_GPU: "1",
      XKB_CONFIG_ROOT: "/usr/share/X11/xkb",
      VK_ICD_FILENAMES: path.join(drivers, fs.readdirSync(drivers).find((name) => name.startsWith("lvp"))),
      OMP_THREAD_LIMIT: "1",
    };
    // With Composite, the window stays black.
    const screen = ["-displayfd", "3", "-screen", "0", `${WIDTH}x${HEIGHT}x24`, "-nolisten", "tcp", "-noreset", "-extension", "Composite"];
    const server = this.#spawn("Xvfb", screen, { stdio: ["ignore", "ignore", "ignore", "pipe"] });
    this.#env.DISPLAY = `:${String(await once(server.stdio[3], "data")).trim()}`;

    // Zed is not on PATH, so the server has to find its command line.
    const isolation = process.getuid() === 0 ? ["--net"] : ["--net", "--map-current-user"];
    this.#spawn("unshare", [...isolation, path.join(installed("zed"), "lib/zed/zed-editor"), project.root]);
    const find = () => this.#run("xdotool", "search", "--onlyvisible", "--class", "zed").catch(() => "");
    this.#window = (await until("Zed's window", find)).trim();
    await this.#run("xdotool", "windowmove", this.#window, "0", "0", "windowsize", this.#window, `${WIDTH}`, `${HEIGHT}`, "windowfocus", this.#window);
  }

  async #run(program, ...args) {
    return (await promisify(execFile)(program, args, { cwd: this.#project.root, env: this.#env })).stdout;
  }

  async open(name) {
    await this.#run(path.join(installed("zed"), "bin/zed"), name);
    await this.isOn(name);
  }

  /** Opens `name`, again if that was too early for the extension, until Zed has started the server. */
  attach(name) {
    const cards = path.join(this.#project.home, ".redline/editors");
    const starts = async () => {
      await this.open(name);
      if (await until("a server", () => fs.existsSync(cards), 3).catch(() => false)) return this.#project.editorRunning();
      await this.press("ctrl+w");
      await until("the tab's end", async () => !(await this.#title()).includes(name));
    };
    return until("a server", starts, 120);
  }

  #title() {
    return this.#run("xdotool", "getwindowname", this.#window);
  }

  /** Waits until the file `name` has the active tab. */
  isOn(name) {
    const isActive = async () => (await this.#title()).endsWith(` ${path.basename(name)}\n`);
    return until(async () => `${name} in the title ${await this.#title()}`, isActive);
  }

  /** Waits until a diff tab is the active one. It has no file to put in the title. */
  isInDiff() {
    return until(async () => `no file in the title ${await this.#title()}`, async () => (await this.#title()) === "project\n");
  }

  press(...keys) {
    return this.#run("xdotool", "key", ...keys);
  }

  /** A CR in `text` presses Enter. */
  type(text) {
    return this.#run("xdotool", "type", "--", text);
  }

  /** Each line of text on the screen, as its words and their places. */
  async #read([zoom, layout]) {
    const picture = path.join(this.#project.base, "screen.pgm");
    await this.#run("import", "-silent", "-window", "root", "-colorspace", "Gray", "-depth", "8", "-filter", "Triangle", "-resize", `${zoom * 100}%`, picture);
    const table = await this.#run("tesseract", picture, "-", "--psm", layout, "-c", "tessedit_do_invert=0", "tsv");
    const lines = new Map();
    for (const [level, , block, paragraph, line, , left, top, width, height, , text] of table.split("\n").map((row) => row.split("\t"))) {
      if (level !== "5") continue;
      const key = `${block} ${paragraph} ${line}`;
      const word = { text, x: Math.round((+left + width / 2) / zoom), y: Math.round((+top + height / 2) / zoom) };
      lines.set(key, [...(lines.get(key) ?? []), word]);
    }
    return [...lines.values()];
  }

  /** Keeps a picture of the screen in the folder that `REDLINE_SCREENSHOTS` names, if it is set. */
  async screenshot(name) {
    const folder = process.env.REDLINE_SCREENSHOTS;
    if (folder) await this.#run("import", "-silent", "-window", "root", path.join(folder, `zed-${name}.png`));
  }

  async screen() {
    return (await this.#read(READINGS[0])).map((words) => words.map((word) => word.text).join(" ")).join("\n");
  }

  /** The place of the lowest row of words above `bottom` that reads as `text`. */
  async #find(text, bottom = HEIGHT) {
    const wanted = text.split(" ");
    const starts = (words) => words.filter((_, at) => wanted.every((word, next) => words[at + next]?.text.includes(word)));
    for (const reading of READINGS) {
      const places = (await this.#read(reading)).flatMap(starts).filter(({ y }) => y < bottom);
      if (places.length > 0) return places.sort((a, b) => a.y - b.y).at(-1);
    }
  }

  shows(text, bottom) {
    return until(async () => `${text} on:\n${await this.screen()}`, () => this.#find(text, bottom));
  }

  lacks(text) {
    return until(async () => `no ${text} on:\n${await this.screen()}`, async () => !(await this.#find(text)));
  }

  /** The status bar is left out, as a diagnostic there may name the same button. */
  async click(text) {
    const { x, y } = await this.shows(text, STATUS_BAR_TOP);
    await this.#run("xdotool", "mousemove", `${x}`, `${y}`, "click", "1", "mousemove", "0", "0");
  }

  /** Picks the code action at `index`, once the menu shows `sign`. Zed asks anew only when the cursor moves. */
  async action(sign, index = 0) {
    await this.press("Home", "End", "ctrl+period");
    await this.shows(sign);
    await this.press(...Array(index).fill("Down"), "Return");
  }
}
