// Killing pi and its helper in the middle of a move, and second processes.

import assert from "node:assert/strict";
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { ended, until } from "./support/wait.mjs";
import { bodyOf, coreScenario, entriesOf, headerOf, scenario } from "./support/world.mjs";

/** A pi that is stuck in `event` of a move to `b`, until the file `go` appears. */
async function stuckIn(world, event, args = []) {
  const pause = world.extension(
    "pause.js",
    `pi.on("${event}", async ({ reason }) => {
      if (reason !== "resume") return;
      pi.appendEntry("said-in-the-pause");
      fs.writeFileSync(process.env.HOME + "/paused", "");
      while (!fs.existsSync(process.env.HOME + "/go")) await new Promise((done) => setTimeout(done, 5));
      return { cancel: fs.readFileSync(process.env.HOME + "/go", "utf8") === "veto" };
    });`,
  );
  const pi = await world.talking({ after: [pause], args });
  const [file, helper] = [await pi.file(), await pi.helper()];
  const body = bodyOf(file);
  const moving = pi.command("/cwd ../b").catch(() => "killed");
  await until(() => world.exists("paused"));
  const assertWhole = (found) =>
    assert.ok(bodyOf(found).startsWith(body) && bodyOf(found).includes("said-in-the-pause"));
  return { pi, file, helper, moving, assertWhole };
}

async function killBoth(pi, helper) {
  // Stopped first, so that neither gets to react to the other's death.
  for (const signal of ["SIGSTOP", "SIGKILL"]) for (const pid of [pi.child.pid, helper]) process.kill(pid, signal);
  await Promise.all([pi.exited, ended(helper)]);
}

const MOMENTS = { session_before_switch: "a", session_shutdown: "b", session_start: "b" };
for (const [event, end] of Object.entries(MOMENTS)) {
  for (const [kind, args] of [
    ["", []],
    [" in place", ["--session", "notes.jsonl"]],
  ]) {
    scenario(`pi is killed in ${event} of a move${kind}: its helper settles it`, async (world) => {
      const { pi, assertWhole } = await stuckIn(world, event, args);
      await pi.kill();
      await world.helpersGone();
      assertWhole(await world.onlyFile());
      assert.equal(headerOf(await world.onlyFile()).cwd, world.path(end));
    });

    coreScenario(`the helper is killed in ${event} of a move${kind}: another finishes it`, async (world) => {
      const { pi, helper, moving, assertWhole } = await stuckIn(world, event, args);
      process.kill(helper, "SIGKILL");
      await pi.helper(helper);
      world.write("go", "");
      assert.match(await moving, /^info: Moved to/);
      assertWhole(await world.onlyFile());
      assert.equal(await world.onlyFile(), await pi.file());
      assert.ok((await pi.probe()).branch.includes("said-in-the-pause"));
    });
  }

  scenario(`both are killed in ${event}: the next command settles it`, async (world) => {
    const { pi, helper, assertWhole } = await stuckIn(world, event);
    await killBoth(pi, helper);
    assert.match((await world.cli("doctor")).stdout, /is unfinished/);
    assert.match((await world.cli("doctor", "--fix")).stdout, /^fixed: a move of session/);
    assertWhole(await world.onlyFile());
    assert.equal(dirname(await world.onlyFile()), world.folderOf(world.path(end)));
  });

  for (const where of ["a", "b"]) {
    scenario(
      `both are killed in ${event}: \`pi -c\` in ${where} settles it, on the file that it opened`,
      async (world) => {
        const { pi, helper, assertWhole } = await stuckIn(world, event);
        await killBoth(pi, helper);
        const next = await world.rpc({ cwd: world.path(where), args: ["-c"] });
        await next.say("after the crash");
        const file = await world.onlyFile();
        assertWhole(file);
        assert.deepEqual([file, headerOf(file).cwd], [await next.file(), world.path(where)]);
        assert.match(JSON.stringify(world.model.requests.at(-1)), /first question.*after the crash/);
      },
    );
  }
}

scenario("a veto after the helper was killed still restores the header", async (world) => {
  const { pi, file, helper, moving, assertWhole } = await stuckIn(world, "session_before_switch", [
    "--session",
    "notes.jsonl",
  ]);
  process.kill(helper, "SIGKILL");
  await pi.helper(helper);
  world.write("go.tmp", "veto");
  fs.renameSync(world.path("go.tmp"), world.path("go"));
  assert.match(await moving, /^error: another extension/);
  assertWhole(await world.onlyFile());
  assert.equal(headerOf(file).cwd, world.a);
});

scenario("the store is not locked at the trust prompt, and pi can be killed there", async (world) => {
  world.write("b/.pi/settings.json", {});
  const terminal = await world.tui();
  await terminal.submit("first question");
  await terminal.sees(/^ ok/m);
  await terminal.submit("/cwd ../b");
  await terminal.sees(/trust/i);

  const other = world.write("other.jsonl", '{"type":"session","id":"other"}\n');
  assert.equal((await world.cli("mv", other, world.b)).code, 0);
  fs.rmSync(other);

  process.kill(terminal.pid(), "SIGKILL");
  assert.equal(dirname(await world.onlyFile()), world.folderOf(world.b));
  assert.match(world.read(await world.onlyFile()), /first question/);
});

const linuxOnly = { skip: process.platform !== "linux" };
const late = `pi.on("session_shutdown", ({ reason }) => reason === "resume" && pi.appendEntry("farewell"));`;

scenario(
  "where no link can be made, late entries are carried over all the same",
  async (world) => {
    const env = world.helperUnder("-e inject=link,linkat,symlink,symlinkat:error=EPERM");
    const pi = await world.talking({ env, after: [world.extension("late.js", late)] });
    assert.equal(await pi.command("/cwd ../b"), `info: Moved to ${world.b}`);
    assert.match(world.read("trace"), /symlink.*INJECTED/);
    assert.equal(await world.onlyFile(), await pi.file());
    assert.ok((await pi.probe()).branch.includes("farewell"));
  },
  linuxOnly,
);

scenario(
  "across file systems",
  async (world) => {
    const far = fs.mkdtempSync("/dev/shm/pi-cwd-");
    world.atEnd(() => fs.rmSync(far, { recursive: true }));
    const pi = await world.talking({ args: ["--session-dir", "talks"], after: [world.extension("late.js", late)] });
    const name = basename(await pi.file());
    await pi.moveTo(far);
    assert.deepEqual([fs.readdirSync(world.path("a/talks")), fs.readdirSync(join(far, "talks"))], [[], [name]]);
    assert.ok((await pi.probe()).branch.includes("farewell"));
  },
  linuxOnly,
);

scenario(
  "a full disk refuses the move, and pi goes on",
  async (world) => {
    const pi = await world.talking({ env: world.helperUnder("-e inject=copy_file_range:error=ENOSPC") });
    const file = await pi.file();
    assert.match(await pi.command("/cwd ../new"), /^error: .*No space left/);
    await pi.say("still here");
    assert.equal(await world.onlyFile(), file);
    assert.ok(!world.exists("new"));
  },
  linuxOnly,
);

scenario("/cwd refuses while another pi has the session open, and a killed pi holds nothing", async (world) => {
  const pi = await world.talking();
  const other = await world.rpc({ args: ["-c"] });
  assert.match(
    await pi.command("/cwd ../b"),
    new RegExp(`^error: the session is open in pi \\(process ${other.child.pid}, in ${world.a}\\)`),
  );
  const refused = await world.cli("mv", await pi.file(), world.b);
  assert.deepEqual([refused.code, refused.stderr.match(/open in pi/g).length], [1, 2]);

  await killBoth(other, await other.helper());
  await pi.moveTo(world.b);
});

scenario("a pi that opens the old name in the middle of a move loses nothing", async (world) => {
  const { pi, moving, file } = await stuckIn(world, "session_shutdown");
  const other = await world.rpc({ args: ["-c"] });
  world.write("go", "");
  assert.match(await moving, /old file name stays until that pi has quit/);
  await other.say("from the other pi");
  await Promise.all([pi.quit(), other.quit()]);
  await world.helpersGone();
  await world.cli("doctor", "--fix");
  assert.equal(await world.onlyFile(), join(world.folderOf(world.b), basename(file)));
  assert.match(world.read(await world.onlyFile()), /from the other pi/);
});

scenario("an open fork is not rewritten, and doctor mends it later", async (world) => {
  const pi = await world.talking();
  const old = await pi.file();
  const fork = await world.rpc({ args: ["--fork", old] });
  const forkFile = await fork.file();
  await pi.moveTo(world.b);
  await until(() => /warning: the fork .* is open in pi/.test(pi.notices()));
  assert.equal(headerOf(forkFile).parentSession, old);
  await fork.quit();
  await world.cli("doctor", "--fix");
  assert.equal(headerOf(forkFile).parentSession, await pi.file());
});

scenario("doctor rejoins what a pi without the extension wrote after its file was moved", async (world) => {
  await world.pi(["-p", "first question"], { load: [] });
  const file = await world.onlyFile();
  // Started in another directory, this pi is not noticed.
  const pi = await world.rpc({ load: [], cwd: world.mkdir("elsewhere"), args: ["--session", file] });
  assert.equal((await world.cli("mv", file, world.b)).code, 0);
  await pi.say("into the void");
  await pi.quit();
  assert.notEqual(entriesOf(file)[0].type, "session");

  assert.match((await world.cli("doctor", "--fix")).stdout, /^fixed: .* has no header/);
  const next = await world.rpc({ cwd: world.b, args: ["-c"] });
  assert.equal(await world.onlyFile(), await next.file());
  assert.match(JSON.stringify(await next.send("get_messages")), /first question.*into the void/);
});
