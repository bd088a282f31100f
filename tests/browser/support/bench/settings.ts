/** A number that `./dev bench` was given as a flag, or else the one that the goals are stated for. */
export function setting(name: "clusters" | "tasks" | "seconds" | "runs", usual: number): number {
  const given = process.env[`QUARTERDECK_BENCH_${name.toUpperCase()}`];
  return given ? Number(given) : usual;
}

export const onPostgres = Boolean(process.env.QUARTERDECK_BENCH_POSTGRES);

export const thousands = (count: number) => count.toLocaleString("en");
