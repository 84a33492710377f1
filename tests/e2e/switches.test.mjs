// Other switches, forks and reloads around a move, and the moments in which a lease could have a gap.

import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname } from "node:path";
import { gate } from "./support/gate.mjs";
import { ended, until } from "./support/wait.mjs";
import { coreScenario, entriesOf, headerOf, scenario } from "./support/world.mjs";

/** A closed session of `a`, with something said in it. */
async function closedSession(world) {
  const pi = await world.talking();
  const { sessionFile, sessionId } = await pi.state();
  await pi.quit();
  return { file: sessionFile, id: sessionId };
}

const filesOf = (world, id) => world.sessionFiles().filter((file) => file.endsWith(`${id}.jsonl`));
const hasWaitingShell = (world) => world.files().some((file) => file.endsWith(".waiting"));

coreScenario("a clone, /new or /resume during a move is cancelled, and says so", async (world) => {
  const other = await closedSession(world);
  const slow = gate(world, "session_before_switch", `event.targetSessionFile?.includes("-b--")`);
  const pi = await world.talking({ after: [slow.extension] });
  const { sessionId } = await pi.state();
  const moving = world.cli("mv", sessionId, world.b);
  await slow.reached();
  for (const [type, fields] of [["clone"], ["new_session"], ["switch_session", { sessionPath: other.file }]])
    assert.equal((await pi.send(type, fields)).cancelled, true, type);
  assert.equal(pi.notices().match(/cancelled, because the session is being moved/g).length, 3);
  slow.open();
  assert.match((await moving).stdout, /^Moved/);
  assert.deepEqual(filesOf(world, sessionId), [await pi.file()]);
  assert.match(JSON.stringify(await pi.send("get_messages")), /first question/);
  assert.equal(world.sessionFiles().length, 2);
});

scenario("`mv` during a clone waits for it, and then moves the session that pi has left", async (world) => {
  const slow = gate(world, "session_before_fork");
  const pi = await world.talking({ after: [slow.extension] });
  const { sessionId } = await pi.state();
  const cloning = pi.send("clone");
  await slow.reached();
  const moving = world.cli("mv", sessionId, world.b, "--json");
  await until(() => hasWaitingShell(world));
  slow.open();
  assert.equal((await cloning).cancelled, false);
  const { status, pid, path } = JSON.parse((await moving).stdout);
  assert.deepEqual([status, pid, filesOf(world, sessionId)], ["moved", undefined, [path]]);
  await until(() => world.leased().join() !== "");
  assert.deepEqual(world.leased(), [await pi.file()]);
});

scenario(
  "however a clone and `mv` overlap, the lease lists what is open and each session has one file",
  async (world) => {
    const pi = await world.talking();
    for (let round = 0; round < 12; round++) {
      const { sessionId } = await pi.state();
      const target = world.mkdir(`place-${round}`);
      const moving = world.cli("mv", sessionId, target);
      // Each round lets pi answer one more command first, which shifts the moment.
      await until(() => hasWaitingShell(world) || world.exists(world.folderOf(target)));
      for (let call = 0; call < round * 3; call++) await pi.state();
      await pi.send("clone");
      const { code, stderr } = await moving;
      assert.equal(code, 0, stderr);
      await until(async () => world.litter().length === 0 && world.leased().join() === (await pi.file()));
      assert.deepEqual(filesOf(world, sessionId).map(dirname), [world.folderOf(target)]);
    }
  },
);

scenario("a switch that outlasts our patience is followed by the move, and nothing is split", async (world) => {
  const fork = gate(world, "session_before_fork");
  const ours = gate(world, "session_before_switch");
  const pi = await world.talking({ after: [fork.extension, ours.extension] });
  const { sessionId } = await pi.state();
  const cloning = pi.send("clone");
  await fork.reached();
  const moving = pi.command("/cwd ../b");
  await ours.reached();
  fork.open();
  await cloning;
  ours.open();
  assert.match(await moving, /Moved to/);
  assert.equal((await pi.state()).sessionId, sessionId);
  await until(async () => world.litter().length === 0 && world.leased().join() === (await pi.file()));
  assert.deepEqual(filesOf(world, sessionId), [await pi.file()]);
});

scenario("a reload in the middle of a move is followed by the move", async (world) => {
  const slow = gate(world, "session_before_switch");
  const pi = await world.talking({ after: [slow.extension] });
  const moving = pi.command("/cwd ../b");
  await slow.reached();
  await pi.command("/reload-now");
  slow.open();
  assert.match(await moving, /Moved to/);
  assert.equal(await world.onlyFile(), await pi.file());
  assert.deepEqual(world.leased(), [await pi.file()]);
});

for (const event of ["session_before_switch", "session_shutdown"]) {
  scenario(`a session is leased from ${event} of a /resume on`, async (world) => {
    const { file, id } = await closedSession(world);
    const slow = gate(world, event);
    const pi = await world.rpc({ after: [slow.extension] });
    const resuming = pi.send("switch_session", { sessionPath: file });
    await slow.reached();
    const moving = world.start("mv", id, world.b);
    await until(() => /Waiting for pi \(process \d+\), which is opening the session/.test(moving.stderr));
    assert.ok(world.exists(file));
    slow.open();
    await resuming;
    assert.match((await moving.done).stdout, /^Moved .* in its running pi/);
    await pi.say("second question");
    assert.match(world.read(await world.onlyFile()), /first question.*second question/s);
  });
}

scenario("a vetoed /resume gives its lease back, and one of a file that has moved is cancelled", async (world) => {
  const { file, id } = await closedSession(world);
  const veto = world.extension(
    "veto.js",
    `pi.on("session_before_switch", () => ({ cancel: !fs.existsSync("../allowed") }));`,
  );
  const pi = await world.rpc({ after: [veto] });
  await pi.send("switch_session", { sessionPath: file });
  assert.equal(JSON.parse((await world.cli("mv", id, world.b, "--json")).stdout).pid, undefined);
  world.write("allowed", "");
  assert.equal((await pi.send("switch_session", { sessionPath: file })).cancelled, true);
  assert.match(pi.notices(), /that session has been moved to/);
});

scenario("a session that is moved while pi is starting is not split", async (world) => {
  const { file, id } = await closedSession(world);
  const slow = gate(world, "session_start");
  const appender = world.extension("appender.js", `pi.on("session_start", () => pi.appendEntry("early"));`);
  const starting = world.rpc({ before: [slow.extension, appender], args: ["--session", file] });
  await slow.reached();
  assert.equal((await world.cli("mv", id, world.b)).code, 0);
  slow.open();
  const pi = await starting;
  await pi.say("second question");
  assert.match(pi.notices(), /was moved to .*\/b while pi was starting/);
  assert.match(world.read(await world.onlyFile()), /first question.*"early".*second question/s);
});

scenario("a stopped pi whose helper was killed is still protected", async (world) => {
  const pi = await world.talking();
  const [file, helper] = [await pi.file(), await pi.helper()];
  pi.child.kill("SIGSTOP");
  process.kill(helper, "SIGKILL");
  await ended(helper);
  const moving = world.start("mv", file, world.b);
  await until(() => moving.stderr.includes(`Waiting for pi (process ${pi.child.pid})`));
  assert.ok(world.exists(file));
  pi.child.kill("SIGCONT");
  assert.match((await moving.done).stdout, /^Moved .* in its running pi/);
  await pi.say("second question");
  assert.equal(entriesOf(await world.onlyFile())[0].cwd, world.b);
});

for (const args of [[], ["--session", "notes.jsonl"]]) {
  scenario(
    `a helper that is restarted after the hand-over finishes the move when pi quits (${args})`,
    async (world) => {
      const [shutdown, start] = [
        gate(world, "session_shutdown"),
        gate(world, "session_start", `event.reason === "resume"`),
      ];
      const pi = await world.talking({ args, after: [shutdown.extension, start.extension] });
      const helper = await pi.helper();
      pi.command("/cwd ../b").catch(() => {});
      await shutdown.reached();
      process.kill(helper, "SIGKILL");
      await pi.helper(helper);
      shutdown.open();
      await start.reached();
      await pi.kill();
      await world.helpersGone();
      assert.equal(headerOf(await world.onlyFile()).cwd, world.b);
      assert.match(fs.readFileSync(await world.onlyFile(), "utf8"), /first question/);
    },
  );
}
