/** The shell commands. */

import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { BINARY, piPackage, type World } from "../tests/e2e/support/world.mjs";
import { type Bench, program, race, row, type Sample } from "./measure.ts";
import { generate, MB, toAndFro } from "./sessions.ts";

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

export const mv =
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

export const from =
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

export const ls: Bench = async (world) => {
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

/** The floor is `mv --from` of as many files as there are problems. */
export const doctor =
  (kind: "duplicates" | "fragments"): Bench =>
  async (world) => {
    program(world.env, BINARY, "install");
    const count = 3000;
    let files = generate(world.folderOf(world.a), world.a, count, 0.1 * MB);
    const next = toAndFro(world);
    let emptied = "";
    const move = (): Sample => {
      const [old, to] = next();
      emptied = dirname(files[0] ?? "");
      files = files.map((file) => join(world.folderOf(to), basename(file)));
      return program(world.env, BINARY, "mv", "--from", old, to);
    };
    const fix = (): Sample => {
      for (const file of files) {
        const stray = join(emptied, basename(file));
        if (kind === "duplicates") fs.copyFileSync(file, stray);
        else
          fs.writeFileSync(stray, `${JSON.stringify({ type: "custom", id: crypto.randomUUID(), parentId: "e100" })}\n`);
      }
      program(world.env, "sync");
      return program(world.env, BINARY, "doctor", "--fix");
    };
    return row(`\`doctor --fix\`, ${count.toLocaleString("en")} ${kind}`, await race(5, move, fix));
  };
