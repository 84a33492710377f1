/** What a user of pi waits for. */

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createInterface } from "node:readline";
import { activeIn, installZig, trust } from "../tests/e2e/support/mise.mjs";
import { sharedPrefix } from "../tests/e2e/support/prefix.mjs";
import { until } from "../tests/e2e/support/wait.mjs";
import { BINARY, REPO, type World } from "../tests/e2e/support/world.mjs";
import { type Bench, program, race, row, type Sample, timed } from "./measure.ts";
import { generate, MB, toAndFro } from "./sessions.ts";

function syncedCopy(file: string, copy: string): void {
  fs.copyFileSync(file, copy);
  const descriptor = fs.openSync(copy, "r+");
  fs.fsyncSync(descriptor);
  fs.closeSync(descriptor);
}

/** A pi with a session of `size` MB, and three ways to time it. Each waits until the last move is closed. */
async function contenders(
  world: World,
  size: number,
  env: object = {},
): Promise<Record<"floor" | "move" | "reopen", () => Promise<Sample>>> {
  const [file = ""] = generate(world.folderOf(world.a), world.a, 1, size * MB);
  const pi = await world.rpc({ args: ["--session", file], load: [REPO], env });
  const next = toAndFro(world);
  const journal = world.mkdir(".pi/agent/pi-cwd/journal");
  const whenQuiet = (act: (sessionPath: string) => Promise<unknown>) => async (): Promise<Sample> => {
    await until(() => fs.readdirSync(journal).length === 0);
    const sessionPath = await pi.file();
    const sample = await timed(() => act(sessionPath));
    fs.rmSync(world.path("copy"), { force: true });
    return sample;
  };
  const reopen = (sessionPath: string): Promise<unknown> => pi.send("switch_session", { sessionPath });
  return {
    floor: whenQuiet((sessionPath) => {
      syncedCopy(sessionPath, world.path("copy"));
      return reopen(sessionPath);
    }),
    move: whenQuiet(() => pi.moveTo(next()[1])),
    reopen: whenQuiet(reopen),
  };
}

export const cwd =
  (size: number, others = 0): Bench =>
  async (world) => {
    if (others) generate(world.folderOf("/others"), "/others", others, 1000);
    const { floor, move, reopen } = await contenders(world, size);
    const work = `\`/cwd\`, ${size} MB${others ? `, among ${others.toLocaleString("en")} sessions` : ""}`;
    return row(work, await race(size < 10 ? 61 : 15, floor, move, reopen), "Reopening alone");
  };

/** The floor includes direnv's own time: the two calls that a move between two projects makes. */
export const cwdWithDirenv: Bench = async (world) => {
  for (const dir of [world.a, world.b])
    program(world.env, "direnv", "allow", world.write(`${dir}/.envrc`, `export OF=${dir}`));
  return withTool(world, "direnv", {}, () => {
    spawnSync("direnv", ["status"], { cwd: world.b, env: world.env });
    spawnSync("direnv", ["export", "json"], { cwd: world.b, env: world.env });
  });
};

/** The floor includes mise's own time: it unloads, says what is trusted, and loads. */
export const cwdWithMise: Bench = async (world) => {
  for (const [dir, version] of Object.entries({ a: "1.0.0", b: "2.0.0" })) {
    installZig(world, version);
    await trust(world, dir, `[env]\nOF = "${dir}"\n[tools]\nzig = "${version}"`);
  }
  const env = await activeIn(world, world.a);
  const hook = ["hook-env", "--force", "--shell", "nu"];
  return withTool(world, "mise", env, () => {
    spawnSync("mise", hook, { cwd: "/", env: { ...env, MISE_NO_CONFIG: "1" } });
    spawnSync("mise", ["trust", "--show"], { cwd: world.b, env: world.env });
    spawnSync("mise", hook, { cwd: world.b, env: world.env });
  });
};

async function withTool(world: World, name: string, env: object, calls: () => void): Promise<string> {
  const { floor, move } = await contenders(world, 2, env);
  const alone = (): Promise<Sample> => timed(calls);
  const both = async (): Promise<Sample> => ({ ms: (await floor()).ms + (await alone()).ms });
  return row(`\`/cwd\`, 2 MB, with ${name}`, await race(61, both, move, alone), `${name} alone`);
}

/** What the editor waits for: one call to a running helper. `floor` reads what any answer has to read. */
export async function tab(world: World, work: string, text: string, floor: () => unknown): Promise<string> {
  const helper = spawn(BINARY, ["serve"], { env: world.env });
  const lines = createInterface({ input: helper.stdout });
  const call = (message: object): Promise<unknown> => {
    helper.stdin.write(`${JSON.stringify({ id: 1, ...message })}\n`);
    return once(lines, "line").then(([line]) => JSON.parse(line).ok ?? Promise.reject(new Error(line)));
  };
  await once(lines, "line");
  const pi = { title: "pi", agentDir: world.agentDir, configDir: ".pi", packageDir: world.home };
  helper.stdin.write(
    `${JSON.stringify({ dir: world.a, pid: process.pid, client: "bench", args: [], pi, trustedByPi: [] })}\n`,
  );
  await call({
    op: "open",
    session: { seat: 1, id: "s", file: null, cwd: world.a, draft: false },
    expectsFile: false,
    isNew: false,
    canAsk: false,
    continues: false,
  });
  const samples = await race(
    31,
    () => timed(floor),
    () => timed(() => call({ op: "complete", seat: 1, text, history: "[]" })),
  );
  helper.stdin.end();
  return row(work, samples);
}

/** Every entry matches, which is the worst case. */
export const tabDirectories: Bench = (world) => {
  for (let index = 0; index < 10_000; index++) world.mkdir(`a/directory-${index}`);
  return tab(world, "Tab, 10,000 directories", "", () => fs.readdirSync(world.a));
};

/** Every place matches, and git has to be asked for worktrees and branches too. */
export const tabPlaces: Bench = (world) => {
  world.worktree();
  for (let index = 0; index < 3000; index++) {
    const dir = world.mkdir(`code/project-${index}`);
    generate(world.folderOf(dir), dir, 2, 1000);
  }
  return tab(world, "Tab, 3,000 known places", "proj", () => fs.readdirSync(world.path(".pi/agent/sessions")));
};

export const start: Bench = async (world) => {
  const startWith = (load: string[]) => async (): Promise<Sample> => {
    let pi: { quit(): Promise<void> } | undefined;
    const sample = await timed(async () => {
      pi = await world.rpc({ load });
    });
    await pi?.quit();
    return sample;
  };
  // One start differs from the next by more than all that we add.
  const samples = await race(101, startWith([world.extension("empty.ts", "")]), startWith([REPO]), startWith([]));
  return row("pi's start-up", samples, "No extension");
};

export const cache =
  (option: string): Bench =>
  async (world) => {
    const [file = ""] = generate(world.folderOf(world.a), world.a, 1, 0.3 * MB);
    const pi = await world.talking({ args: ["--session", file] });
    await pi.moveTo(option + world.b);
    await pi.say("next");
    return `| Prefix shared after \`/cwd ${option}PATH\`, 300 kB | | ${(100 * sharedPrefix(world.model.requests[0], world.model.requests[1])).toFixed(1)}% | | |`;
  };
