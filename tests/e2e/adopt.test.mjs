// Sessions that were left behind, seen from inside pi.

import assert from "node:assert/strict";
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { no, pick, yes } from "./support/rpc.mjs";
import { until } from "./support/wait.mjs";
import { coreScenario, headerOf, scenario } from "./support/world.mjs";

async function talkIn(world, dir) {
  const pi = await world.talking({ cwd: world.mkdir(dir) });
  await pi.quit();
  await world.helpersGone();
}

coreScenario("after a rename, one notice says what was left behind, and /cwd --adopt brings it", async (world) => {
  await talkIn(world, "code/app");
  const file = await world.onlyFile();
  fs.renameSync(world.path("code"), world.path("projects"));
  const cwd = world.path("projects/app");
  assert.equal((await world.pi(["--no-session", "-p", "hello"], { cwd })).stderr, "");

  const first = await world.rpc({ cwd });
  await until(() => first.notices());
  assert.match(first.notices(), /^info: 1 session of this directory was left behind in ~\/code.* run `\/cwd --adopt`$/);
  await first.quit();
  const second = await world.rpc({ cwd });
  assert.equal(await second.command("/cwd --adopt"), `info: Moved 1 session to ${cwd}, from ${world.path("code/app")}`);
  assert.doesNotMatch(second.notices(), /To bring it here/);
  assert.deepEqual([await world.onlyFile(), second.dialogs()], [join(world.folderOf(cwd), basename(file)), []]);
  await second.quit();
  assert.equal(await (await world.rpc({ cwd, args: ["-c"] })).file(), await world.onlyFile());
});

function fromLaptop(world, cwd) {
  return world.write(
    `${world.folderOf(cwd)}/2026_s.jsonl`,
    `${JSON.stringify({ type: "session", version: 3, id: "s", cwd })}\n`,
  );
}

scenario("a guess is asked about, and where nobody can be, the hint runs as printed", async (world) => {
  const file = fromLaptop(world, "/Users/u/code/shop");
  const cwd = world.mkdir("code/shop");
  const pi = await world.rpc({ cwd });
  pi.answers.push(no, yes);
  await pi.command("/cwd --adopt");
  assert.match(pi.dialogs()[0].title, /^Move 1 session of \/Users\/u/);
  assert.ok(world.exists(file));
  await pi.command("/cwd --adopt");
  assert.equal(headerOf(await world.onlyFile()).cwd, cwd);
  await world.cli("undo");

  // As after `pi install`, the shell has no command `pi-cwd`.
  const [, command] = (await world.pi(["-p", "/cwd --adopt"], { cwd })).stderr.match(/to accept the guesses: (.*)/);
  assert.equal((await world.run("sh", ["-c", command])).code, 0);
  assert.equal(headerOf(await world.onlyFile()).cwd, cwd);
});

scenario("of two likely places, the user chooses one", async (world) => {
  fromLaptop(world, "/Users/u/shop");
  const [, second] = ["work/one/shop", "work/two/shop"].map((dir) => world.mkdir(dir));
  const pi = await world.rpc({ cwd: world.path("work") });
  pi.answers.push(pick(second));
  await pi.command("/cwd --adopt");
  assert.equal(headerOf(await world.onlyFile()).cwd, second);
});

scenario("/cwd --adopt DIR brings sessions there, but not the one that is open", async (world) => {
  await talkIn(world, "code/my app");
  const pi = await world.talking({ cwd: world.mkdir("code/notes") });
  fs.renameSync(world.path("code"), world.path("projects"));
  fs.symlinkSync("projects", world.path("code"));
  const [app, notes] = [world.path("projects/my app"), world.path("projects/notes")];
  assert.match(await pi.command("/cwd --adopt ~/absent"), /^error: .*absent does not exist/);
  assert.ok((await pi.command("/cwd --adopt ~/projects")).includes(`run \`/cwd ${notes}\` first`));
  await pi.command(`/cwd ${notes}`);
  const moved = `info: Moved 1 session to ${app}, from ${world.path("code")}`;
  assert.equal(await pi.command("/cwd --adopt ~/projects"), moved);
  assert.equal(await pi.command("/cwd --adopt ../my app"), `info: Found no sessions that ${app} left behind`);
  assert.deepEqual(world.sessionFiles().map(dirname).sort(), [world.folderOf(app), world.folderOf(notes)]);
  await world.cli("undo");
  assert.ok(world.sessionFiles().some((file) => headerOf(file).cwd === world.path("code/my app")));
});

scenario("a rename is not a visit, so /cwd - goes to where the session was before", async (world) => {
  const pi = await world.talking({ cwd: world.mkdir("code/notes") });
  await pi.moveTo(world.mkdir("code/app"));
  await pi.quit();
  fs.renameSync(world.path("code"), world.path("projects"));
  await world.cli("mv", "--from", "code", "projects");
  const next = await world.rpc({ cwd: world.path("projects/app"), args: ["-c"] });
  assert.match(await next.command("/cwd"), /Been in: ~\/projects\/notes → ~\/projects\/app$/);
  assert.equal(await next.command("/cwd -"), `info: Moved to ${world.path("projects/notes")}`);
});

scenario(
  "after a rename, a project that was refused trust stays refused, and pi opens its subagent's session",
  async (world) => {
    await talkIn(world, "code/app");
    const parent = await world.onlyFile();
    const header = { type: "session", version: 3, id: "child", cwd: world.path("code/app"), parentSession: parent };
    world.write(join(dirname(parent), basename(parent, ".jsonl"), "run/session.jsonl"), `${JSON.stringify(header)}\n`);
    world.extension("code/app/.pi/extensions/own.js", `fs.writeFileSync(process.env.HOME + "/ran", "");`);
    world.trust({ [world.home]: true, [world.path("code/app")]: false });
    fs.renameSync(world.path("code/app"), world.path("code/shop"));
    const pi = await world.rpc({ cwd: world.b });
    await pi.moveTo(world.path("code"));
    await pi.command("/cwd --adopt");

    const child = world.sessionFiles().find((file) => file.endsWith("session.jsonl"));
    const opened = await world.rpc({ args: ["--session", child] });
    assert.deepEqual([await opened.bash("pwd"), world.exists("ran")], [world.path("code/shop"), false]);
    assert.ok(world.exists(headerOf(child).parentSession));
  },
);
