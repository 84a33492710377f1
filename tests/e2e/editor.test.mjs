// The TUI, in tmux.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { never } from "./support/wait.mjs";
import { coreScenario, headerOf, scenario } from "./support/world.mjs";

coreScenario("repeated Tab descends through directories, and one Enter submits", async (world) => {
  world.mkdir("a/Source files/core/deep");
  world.write("a/Source.txt", "");
  world.write("a/Source files/core.txt", "");
  world.mkdir("a/Source files/.hidden");
  const terminal = await world.tui();
  await terminal.type("/cwd sou");
  for (const line of ["/cwd Source files/", "/cwd Source files/core/"]) {
    terminal.press("Tab");
    await terminal.edits(line);
  }
  terminal.press("Enter");
  await terminal.sees(/Moved to ~\/a\/Source files\/core *$/m);

  // Completion is now relative to the new directory, and without Tab no list takes the Enter.
  await terminal.type("/cwd d");
  terminal.press("Tab");
  await terminal.edits("/cwd deep/");
  terminal.press("C-u");
  await terminal.submit("/cwd ~/a/");
  await terminal.sees(/Moved to ~\/a *$/m);
});

scenario("Tab on an empty argument offers subdirectories, worktrees and recent directories", async (world) => {
  const tree = world.worktree();
  world.mkdir("a/docs");
  world.write(`${world.folderOf(world.b)}/s.jsonl`, { type: "session", id: "s", cwd: world.b });
  const terminal = await world.tui();
  await terminal.type("/cwd ");
  terminal.press("Tab");
  await terminal.sees(/docs\/.*\n.*~\/trees\/second +worktree: feature.*\n.*~\/b +recent/);
  terminal.press("Tab");
  await terminal.edits("/cwd docs/");
  terminal.press("C-u");
  await terminal.edits("");
  await terminal.type("/cwd feat");
  terminal.press("Tab");
  await terminal.edits(`/cwd ${tree}/`);
});

scenario("a row of a list that typing has outdated is not taken", async (world) => {
  world.mkdir("a/docs");
  world.mkdir("a/src");
  const terminal = await world.tui();
  await terminal.type("/cwd ");
  terminal.press("Tab");
  await terminal.sees(/docs\/.*\n.*src\//);
  const helper = Number(execFileSync("pgrep", ["-P", String(terminal.pid()), "-f", "serve$"], { encoding: "utf8" }));
  process.kill(helper, "SIGSTOP");
  terminal.press("z", "Tab", "!");
  await terminal.edits("/cwd z!").finally(() => process.kill(helper, "SIGCONT"));
});

coreScenario("a move is one quiet line, and quitting prints a command that resumes", async (world) => {
  const target = world.mkdir("it's here");
  const terminal = await world.tui();
  await terminal.submit("first question");
  await terminal.sees(/^ ok/m);
  await terminal.submit(`/cwd ${target}`);
  const screen = await terminal.sees("Moved to");
  assert.deepEqual(screen.match(/(cwd:|Moved to) .*\S/g), ["Moved to ~/it's here"]);
  // Once the notice is gone, the move's entry shows in its place, wrapped if need be.
  const long = `${"long-".repeat(40)}end`;
  await terminal.submit("/cwd ../a");
  await terminal.sees("cwd: ~/a → ~/it's here");
  await terminal.type("/cwd ../");
  terminal.press("-l", long);
  await terminal.sees("end");
  terminal.press("Enter");
  await terminal.sees("(created)");
  await terminal.submit(`/cwd ${target}`);
  await terminal.sees(/cwd: ~\/a →\s+~\/[long\s-]+end/);

  terminal.press("C-d");
  const parting = await terminal.sees("[exit 0]");
  const [, resume] = parting.match(/^To resume this session: *\n(cd .*\S) *\n\[exit/m);
  assert.equal(parting.match(/--session /g).length, 1);
  const { stdout } = await world.run("sh", ["-c", `pi() { pwd; echo "$@"; }; ${resume}`]);
  assert.equal(stdout, `${target}\n--session ${headerOf(await world.onlyFile()).id}\n`);
});

scenario("the terminal shows ~ in errors, questions and warnings too", async (world) => {
  world.write("b/.pi/settings.json", { sessionDir: "chats" });
  world.write("file", "");
  const terminal = await world.tui();
  await terminal.submit("/cwd ../file");
  await terminal.sees("~/file");
  await terminal.submit("/cwd ../b");
  await terminal.sees("in ~/b/chats");
  terminal.press("Escape");
  assert.ok(!(await terminal.sees("Stayed in ~/a")).includes(world.home));
});

scenario("a queued message goes back to the editor", async (world) => {
  const terminal = await world.tui();
  world.model.script.push({ text: "half an answer", until: never });
  await terminal.submit("question");
  await terminal.sees("half an answer");
  await terminal.submit("queued behind");
  await terminal.sees("Steering: queued behind");
  await terminal.submit("/cwd ../b");
  await terminal.sees("Moved to");
  await terminal.edits("queued behind");
  assert.equal(world.model.requests.length, 1);
});

scenario("the near-match question, and Esc at the trust prompt", async (world) => {
  world.write("a/frontend/.pi/settings.json", {});
  const terminal = await world.tui();
  await terminal.submit("/cwd fronted");
  await terminal.sees(/Go to .*frontend.*\n.*Create .*fronted.*\n.*Cancel/);
  terminal.press("Enter");
  await terminal.sees(/trust/i);
  terminal.press("Escape");
  await terminal.sees("~/a/frontend is not trusted");
});

scenario("the agent moves itself and carries on", async (world) => {
  world.settings({ agentTool: true });
  world.mkdir("a/sub");
  world.model.script.push(
    { tools: [["change_directory", { path: "sub" }]] },
    { tools: [["bash", { command: "touch here" }]] },
    { text: "all done" },
  );
  const terminal = await world.tui();
  await terminal.submit("go");
  await terminal.sees("all done");
  assert.ok(world.exists("a/sub/here"));
});

scenario("Tab does not crash pi when the helper is gone for good", async (world) => {
  const copy = world.path("helper");
  fs.copyFileSync(world.env.PI_CWD_BIN, copy);
  const terminal = await world.tui({ env: { PI_CWD_BIN: copy } });
  fs.rmSync(copy);
  process.kill(Number((await world.run("pgrep", ["-P", String(terminal.pid()), "-f", "serve"])).stdout), "SIGKILL");
  await terminal.type("/cwd ../b");
  terminal.press("Tab", "Enter");
  await terminal.sees("cannot be started");
});
