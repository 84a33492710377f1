// A scratch home with a scripted model, in which real pi and the real binary run.

import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { test } from "node:test";
import { modelsJson, startModel } from "./model.mjs";
import { Rpc } from "./rpc.mjs";
import { Terminal } from "./terminal.mjs";
import { until } from "./wait.mjs";

export const REPO = resolve(import.meta.dirname, "../../..");
export const BINARY = process.env.PI_CWD_UNDER_TEST ?? join(REPO, "target/release/pi-cwd");
const NEWEST_PI = "1.11.0";
export const PI_VERSION = process.env.PI_VERSION ?? NEWEST_PI;
const SCENARIOS = process.env.SCENARIOS ?? (isNewest(PI_VERSION) ? "all" : "core");
const PROBE = join(import.meta.dirname, "probe.js");

function isNewest(version) {
  return [NEWEST_PI, "standalone"].includes(version);
}

export function piPackage(version = PI_VERSION) {
  const pinned = isNewest(version) ? REPO : join(REPO, `tests/e2e/pi-${version}`);
  return join(pinned, "node_modules/@earendil-works/pi-coding-agent");
}

function piCommand(version = PI_VERSION) {
  if (version === "standalone") return [join(REPO, ".tools/pi-standalone/pi")];
  return [process.execPath, join(piPackage(version), "dist/bundle/cli.js")];
}

/** A test with a world of its own, which runs on the newest pi. */
export function scenario(name, body, options) {
  if (SCENARIOS === "all") inNewWorld(name, body, options);
}

/** A scenario that installs the way users do, mostly from a release build, which only `make test-all` waits for. */
export function slowScenario(name, body) {
  if (SCENARIOS === "slow") inNewWorld(name, body, { timeout: 900_000 });
}

/** A scenario that also runs on the oldest supported pi and on a Mac's disk. */
export function coreScenario(name, body, options) {
  if (SCENARIOS !== "slow") inNewWorld(name, body, options);
}

function inNewWorld(name, body, options) {
  test(name, { timeout: 120_000, ...options }, async (context) => {
    const world = await World.create();
    context.after(() => world.destroy());
    await body(world);
  });
}

export class World {
  home = "";
  agentDir = "";
  /** Two project directories. */
  a = "";
  b = "";
  /** @type {NodeJS.ProcessEnv} */
  env = {};
  /** @type {{ script: object[], requests: object[], url: string, close(): void }} */
  model;
  #cleanups = [];

  static async create() {
    const world = new World();
    world.home = fs.realpathSync.native(fs.mkdtempSync(join(tmpdir(), "pi-cwd-")));
    world.agentDir = world.path(".pi/agent");
    world.model = await startModel();
    const identity = {
      GIT_AUTHOR_NAME: "t",
      GIT_AUTHOR_EMAIL: "t@localhost",
      GIT_COMMITTER_NAME: "t",
      GIT_COMMITTER_EMAIL: "t@localhost",
    };
    world.env = {
      PATH: process.env.PATH,
      HOME: world.home,
      LANG: "C.UTF-8",
      PI_OFFLINE: "1",
      PI_CWD_BIN: BINARY,
      GIT_CONFIG_SYSTEM: join(REPO, "tests/gitconfig"),
      ...identity,
      // The standalone pi of a scenario ends before Bun's optimizing compiler has paid for itself.
      BUN_JSC_useDFGJIT: "0",
      // The stand-in for a Mac's disk.
      ...(process.env.LD_PRELOAD && { LD_PRELOAD: process.env.LD_PRELOAD }),
    };
    world.write(".pi/agent/models.json", modelsJson(world.model.url));
    world.piSettings({});
    [world.a, world.b] = [world.mkdir("a"), world.mkdir("b")];
    return world;
  }

  async destroy() {
    // Whatever a failed cleanup left open would keep the tests from ending.
    const failures = [];
    for (const cleanup of this.#cleanups) await (async () => cleanup())().catch((error) => failures.push(error));
    this.model.close();
    if (failures.length > 0) throw failures[0];
    // A helper may still be clearing its lease away.
    await fs.promises.rm(this.home, { recursive: true, force: true, maxRetries: 10 });
  }

  atEnd(cleanup) {
    this.#cleanups.push(cleanup);
  }

  path(...parts) {
    return resolve(this.home, ...parts);
  }

  mkdir(path) {
    fs.mkdirSync(this.path(path), { recursive: true });
    return this.path(path);
  }

  /** A `TMPDIR` of its own. It shares only pi's cache of compiled extensions, without which a large one takes seconds. */
  tmpdir() {
    const [own, cache] = [this.mkdir("tmp"), "/tmp/jiti"];
    fs.mkdirSync(cache, { recursive: true });
    fs.symlinkSync(cache, join(own, "jiti"));
    return own;
  }

  write(path, content) {
    this.mkdir(dirname(path));
    fs.writeFileSync(
      this.path(path),
      typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
    return this.path(path);
  }

  read(path) {
    return fs.readFileSync(this.path(path), "utf8");
  }

  exists(path) {
    return fs.existsSync(this.path(path));
  }

  piSettings(settings) {
    this.write(".pi/agent/settings.json", {
      defaultProvider: "scripted",
      defaultModel: "one",
      quietStartup: true,
      ...settings,
    });
  }

  settings(settings) {
    this.write(".pi/agent/pi-cwd.json", settings);
  }

  /** pi's saved decisions about trust. */
  trust(decisions) {
    this.write(".pi/agent/trust.json", decisions);
  }

  /** An environment in which the helper runs under strace with `options`, for its first start only. */
  helperUnder(options) {
    const script = `#!/bin/sh
      [ -e "$HOME/trace" ] && exec '${BINARY}' "$@"
      exec strace -f -o "$HOME/trace" ${options} '${BINARY}' "$@"\n`;
    fs.chmodSync(this.write("helper", script), 0o755);
    return { PI_CWD_BIN: this.path("helper") };
  }

  /** An environment with `pi` on its `PATH`. */
  envWithPi() {
    const words = piCommand().map((word) => `'${word}'`);
    fs.chmodSync(this.write("bin/pi", `#!/bin/sh\nexec ${words.join(" ")} "$@"\n`), 0o755);
    return { ...this.env, PATH: `${this.path("bin")}:${this.env.PATH}` };
  }

  /** Writes an extension whose factory has `body`, and returns its path. */
  extension(path, body) {
    return this.write(
      path,
      `import { once } from "node:events";
import fs from "node:fs";\nexport default function (pi) {\n${body}\n}`,
    );
  }

  git(cwd, ...args) {
    return execFileSync("git", args, { cwd, env: this.env, stdio: "pipe", encoding: "utf8" });
  }

  /** Makes `dir` a repository, with all that is in it committed on the branch `main`. */
  commit(dir) {
    this.git(dir, "init", "-b", "main");
    this.git(dir, "add", "-A");
    this.git(dir, "commit", "--allow-empty", "-m", "first");
  }

  /** Makes `a` a repository with a second worktree, on the branch `feature`. */
  worktree() {
    this.commit(this.a);
    this.git(this.a, "worktree", "add", "-b", "feature", this.path("trees/second"));
    return this.path("trees/second");
  }

  folderOf(dir) {
    return join(this.agentDir, "sessions", `--${dir.slice(1).replace(/[/\\:]/g, "-")}--`);
  }

  /** Every file below `dir`. Other processes may be removing folders meanwhile. */
  files(dir = this.home) {
    let entries = [];
    try {
      entries = fs.readdirSync(dir, { withFileTypes: true });
    } catch (error) {
      if (error.code !== "ENOENT") throw error;
    }
    return entries.flatMap((entry) =>
      entry.isDirectory() ? this.files(join(dir, entry.name)) : join(dir, entry.name),
    );
  }

  sessionFiles() {
    return this.files()
      .filter((file) => file.endsWith(".jsonl"))
      .sort();
  }

  /** Temporary files and open journal records. */
  litter() {
    return this.files().filter((file) => /\/\.pi-cwd-|\/pi-cwd\/journal\//.test(file));
  }

  /** Waits until there is exactly one session file and no litter, and returns that file. */
  onlyFile() {
    const settled = () => this.litter().length === 0 && this.sessionFiles().length === 1 && this.sessionFiles()[0];
    return until(settled, () => `one file, not ${[...this.sessionFiles(), ...this.litter()].join(", ")}`);
  }

  /** The files that the leases list. */
  leased() {
    const leases = this.files().filter((file) => file.endsWith("lease.json"));
    return leases.flatMap((lease) => JSON.parse(this.read(lease)).sessions.map(({ file }) => file));
  }

  /** Waits until no helper holds a lease. */
  helpersGone() {
    return until(() => fs.readdirSync(this.path(".pi/agent/pi-cwd/leases")).length === 0);
  }

  #launch({ args = [], cwd = this.a, env, load = [REPO, PROBE], version }) {
    const extensions = load.flatMap((path) => ["-e", path]);
    return [[...piCommand(version), ...extensions, ...args], { cwd, env: { ...this.env, ...env } }];
  }

  /**
   * `before` and `after` are extensions to load around ours; `load` replaces them all.
   * @param {{ before?: string[], after?: string[], load?: string[], args?: string[], cwd?: string, env?: object }} options
   */
  async rpc({ before = [], after = [], ...options } = {}) {
    const [[command, ...args], spawning] = this.#launch({ load: [...before, REPO, PROBE, ...after], ...options });
    const pi = new Rpc(command, [...args, "--mode", "rpc"], spawning);
    this.atEnd(() => pi.kill());
    await pi.state();
    return pi;
  }

  /** A pi in which something has been said. */
  async talking(options) {
    const pi = await this.rpc(options);
    await pi.say("first question");
    return pi;
  }

  /** `first` is a screen that pi shows before it starts, and the key that answers it. */
  async tui({ first, ...options } = {}) {
    const terminal = new Terminal(this.path(`tmux-${this.#cleanups.length}`), ...this.#launch(options));
    this.atEnd(() => terminal.close());
    if (first) await terminal.sees(first[0]).then(() => terminal.press(first[1]));
    // Keys that come before the extensions have started are not theirs to see.
    await until(
      () => this.exists(".pi/agent/pi-cwd/leases") && this.files().some((file) => file.endsWith("lease.json")),
      () => terminal.screen(),
    );
    await terminal.sees(/\(scripted\) one/);
    return terminal;
  }

  /** pi, run to its end. */
  pi(args, options = {}) {
    const [[command, ...all], spawning] = this.#launch({ ...options, args });
    return this.run(command, all, spawning);
  }

  cli(...args) {
    return this.run(BINARY, args);
  }

  /** `pi-cwd ARGS`, with its output so far, and a promise `done` of its end. */
  start(...args) {
    return this.startProgram(BINARY, args);
  }

  startProgram(command, args) {
    const child = spawn(command, args, { cwd: this.home, env: this.env, stdio: ["ignore", "pipe", "pipe"] });
    const running = { child, stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"]) {
      child[stream].on("data", (text) => {
        running[stream] += text;
      });
    }
    running.done = once(child, "close").then(([code]) => ({ code, stdout: running.stdout, stderr: running.stderr }));
    this.atEnd(() => child.kill("SIGKILL"));
    return running;
  }

  /** Fails if the program panics, whatever the test goes on to check. */
  run(command, args, options) {
    return new Promise((done, fail) => {
      const report = (error, stdout, stderr) => {
        if (error?.code === 101 && stderr.includes("panicked")) fail(new Error(stderr));
        done({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr });
      };
      execFile(command, args, { cwd: this.home, env: this.env, maxBuffer: 1 << 28, ...options }, report).stdin.end();
    });
  }
}

export function entriesOf(file) {
  return fs
    .readFileSync(file, "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

export function headerOf(file) {
  return JSON.parse(fs.readFileSync(file, "utf8").split("\n")[0]);
}

export function bodyOf(file) {
  return fs.readFileSync(file, "utf8").replace(/^.*\n/, "");
}
