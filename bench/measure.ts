/** Timing things side by side, and printing the table. */

import { execFileSync, spawnSync } from "node:child_process";
import type { World } from "../tests/e2e/support/world.mjs";

/** Measures one thing, and returns its row of the table. */
export type Bench = (world: World) => Promise<string>;

export interface Sample {
  ms: number;
  megabytes?: number;
}

export type Contender = () => Promise<Sample> | Sample;

export async function timed(act: () => unknown): Promise<Sample> {
  const start = performance.now();
  await act();
  return { ms: performance.now() - start };
}

/** Runs a program to its end, and also takes its peak memory. */
export function program(env: NodeJS.ProcessEnv, ...command: string[]): Sample {
  const start = performance.now();
  const { status, stderr } = spawnSync("time", ["-f", "%M", ...command], {
    env,
    stdio: ["ignore", "ignore", "pipe"],
    encoding: "utf8",
  });
  const ms = performance.now() - start;
  if (status !== 0) throw new Error(`${command.join(" ")} failed: ${stderr}`);
  return { ms, megabytes: Number(stderr.trim().split("\n").at(-1)) / 1024 };
}

/** The contenders take turns, each on a synced disk, after one round that is not counted. Returns medians. */
export async function race(rounds: number, ...contenders: Contender[]): Promise<Sample[]> {
  const samples: Sample[][] = contenders.map(() => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, contender] of contenders.entries()) {
      execFileSync("sync");
      const sample = await contender();
      if (round > 0) samples[index]?.push(sample);
    }
  }
  return samples.map((all) => all.sort((a, b) => a.ms - b.ms)[all.length >> 1] as Sample);
}

export const HEADING = "| Work | Floor | pi-cwd | × floor | Compared with |\n| --- | --- | --- | --- | --- |";

export function row(work: string, [floor, ours, other]: Sample[], otherName = ""): string {
  if (!floor || !ours) throw new Error("a row needs a floor and a result");
  const time = ({ ms }: Sample): string =>
    ms < 1000 ? `${ms.toFixed(ms < 100 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(2)} s`;
  const cost = (sample: Sample): string =>
    time(sample) + (sample.megabytes ? `, ${sample.megabytes.toFixed(0)} MB` : "");
  const theirs = other
    ? `${otherName}: ${cost(other)} (pi-cwd takes ${(ours.ms / other.ms).toPrecision(3)} × that)`
    : "";
  return `| ${work} | ${time(floor)} | ${cost(ours)} | ${(ours.ms / floor.ms).toFixed(2)} | ${theirs} |`;
}
