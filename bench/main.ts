/** `make bench`: each piece of work beside its floor and pi's own code. `docs/performance.md` has the method. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { sharedPrefix } from "../tests/e2e/support/prefix.mjs";
import { until } from "../tests/e2e/support/wait.mjs";
import { BINARY, piPackage, REPO, World } from "../tests/e2e/support/world.mjs";
import { HEADING, program, race, row, type Sample, timed } from "./measure.ts";
import { generate } from "./sessions.ts";

type Bench = (world: World) => Promise<string>;
const MB = 1e6;

/** Returns `a` and `b` in turn, starting with `b`. */
function toAndFro(world: World): () => [from: string, to: string] {
  let there = false;
  return () => {
    there = !there;
    return there ? [world.a, world.b] : [world.b, world.a];
  };
}

/** Times `code` in a process of its own, in which `SessionManager` is pi's. Loading pi is not counted. */
function pisOwn(world: World, code: string): Sample {
  const script = `import { SessionManager } from ${JSON.stringify(join(piPackage(), "dist/index.js"))}; import fs from "node:fs";
    const start = performance.now(); ${code}; fs.writeFileSync(process.env.HOME + "/ms", String(performance.now() - start));`;
  return { ...program(world.env, process.execPath, "--input-type=module", "-e", script), ms: Number(world.read("ms")) };
}

/** The floor of a move: `cp -a`, `sync` and `rm` of the same files, to a name that it then gives back. */
function copyAndRemove(world: World, path: string): Sample {
  const copy = world.path("copy");
  const sample = program(world.env, "sh", "-c", 'cp -a "$1" "$2" && sync && rm -r "$1"', "sh", path, copy);
  fs.renameSync(copy, path);
  return sample;
}

const cwd =
  (size: number, others = 0): Bench =>
  async (world) => {
    if (others) generate(world.folderOf("/others"), "/others", others, 1000);
    const [file = ""] = generate(world.folderOf(world.a), world.a, 1, size * MB);
    const pi = await world.rpc({ args: ["--session", file], load: [REPO] });
    const next = toAndFro(world);
    world.mkdir(".pi/agent/pi-cwd/journal");
    const whenQuiet = (act: (sessionPath: string) => Promise<unknown>) => async (): Promise<Sample> => {
      await until(() => fs.readdirSync(world.path(".pi/agent/pi-cwd/journal")).length === 0);
      const sessionPath = await pi.file();
      return timed(() => act(sessionPath));
    };
    const reopen = whenQuiet((sessionPath) => pi.send("switch_session", { sessionPath }));
    const samples = await race(
      size < 10 ? 61 : 21,
      reopen,
      whenQuiet(() => pi.moveTo(next()[1])),
    );
    return row(`\`/cwd\`, ${size} MB${others ? `, among ${others.toLocaleString("en")} sessions` : ""}`, samples);
  };

const mv =
  (size: number): Bench =>
  async (world) => {
    let [file = ""] = generate(world.folderOf(world.a), world.a, 1, size * MB);
    const next = toAndFro(world);
    const ours = (): Sample => {
      const [, to] = next();
      const sample = program(world.env, BINARY, "mv", file, to);
      file = join(world.folderOf(to), basename(file));
      return sample;
    };
    const fork = (): Sample => {
      const sample = pisOwn(
        world,
        `SessionManager.forkFrom(${JSON.stringify(file)}, "/", process.env.HOME + "/forks")`,
      );
      fs.rmSync(world.path("forks"), { recursive: true });
      return sample;
    };
    const samples = await race(
      size < 1000 ? 7 : 3,
      () => copyAndRemove(world, file),
      ours,
      ...(size < 1000 ? [fork] : []),
    );
    return row(`\`mv\`, ${size.toLocaleString("en")} MB`, samples, "`forkFrom`");
  };

const from =
  (count: number): Bench =>
  async (world) => {
    generate(world.folderOf(world.a), world.a, count, 0.1 * MB);
    const next = toAndFro(world);
    let at = world.a;
    const ours = (): Sample => {
      const [old, to] = next();
      at = to;
      return program(world.env, BINARY, "mv", "--from", old, to);
    };
    return row(
      `\`mv --from\`, ${count.toLocaleString("en")} sessions`,
      await race(count < 10_000 ? 9 : 3, () => copyAndRemove(world, world.folderOf(at)), ours),
    );
  };

const ls: Bench = async (world) => {
  const files = Array.from({ length: 30 }, (_, index) =>
    generate(world.folderOf(`/p${index}`), `/p${index}`, 100, 0.1 * MB),
  ).flat();
  const firstLines = (): Sample => program(world.env, "head", "-qn1", ...files);
  const samples = await race(
    5,
    firstLines,
    () => program(world.env, BINARY, "ls", "--all"),
    () => pisOwn(world, "await SessionManager.listAll()"),
  );
  return row("`ls --all`, 3,000 sessions", samples, "`listAll`");
};

/** What the editor waits for: one call to a running helper. Every entry matches, which is the worst case. */
const tab: Bench = async (world) => {
  for (let index = 0; index < 10_000; index++) world.mkdir(`a/directory-${index}`);
  const helper = spawn(BINARY, ["serve"], { env: world.env });
  const lines = createInterface({ input: helper.stdout });
  const call = (message: object): Promise<unknown> => {
    helper.stdin.write(`${JSON.stringify({ id: 1, ...message })}\n`);
    return once(lines, "line").then(([line]) => JSON.parse(line).ok ?? Promise.reject(new Error(line)));
  };
  await once(lines, "line");
  helper.stdin.write(`${JSON.stringify({ dir: world.a, pid: process.pid, args: [] })}\n`);
  await call({ op: "open", recover: false, session: { seat: 1, id: "s", file: null, cwd: world.a, draft: false } });
  const samples = await race(
    31,
    () => timed(() => fs.readdirSync(world.a)),
    () => timed(() => call({ op: "complete", seat: 1, text: "" })),
  );
  helper.stdin.end();
  return row("Tab, 10,000 directories", samples);
};

const start: Bench = async (world) => {
  const startWith = (load: string[]) => async (): Promise<Sample> => {
    let pi: { quit(): Promise<void> } | undefined;
    const sample = await timed(async () => {
      pi = await world.rpc({ load });
    });
    await pi?.quit();
    return sample;
  };
  const empty = world.extension("empty.ts", "");
  const samples = await race(61, startWith([]), startWith([REPO]), startWith([empty]));
  return row("pi's start-up", samples, "With an empty extension");
};

const cache =
  (option: string): Bench =>
  async (world) => {
    const [file = ""] = generate(world.folderOf(world.a), world.a, 1, 0.3 * MB);
    const pi = await world.talking({ args: ["--session", file] });
    await pi.moveTo(option + world.b);
    await pi.say("next");
    return `| Prefix shared after \`/cwd ${option}PATH\`, 300 kB | | ${(100 * sharedPrefix(world.model.requests[0], world.model.requests[1])).toFixed(1)}% | | |`;
  };

const BENCHES: Record<string, Bench[]> = {
  cwd: [cwd(2), cwd(100), cwd(2, 30_000)],
  mv: [mv(200), mv(2000)],
  from: [from(3000), from(30_000)],
  ls: [ls],
  tab: [tab],
  start: [start],
  cache: [cache(""), cache("--keep-cache ")],
};

console.log(HEADING);
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHES)) {
  const benches = BENCHES[name];
  if (!benches) throw new Error(`no row "${name}"; there are: ${Object.keys(BENCHES).join(", ")}`);
  for (const bench of benches) {
    const world = await World.create();
    console.log(await bench(world).finally(() => world.destroy()));
  }
}
