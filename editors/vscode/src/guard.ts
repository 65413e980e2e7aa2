// Holds verdicts off while a review that opened by itself is new, so that a key pressed twice decides nothing unseen.

import { setContext } from "./tabs";

/** Milliseconds. A held key starts to repeat within this. */
const QUIET_TIME = 700;

export class Guard {
  private isUp = false;
  private timer: NodeJS.Timeout | undefined;
  private decidedAt = -Infinity;

  /** `showing` resolves once the review is on the screen. The buttons are greyed out meanwhile. */
  async raiseFor(showing: () => Promise<void>): Promise<void> {
    this.isUp = true;
    clearTimeout(this.timer);
    this.timer = undefined;
    await setContext("isGuarded", true);
    await showing().finally(() => {
      this.lowerSoon();
    });
  }

  /** Whether to ignore a verdict. A key that keeps repeating keeps the guard up. */
  stops(): boolean {
    if (this.timer) this.lowerSoon();
    return this.isUp;
  }

  /** A verdict has closed its tab. */
  noteVerdict(): void {
    this.decidedAt = performance.now();
  }

  followsVerdict(): boolean {
    return performance.now() - this.decidedAt < QUIET_TIME;
  }

  private lowerSoon(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.isUp = false;
      this.timer = undefined;
      void setContext("isGuarded", false);
    }, QUIET_TIME);
  }
}
