// The tables that the benchmarks print, and the statistics in them.

type Goal = { words: string; isMet: (figure: number) => boolean };

export const under = (limit: number): Goal => ({ words: `under ${limit}`, isMet: (it) => it < limit });
export const atMost = (limit: number): Goal => ({ words: `at most ${limit}`, isMet: (it) => it <= limit });
export const atLeast = (limit: number): Goal => ({ words: `at least ${limit}`, isMet: (it) => it >= limit });

const missed: string[] = [];

export function heading(text: string) {
  console.log(`\n${text}`);
}

/** A row that has no goal. */
export function note(name: string, figure: number, unit: string, remark = "") {
  print(name, figure, unit, "", remark);
}

/** A missed goal fails the benchmark, once the rest has been measured. */
export function judge(name: string, figure: number, unit: string, goal: Goal, remark = "") {
  const isMet = goal.isMet(figure);
  print(name, figure, unit, `${isMet ? "ok" : "MISSED"} (${goal.words})`, remark);
  if (!isMet) missed.push(name);
}

export function requireGoals() {
  if (missed.length > 0) throw new Error(`Missed: ${missed.splice(0).join("; ")}`);
}

function print(name: string, figure: number, unit: string, verdict: string, remark: string) {
  if (!Number.isFinite(figure)) throw new Error(`${name} could not be measured.`);
  const cells = [name.padEnd(46), rounded(figure).padStart(7), unit.padEnd(3), verdict.padEnd(22), remark];
  console.log(`  ${cells.join(" ").trimEnd()}`);
}

export function rounded(figure: number): string {
  return figure.toFixed(Number.isInteger(figure) || figure >= 100 ? 0 : figure >= 10 ? 1 : 2);
}

/** By nearest rank, so it is always one of the samples. */
export function percentile(samples: number[], rank: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil((samples.length * rank) / 100) - 1] ?? Number.NaN;
}

export const median = (samples: number[]) => percentile(samples, 50);

export const range = (samples: number[]) =>
  `${rounded(Math.min(...samples))} to ${rounded(Math.max(...samples))}`;
