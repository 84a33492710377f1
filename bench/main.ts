/** `make bench`: each piece of work beside its floor and pi's own code. `docs/performance.md` has the method. */

import { execFileSync } from "node:child_process";
import { World } from "../tests/e2e/support/world.mjs";
import { adopt } from "./adopt.ts";
import { GROWTH } from "./growth.ts";
import { history } from "./history.ts";
import { cache, cwd, cwdWithDirenv, cwdWithMise, start, tabDirectories, tabPlaces } from "./in-pi.ts";
import { type Bench, HEADING } from "./measure.ts";
import { completeInRepository, tabInRepository } from "./names.ts";
import { doctor, from, ls, mv } from "./shell.ts";
import { done, worktree, worktreeList } from "./worktree.ts";

const BENCHES: Record<string, Bench[]> = {
  cwd: [cwd(2), cwd(100), cwd(2, 30_000), cwdWithDirenv],
  history: [history],
  mise: [cwdWithMise],
  worktree: [worktree],
  done: [done, worktreeList],
  mv: [mv(200), mv(2000)],
  from: [from(3000), from(30_000)],
  ls: [ls],
  adopt: [adopt],
  doctor: [doctor("duplicates"), doctor("fragments")],
  tab: [tabDirectories, tabPlaces],
  growth: GROWTH,
  names: [tabInRepository, completeInRepository],
  start: [start],
  cache: [cache(""), cache("--keep-cache ")],
};

function benchesOf(name: string): Bench[] {
  const benches = BENCHES[name];
  if (!benches) throw new Error(`no row "${name}"; there are: ${Object.keys(BENCHES).join(", ")}`);
  return benches;
}

const args = process.argv.slice(2);
if (args[0] === "--one") {
  const bench = benchesOf(args[1] ?? "")[Number(args[2])] as Bench;
  const world = await World.create();
  console.log(await bench(world).finally(() => world.destroy()));
} else {
  console.log(HEADING);
  // Each row gets a new Node. One that has grown takes tens of milliseconds to start a program, which flatters a ratio.
  for (const name of args.length > 0 ? args : Object.keys(BENCHES)) {
    for (const index of benchesOf(name).keys()) {
      const own = [...process.execArgv, import.meta.filename, "--one", name, String(index)];
      execFileSync(process.execPath, own, { stdio: "inherit" });
    }
  }
}
