// A redline command in a terminal, with stdin piped.

import { redline } from "./project.mjs";
import { Terminal } from "./terminal.mjs";

export const APPLY = "Apply? [y]es";

export class Command extends Terminal {
  constructor(project, args, { input = "", variables = [] } = {}) {
    const script = 'input=$1; shift; printf %s "$input" | "$@"; echo "exit code $?"; exec cat';
    super(project, [...variables, "sh", "-c", script, "sh", input, redline, ...args], { columns: 140, rows: 100 });
  }

  /** Waits until `question` is the last thing on the screen, then answers it. */
  async answer(question, text) {
    const quoted = question.replace(/[.?[\]]/g, "\\$&");
    await this.shows(new RegExp(`${quoted}.*[:\\]]\\s*$`));
    await this.enter(text);
  }

  async exitCode() {
    await this.shows(/exit code \d+/);
    return Number(/exit code (\d+)/.exec(this.screen())[1]);
  }
}
