// pi never waits on us, and a shell that waits says for whom and can be interrupted.

import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { until } from "./support/wait.mjs";
import { BINARY, headerOf, scenario } from "./support/world.mjs";

const linuxOnly = { skip: process.platform !== "linux" };

/** `pi-cwd ARGS`, suspended just after its first `call`. Returns its process id and a promise of its end. */
async function suspended(world, call, ...args) {
  const { done } = world.startProgram("strace", [
    "-f",
    "-o",
    "trace",
    "-e",
    `inject=${call}:signal=STOP:when=1`,
    BINARY,
    ...args,
  ]);
  const stop = () => world.exists("trace") && world.read("trace").match(/^(\d+) +--- stopped by SIGSTOP/m);
  const pid = Number((await until(stop))[1]);
  world.atEnd(() => world.run("kill", ["-KILL", String(pid)]));
  return { pid, done };
}

function otherProject(world) {
  for (const id of ["x", "y"])
    world.write(
      `${world.folderOf("/old")}/2026_${id}.jsonl`,
      `${JSON.stringify({ type: "session", id, cwd: "/old" })}\n`,
    );
  return ["mv", "--from", "/old", world.mkdir("new")];
}

scenario(
  "while a move of another project is suspended, pi starts, switches, moves and quits",
  async (world) => {
    const stuck = await suspended(world, "fchmod", ...otherProject(world));
    const pi = await world.talking();
    const closed = await pi.file();
    await pi.send("clone");
    const fork = await pi.file();
    await pi.send("switch_session", { sessionPath: closed });
    await pi.moveTo(world.b);
    const parent = await pi.file();

    const second = world.start("mv", fork, world.mkdir("c"));
    await until(() => second.stderr.includes(`Waiting for another pi-cwd (process ${stuck.pid})`));
    second.child.kill("SIGINT");
    const { code, stderr } = await second.done;
    assert.deepEqual([code, /error: interrupted/.test(stderr)], [1, true]);

    process.kill(stuck.pid, "SIGCONT");
    assert.match((await stuck.done).stdout, /^Moved 2 sessions/);
    // Only the fork had to wait for the lock.
    await until(() => headerOf(fork).parentSession === parent);
    await pi.quit();
  },
  linuxOnly,
);

scenario(
  "a pi that opens a session which a suspended command is moving keeps it",
  async (world) => {
    const first = await world.talking();
    const file = await first.file();
    await first.quit();
    // By then the copy is published, and only deleting the old name is left.
    const stuck = await suspended(world, "renameat2", "mv", file, world.b);
    const pi = await world.rpc({ args: ["--session", file] });
    assert.match(await pi.command("/cwd ../c"), new RegExp(`another pi-cwd \\(process ${stuck.pid}\\) began to move`));
    await pi.say("second question");
    process.kill(stuck.pid, "SIGCONT");
    assert.equal((await stuck.done).code, 1);
    assert.equal(await world.onlyFile(), file);
    assert.match(world.read(file), /first question.*second question/s);
  },
  linuxOnly,
);

scenario("with its helper stopped, pi switches and quits", async (world) => {
  const pi = await world.talking();
  const helper = await pi.helper();
  world.atEnd(() => world.run("kill", ["-KILL", String(helper)]));
  process.kill(helper, "SIGSTOP");
  pi.child.kill("SIGTERM");
  await pi.exited;

  const next = await world.talking();
  const stopped = await next.helper();
  process.kill(stopped, "SIGSTOP");
  assert.equal((await next.send("new_session")).cancelled, false);
  await next.moveTo(world.b);
  assert.notEqual(await next.helper(), stopped);
});

/** Makes `a` a repository, and returns an environment in which git never ends. */
function endlessGit(world) {
  world.worktree();
  fs.chmodSync(world.write("slow/git", '#!/bin/sh\necho $$ > "$HOME/git-pid"\nexec sleep 600\n'), 0o755);
  return { PATH: `${world.path("slow")}:${process.env.PATH}` };
}

scenario("a git that does not answer is waited for aloud, and given up on", async (world) => {
  const pi = await world.talking({ env: endlessGit(world) });
  assert.equal(await pi.command("/cwd new"), `info: Waiting for git.\ninfo: Moved to ${world.a}/new (created)`);
  assert.throws(() => process.kill(Number(world.read("git-pid")), 0), /ESRCH/);
});

scenario("a pi that is killed while its helper waits for git leaves no lease", async (world) => {
  const pi = await world.talking({ env: endlessGit(world) });
  pi.command("/cwd --worktree topic").catch(() => {});
  await until(() => world.exists("git-pid"));
  await pi.kill();
  await world.helpersGone();
  assert.throws(() => process.kill(Number(world.read("git-pid")), 0), /ESRCH/);
});

scenario("Esc stops a wait", async (world) => {
  const terminal = await world.tui({ env: endlessGit(world) });
  await terminal.submit("/cwd --worktree topic");
  await terminal.sees("Waiting for git. Press Esc to stop.");
  terminal.press("Escape");
  await terminal.sees("interrupted");
  await terminal.submit("/cwd ../b");
  await terminal.sees("Moved to ~/b");
});

for (const signal of ["SIGINT", "SIGKILL"]) {
  scenario(`a request to a suspended pi is withdrawn by ${signal}`, async (world) => {
    const pi = await world.talking();
    const file = await pi.file();
    pi.child.kill("SIGSTOP");
    const moving = world.start("mv", file, world.b);
    await until(() => moving.stderr.includes("Waiting for pi"));
    moving.child.kill(signal);
    const { stderr } = await moving.done;
    if (signal === "SIGINT") assert.match(stderr, /the request was withdrawn/);
    pi.child.kill("SIGCONT");
    await pi.say("second question");
    // Requests are taken in order, so by this one's reply the first has been dealt with.
    assert.match((await world.cli("mv", file, world.a)).stdout, /^Already in/);
    assert.deepEqual([await world.onlyFile(), world.exists(world.folderOf(world.b))], [file, false]);
  });
}

scenario(
  "at a trust prompt, the shell says that pi is asking its user, and the session is listed once",
  async (world) => {
    world.write("b/.pi/settings.json", {});
    const terminal = await world.tui();
    await terminal.submit("first question");
    await terminal.sees(/^ ok/m);
    const { id } = headerOf(await world.onlyFile());
    const { code, stdout, stderr } = await world.cli("mv", id, world.b);
    assert.deepEqual([code, stdout.startsWith("Queued the move")], [0, true]);
    assert.match(stderr, /is asking its user a question/);
    assert.equal(JSON.parse((await world.cli("ls", "--all", "--json")).stdout).length, 1);
    assert.equal((await world.cli("doctor")).stdout, "No problems\n");
    assert.match((await world.cli("mv", id, "c")).stderr, /that pi is asking its user a question/);
    assert.match((await world.cli("undo")).stderr, /the last move is not finished/);
    terminal.press("Escape");
    assert.equal(dirname(await world.onlyFile()), world.folderOf(world.b));
  },
);

/** Starts a run that lasts until the returned function is called. */
async function keepBusy(world, pi) {
  const { promise, resolve } = Promise.withResolvers();
  const runs = pi.count("agent_settled");
  world.model.script.push({ text: "working", until: promise });
  await pi.startRun("work");
  return () => {
    resolve();
    return pi.settled(runs + 1);
  };
}

scenario("undo cancels a queued move, and leaves the command before it alone", async (world) => {
  const earlier = world.write(
    `${world.folderOf(world.a)}/2026_x.jsonl`,
    `${JSON.stringify({ type: "session", id: "x", cwd: world.a })}\n`,
  );
  await world.cli("mv", earlier, world.b);
  const pi = await world.rpc();
  const finish = await keepBusy(world, pi);
  assert.match((await world.cli("mv", await pi.file(), world.b)).stdout, /^Queued/);
  const { code, stderr } = await world.cli("undo");
  assert.deepEqual([code, /the queued move of .* is cancelled/.test(stderr)], [0, true]);
  await finish();
  assert.deepEqual(
    [await pi.command("/cwd"), world.exists(join(world.folderOf(world.b), "2026_x.jsonl"))],
    [`info: ${world.a}`, true],
  );
  assert.match((await world.cli("undo")).stderr, /nothing to undo/);
});

scenario("a queued undo keeps its record until it is done", async (world) => {
  const pi = await world.talking();
  await world.cli("mv", await pi.file(), world.b);
  await keepBusy(world, pi);
  assert.match((await world.cli("undo")).stdout, /^Queued/);
  await pi.kill();
  await world.helpersGone();
  assert.equal((await world.cli("undo")).code, 0);
  assert.equal(headerOf(await world.onlyFile()).cwd, world.a);
});

for (const [lack, injection] of [
  ["inotify", "inotify_init,inotify_init1:error=EMFILE"],
  ["inotify watches", "inotify_add_watch:error=ENOSPC"],
]) {
  scenario(
    `without ${lack}, a running pi still takes requests`,
    async (world) => {
      const pi = await world.talking({ env: world.helperUnder(`-e inject=${injection}`) });
      assert.match((await world.cli("mv", await pi.file(), world.b)).stdout, /^Moved/);
      assert.match(world.read("trace"), /inotify.*INJECTED/);
    },
    linuxOnly,
  );
}

scenario(
  "without file locks, pi starts quietly and /cwd says the cause and the remedy",
  async (world) => {
    const pi = await world.talking({ env: world.helperUnder("-e inject=flock:error=ENOLCK") });
    assert.equal(pi.notices(), "");
    assert.match(await pi.command("/cwd ../new"), /^error: cannot lock a file in .*\nhint: moving needs file locks/);
    assert.deepEqual([await world.onlyFile(), world.exists("new")], [await pi.file(), false]);
  },
  linuxOnly,
);
