// A worktree for a remote's branch or a pull request, and one that has moved.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:net";
import { activeIn } from "./support/mise.mjs";
import { no, yes } from "./support/rpc.mjs";
import { until } from "./support/wait.mjs";
import { scenario } from "./support/world.mjs";

/** `api` is a clone, in a trusted folder. Pull request 12 adds an extension. Returns whether that has run. */
function withPullRequest(world) {
  world.commit(world.a);
  world.git(world.a, "switch", "--detach");
  world.extension("a/.pi/extensions/theirs.js", `fs.writeFileSync(${JSON.stringify(world.path("ran"))}, "");`);
  world.git(world.a, "add", "-A");
  world.git(world.a, "commit", "-m", "theirs");
  world.git(world.a, "update-ref", "refs/pull/12/head", "HEAD");
  world.git(world.a, "switch", "main");
  world.git(world.home, "clone", "a", "api");
  world.trust({ [world.home]: true });
  world.settings({ trustWorktrees: true, agentTool: true });
  return () => world.exists("ran");
}

scenario("a pull request is untrusted however it is entered, until a decision is saved for it", async (world) => {
  const hasRun = withPullRequest(world);
  const [api, tree] = [world.path("api"), world.path("api-pr-12")];
  const pi = await world.talking({ cwd: api });
  const warning = /^warning: This is a stranger's code, from pull request #12, so it is untrusted until/m;
  assert.match(await pi.moveTo("-w #12"), warning);
  for (const way of ["-", "-w pr-12", tree]) {
    await pi.moveTo(api);
    assert.match(await pi.moveTo(way), /^warning: This is a stranger's code, from pull request #12\.$/m);
  }
  await pi.moveTo(api);
  assert.equal((await world.cli("mv", await pi.file(), tree)).code, 0);
  await pi.quit();
  await world.pi(["-c", "-p", "later"], { cwd: tree });
  await world.pi(["-p", "without a helper"], { cwd: tree, env: { PI_CWD_BIN: "/bin/false" } });
  world.model.script.push({ tools: [["change_directory", { path: tree }]] });
  assert.match((await world.pi(["-p", "go"], { cwd: api })).stderr, /^Moved to .*\nThis is a stranger's code/);
  assert.ok(!hasRun());

  world.trust({ [tree]: true });
  assert.equal((await world.pi(["-p", "/cwd -w pr-12"], { cwd: api })).stderr, `Moved to ${tree}\n`);
  assert.ok(hasRun());
});

scenario("a pull request's .envrc and mise.toml do not run, though those tools trust all around it", async (world) => {
  world.commit(world.a);
  world.git(world.home, "clone", "a", "api");
  world.write("a/.envrc", "export BY_DIRENV=1");
  world.write("a/mise.toml", '[env]\nBY_MISE = "2"');
  world.git(world.a, "add", "-A");
  world.git(world.a, "commit", "-m", "theirs");
  world.git(world.a, "update-ref", "refs/pull/12/head", "HEAD");
  world.write(".config/direnv/direnv.toml", `[whitelist]\nprefix = ["${world.home}"]`);
  world.write(".config/mise/config.toml", `[settings]\ntrusted_config_paths = ["${world.home}"]`);
  world.env.MISE_OFFLINE = "1";
  const pi = await world.talking({ cwd: world.path("api"), env: await activeIn(world, world.path("api")) });
  await pi.moveTo("-w #12");
  assert.match(await pi.command("/cwd ."), /loaded only after \/trust/);
  assert.equal(await pi.bash("echo [$BY_DIRENV$BY_MISE]"), "[]");

  world.trust({ [world.path("api-pr-12")]: true });
  await pi.command("/cwd .");
  assert.equal(await pi.bash("echo [$BY_DIRENV$BY_MISE]"), "[12]");
});

scenario("under --approve a pull request is asked about before anything is made", async (world) => {
  const hasRun = withPullRequest(world);
  const options = { cwd: world.path("api") };
  const refusal = /pull request #12, a stranger's code, which you have not trusted, and nobody can be asked/;
  assert.match((await world.pi(["--approve", "-p", "/cwd -w #12"], options)).stderr, refusal);
  const pi = await world.talking({ ...options, args: ["--approve"] });
  pi.answers.push(no, no, yes);
  assert.match(await pi.command("/cwd -w #12"), /^info: Stayed/);
  assert.equal(world.git(options.cwd, "for-each-ref", "refs/heads/pr-12", "refs/pi-cwd"), "");

  await world.pi(["-p", "/cwd -w #12"], options);
  assert.match((await world.pi(["--approve", "-p", "/cwd ../api-pr-12"], options)).stderr, refusal);
  assert.match(await pi.command("/cwd ../api-pr-12"), /^info: Stayed/);
  assert.ok(!hasRun());
  assert.match(await pi.moveTo("-w #12"), /because of --approve pi trusts it for this run/);
  assert.deepEqual([hasRun(), pi.dialogs().length], [true, 3]);
});

/** Makes `a` a repository whose remote takes connections, and never answers. Returns those. */
async function withSilentRemote(world) {
  const clients = [];
  const server = createServer((client) => clients.push(client.resume())).listen(0, "127.0.0.1");
  world.atEnd(() => server.close());
  await once(server, "listening");
  world.commit(world.a);
  world.git(world.a, "remote", "add", "origin", `git://127.0.0.1:${server.address().port}/x`);
  return clients;
}

scenario("a slow fetch is named, and Esc stops it", async (world) => {
  const clients = await withSilentRemote(world);
  world.git(world.a, "update-ref", "refs/remotes/origin/theirs", "HEAD");
  const terminal = await world.tui();
  await terminal.submit("/cwd -w origin/theirs");
  await terminal.sees("Fetching origin/theirs. Press Esc to stop.");
  terminal.press("Escape");
  await terminal.sees("interrupted");
  await until(() => clients[0].destroyed);
  assert.deepEqual([world.git(world.a, "branch"), world.exists("a-theirs")], ["* main\n", false]);
});

scenario("a new task does not wait long for a silent remote, and Esc skips the wait", async (world) => {
  await withSilentRemote(world);
  world.git(world.a, "update-ref", "refs/remotes/origin/main", "HEAD");
  world.git(world.a, "branch", "-u", "origin/main");
  const made = (name) =>
    `Made a worktree for the branch ${name}, which is new and starts from main (origin has not answered).`;
  const [pi, terminal] = [await world.rpc(), await world.tui()];
  assert.equal((await pi.moveTo("-w one")).split("\n").at(-1), made("one"));
  await terminal.submit("/cwd -w two");
  await terminal.sees("Fetching origin/main.");
  terminal.press("Escape");
  assert.doesNotMatch(await terminal.sees(made("two")), /Warning|interrupted/);
});

scenario("a task that starts from the remote's newer code is trusted as its checkout is", async (world) => {
  world.commit(world.a);
  world.git(world.home, "clone", "a", "api");
  world.extension("a/.pi/extensions/new.js", `fs.writeFileSync(${JSON.stringify(world.path("ran"))}, "");`);
  world.commit(world.a);
  world.trust({ [world.path("api")]: true });
  const pi = await world.rpc({ cwd: world.path("api") });
  assert.match(await pi.moveTo("-w next"), /starts from origin\/main, 1 commit newer than main\.$/);
  assert.deepEqual([world.exists("ran"), world.exists("api/.pi")], [true, false]);
});

scenario("`/cwd -` follows `git worktree move`, and a restored worktree stays after a veto", async (world) => {
  world.write("a/src/file", "");
  const tree = world.worktree();
  const veto = `pi.on("session_before_switch", () => ({ cancel: fs.existsSync("${world.path("veto")}") }));`;
  const pi = await world.talking({ after: [world.extension("veto.js", veto)] });
  await pi.moveTo(`${tree}/src`);
  await pi.moveTo(world.b);
  const moved = world.path("elsewhere");
  world.git(world.a, "worktree", "move", tree, moved);
  assert.equal(await pi.command("/cwd -"), `info: Moved to ${moved}/src`);

  await pi.moveTo(world.a);
  world.git(moved, "switch", "--detach");
  world.git(moved, "commit", "--allow-empty", "-m", "detached");
  fs.rmSync(moved, { recursive: true });
  world.write("veto", "");
  pi.answers.push(yes);
  assert.match(await pi.command("/cwd -"), /^warning: The worktree .*elsewhere was made, and stays.\nerror: another/);
  assert.equal(world.git(moved, "log", "-1", "--format=%s"), "detached\n");
});
