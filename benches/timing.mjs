// Medians, and the tables that show them.

/** @typedef {{before?: () => void, run: () => any, check: (result: any) => void}} Trial */

/** The median milliseconds of each trial. They take turns, so all meet the same noise, and one that is slow runs less often.
 * @param {Record<string, Trial>} trials @param {number} rounds */
export async function race(trials, rounds) {
  /** @type {Record<string, number[]>} */
  const times = Object.fromEntries(Object.keys(trials).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, { before, run, check }] of Object.entries(trials)) {
      if (times[name].reduce((sum, time) => sum + time, 0) > 10_000) continue;
      before?.();
      const started = performance.now();
      const result = await run();
      times[name].push(result?.ownTime ?? performance.now() - started);
      check(result);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, all]) => [name, median(all)]));
}

/** @param {number[]} values */
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** @param {number} value */
export const rounded = (value) => `${Number(value.toPrecision(value < 100 ? 2 : 3))}`;

/** @param {number} time */
export const ms = (time) => (time < 0.1 ? `${rounded(time * 1000)} µs` : `${rounded(time)} ms`);

/** Prints a Markdown table of the rows whose name holds the command's argument.
 * @param {string[]} heading @param {Record<string, () => Promise<string[]>>} rows */
export async function table(heading, rows) {
  const print = (/** @type {string[]} */ cells) => console.log(`| ${cells.join(" | ")} |`);
  const wanted = Object.entries(rows).filter(([name]) => name.includes(process.argv[2] ?? ""));
  if (wanted.length === 0) return;
  print(heading);
  console.log(`|${"---|".repeat(heading.length)}`);
  for (const [name, measure] of wanted) print([name, ...(await measure())]);
  console.log();
}
