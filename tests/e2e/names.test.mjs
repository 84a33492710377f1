// /cwd with a name in place of a path.

import assert from "node:assert/strict";
import fs from "node:fs";
import { coreScenario, scenario } from "./support/world.mjs";

/** `a` is a repository with the worktree `../api-login` and the branch `feature/pay`. */
function repository(world) {
  world.write("a/src/file", "");
  world.commit(world.a);
  world.git(world.a, "worktree", "add", "-b", "sign-in", "../api-login");
  world.git(world.a, "branch", "feature/pay");
}

const sessionIn = (world, dir) =>
  world.write(`${world.folderOf(world.mkdir(dir))}/s.jsonl`, { type: "session", id: dir, cwd: world.path(dir) });

scenario("in the TUI, a name is offered its matches, and Enter takes the best", async (world) => {
  repository(world);
  world.mkdir("web");
  sessionIn(world, "old/research-notes");
  const terminal = await world.tui({ cwd: world.mkdir("research") });
  const go = async (text, offers, end) => {
    await terminal.submit(`/cwd ${text}`);
    if (offers) {
      await terminal.sees(offers);
      terminal.press("Enter");
    }
    await terminal.sees(new RegExp(`Moved to ${end} *$`, "m"));
  };
  await go("../a", null, "~/a");
  await go(
    "research",
    /Go to ~\/research \(visited\).*\n.*Go to ~\/old\/research-notes \(recent\).*\n.*Create ~\/a\/research/,
    "~/research",
  );
  await go("../a/src", null, "~/a/src");
  await go("login", /Go to ~\/api-login\/src \(worktree: sign-in\)/, "~/api-login/src");
  await go("feature/pay", /Make a worktree for the branch feature\/pay/, "~/a-feature-pay/src");
  await go("../../web and fix the tests", /Go to ~\/web.*\n.*Create ~\/web and fix the tests/, "~/web");
  await go("./research", null, "~/web/research \\(created\\)");
  await terminal.submit("/cwd zoxx");
  await terminal.sees(/Nothing has that name.*\n.*Create ~\/web\/research\/zoxx/);
  terminal.press("Escape");
  await terminal.sees("Stayed in ~/web/research");
  assert.equal(world.exists("web/research/zoxx"), false);
  await go("unheard-of", /Create ~\/web\/research\/unheard-of/, "~/web/research/unheard-of \\(created\\)");
  assert.deepEqual(fs.readdirSync(world.a).sort(), [".git", "src"]);
});

coreScenario("for scripts, a name without an exact match is created, and the notice names the best", async (world) => {
  repository(world);
  const pi = await world.talking();
  const expected = {
    login: world.path("api-login"),
    "eature/pay": "`/cwd --worktree feature/pay`",
    "../b and more": world.b,
  };
  for (const [text, match] of Object.entries(expected)) {
    assert.equal(
      await pi.command(`/cwd ${text}`),
      `info: Moved to ${world.path("a", text)} (created); did you mean ${match}?`,
    );
    await pi.moveTo(world.a);
  }
  assert.match(await pi.command("/cwd feature/pay"), /^error: .* did you mean `\/cwd --worktree feature\/pay`\?/);
  assert.deepEqual(pi.dialogs(), []);
});

scenario("help and another system's path create nothing, in any mode", async (world) => {
  for (const path of [String.raw`Q:\Users\u\app`, "Q:/Users/u/app"]) {
    const { stderr } = await world.pi(["-p", "/cwd help", `/cwd ${path}`]);
    assert.match(stderr, /^\/cwd +show the directory.*is a path of another system/s);
  }
  assert.deepEqual(fs.readdirSync(world.a), []);
  world.mkdir("a/help");
  assert.equal((await world.pi(["-p", "/cwd help"])).stderr, `Moved to ${world.a}/help\n`);
});

scenario("a name that looks the same as an existing one finds it", async (world) => {
  const pi = await world.rpc();
  for (const [stored, typed] of [
    ["cafe\u0301/sub", "caf\u00e9/sub"],
    ["my\u00a0notes", "my notes"],
    ["plain", "pla\u200bin"],
  ]) {
    assert.equal(await pi.command(`/cwd ~/${world.mkdir(stored) && typed}`), `info: Moved to ${world.path(stored)}`);
  }
});

scenario("Tab matches any part of a place's name, after the directories here, and says what each is", async (world) => {
  repository(world);
  world.mkdir("a/payroll");
  sessionIn(world, "repayment");
  const terminal = await world.tui();
  await terminal.type("/cd pay");
  terminal.press("Tab");
  await terminal.sees(/payroll\/.*\n.*feature\/pay +branch, no worktree yet.*\n.*~\/repayment +recent/);
  terminal.press("Down", "Tab");
  await terminal.edits("/cd --worktree feature/pay");
  terminal.press("C-u");
  await terminal.edits("");
  await terminal.type("/cwd -w sig");
  terminal.press("Tab");
  await terminal.edits("/cwd -w sign-in");
});

coreScenario("/cd does what /cwd does, unless another extension has it", async (world) => {
  const pi = await world.talking();
  assert.equal(await pi.command("/cd ../b"), `info: Moved to ${world.b}`);
  assert.equal(await pi.command("/cd -"), `info: Moved to ${world.a}`);
  const theirs = world.extension(
    "cd.js",
    `pi.registerCommand("cd", { handler: (_, ctx) => ctx.ui.notify("theirs", "info") });`,
  );
  assert.equal(await (await world.rpc({ after: [theirs] })).command("/cd ../b"), "info: theirs");
});

scenario("in a monorepo, a name finds a tracked directory, and the top's .pi is said to be left", async (world) => {
  for (const dir of ["services/billing", "services/billing-api", "node_modules/billing"])
    world.write(`a/${dir}/file`, "");
  world.write("a/.gitignore", "node_modules\n");
  world.write("a/.pi/settings.json", {});
  world.trust({ [world.a]: true });
  world.commit(world.a);
  const terminal = await world.tui();
  await terminal.submit("/cwd bill");
  await terminal.sees(
    /Go to ~\/a\/services\/billing \(in this repository\).*\n.*Go to ~\/a\/services\/billing-api .*\n.*Create ~\/a\/bill/,
  );
  terminal.press("Escape");
  await terminal.sees("Stayed in");
  await terminal.submit("/cwd billing");
  await terminal.sees(
    /Moved to ~\/a\/services\/billing *\n.*pi does not load ~\/a\/\.pi \(settings\.json\) in a subdirectory/,
  );

  const pi = await world.talking();
  const refusal = `there is no billing here; did you mean ${world.a}/services/billing?\nhint: to create it here, run \`/cwd ./billing\``;
  assert.equal(await pi.command("/cwd billing"), `error: ${refusal}`);
  assert.deepEqual(pi.dialogs(), []);
  const printed = await world.pi(["-p", "/cwd billing", "task"]);
  assert.deepEqual([printed.code, printed.stderr.startsWith(refusal), world.exists("a/billing")], [1, true, false]);

  const asking = world.extension(
    "asking.js",
    `pi.registerCommand("go", { handler: () => new Promise((done) => pi.events.emit("pi-cwd:move", { path: "billing", done })) });`,
  );
  await (await world.rpc({ after: [asking] })).command("/go");
  assert.ok(world.exists("a/billing"));
});

scenario("in the TUI, a worktree's branch goes there, unless a directory has that name too", async (world) => {
  world.write("a/services/billing/file", "");
  repository(world);
  world.git(world.a, "worktree", "add", "-b", "billing", "../invoices");
  world.git(world.a, "worktree", "add", "-b", "sign-in-again", "../again");
  const terminal = await world.tui();
  await terminal.submit("/cwd sign-in");
  await terminal.sees("Moved to ~/api-login");
  await terminal.submit("/cwd billing");
  await terminal.sees("Go to ~/invoices (worktree: billing)");
});

scenario("in the TUI, two directories of one name are asked about", async (world) => {
  for (const dir of ["services/billing", "docs/billing"]) world.write(`a/${dir}/file`, "");
  world.commit(world.a);
  const terminal = await world.tui();
  await terminal.submit("/cwd billing");
  await terminal.sees(/Go to ~\/a\/\w+\/billing .*\n.*Go to ~\/a\/\w+\/billing /);
});
