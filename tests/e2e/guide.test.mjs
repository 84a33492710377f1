// Types the recipes of docs/guide.md into a real shell and real pi, and waits for what they say will be seen.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { PLAIN, succeeds } from "./support/first-steps.mjs";
import { Terminal } from "./support/terminal.mjs";
import { until } from "./support/wait.mjs";
import { BINARY, headerOf, REPO, scenario } from "./support/world.mjs";

const API = "code/api";
const KEYS = { "↓": "Down", "⏎": "Enter" };

/** What each recipe starts from, and what has to be true at its end. */
const RECIPES = {
  "Research here, and build there": {
    after: async (world) => assert.equal(headerOf(await world.onlyFile()).cwd, world.path("notes")),
  },
  "Work in a monorepo": {
    before(world) {
      world.write("code/shop/services/billing/index.js", "");
      world.write("code/shop/.pi/settings.json", {});
      world.commit(world.path("code/shop"));
      world.trust({ [world.path("code")]: true });
    },
  },
  "Do each task in a worktree": {
    before(world) {
      world.git(world.home, "clone", "--bare", API, "forge");
      world.git(world.path(API), "remote", "add", "origin", world.path("forge"));
      world.git(world.path(API), "push", "-u", "origin", "main");
      world.model.script.push({ tools: [["write", { path: "login.js", content: "fixed" }]] });
    },
    beforeStep: (world, _index, text) => text === "pi" && squashOnServer(world, "fix-login"),
    after(world) {
      assert.deepEqual(
        [world.read("code/api-add-logout/login.js"), world.read(`${API}/login.js`)],
        ["fixed", "broken"],
      );
      const branches = world.git(world.path(API), "branch", "--format=%(refname:short)");
      assert.deepEqual([world.exists("code/api-fix-login"), branches], [false, "add-docs\nadd-logout\nmain\n"]);
    },
  },
  "Review a pull request": {
    before(world) {
      world.git(world.home, "clone", "--bare", API, "forge");
      pushToPullRequest(world, "first round");
      world.git(world.path(API), "remote", "add", "origin", world.path("forge"));
    },
    beforeStep: (world, index) => index === 3 && pushToPullRequest(world, "second round"),
    after: (world) => assert.equal(world.exists("code/api-pr-12"), false),
  },
  "Come back tomorrow": { before: (world) => talk(world, "/cwd -w fix-login", "Fix the login") },
  "Rename a project, or change machines": {
    async before(world) {
      await talk(world, "hello");
      const header = { type: "session", version: 3, id: "laptop", cwd: "/Users/u/code/api" };
      world.write("from-laptop/sessions/--Users-u-code-api--/1_laptop.jsonl", `${JSON.stringify(header)}\n`);
    },
    after: (world) => assert.equal(fs.readdirSync(world.folderOf(world.path("projects/api"))).length, 2),
  },
  "Something went wrong": { before: (world) => talk(world, "hello") },
};

function pushToPullRequest(world, message) {
  const commit = world.git(world.path("forge"), "commit-tree", "-p", "HEAD", "-m", message, "HEAD^{tree}").trim();
  world.git(world.path("forge"), "update-ref", "refs/pull/12/head", commit);
}

function squashOnServer(world, branch) {
  const git = (...args) => world.git(world.path("forge"), ...args).trim();
  git("update-ref", "HEAD", git("commit-tree", "-p", "HEAD", "-m", "squashed", `${branch}^{tree}`));
  git("branch", "-D", branch);
}

async function talk(world, ...messages) {
  await succeeds(world.pi(["-p", ...messages], { ...PLAIN, cwd: world.path(API) }));
  await world.helpersGone();
}

/** A user who has installed pi-cwd, and has notes and one repository. */
async function settleIn(world) {
  world.env = { ...world.envWithPi(), PS1: "$ " };
  delete world.env.PI_CWD_BIN;
  fs.symlinkSync(BINARY, world.path("bin/pi-cwd"));
  await succeeds(world.cli("install"));
  world.mkdir("notes");
  world.write(`${API}/login.js`, "broken");
  world.write(`${API}/.gitignore`, ".env\n");
  world.commit(world.path(API));
  world.write(`${API}/.env`, "KEY=1");
}

/** Each line that is typed, with a pattern for the lines below it. */
function stepsOf(recipe) {
  const transcript = Array.from(recipe.matchAll(/```console\n(.*?)```/gs), ([, lines]) => lines).join("");
  return transcript.split(/^(?=[$>] )/m).map((step) => {
    const [typed, ...shown] = step.trimEnd().split("\n");
    const literal = (line) => line.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    const pattern = (line) => literal(line).replaceAll("…", ".*").replaceAll(" ", "\\s+");
    return { prompt: typed[0], text: typed.slice(2), shown: new RegExp(shown.map(pattern).join("[\\s\\S]*")) };
  });
}

async function runInShell(terminal, command) {
  terminal.press("C-l");
  await terminal.sees(/^[^\n]*\$\s*$/);
  terminal.press(`${command}; echo "[status $?]"`, "Enter");
}

async function take(world, terminal, { prompt, text, shown }) {
  const startsPi = prompt === "$" && /^(pi|pi-cwd resume)( |$)/.test(text);
  const requests = world.model.requests.length;
  if (prompt === "$") await runInShell(terminal, text);
  else if (text.endsWith("⏎")) terminal.press(...text.split(" ").map((key) => KEYS[key]));
  else await terminal.submit(text);

  if (startsPi) {
    await until(() => world.leased().length > 0);
    await terminal.sees(/\(scripted\) one/);
  } else if (text === "/quit") {
    await terminal.sees(/\[status 0\]/);
    await world.helpersGone();
  } else if (prompt === "$") {
    assert.match(await terminal.sees(/\[status \d+\]/), /\[status 0\]/);
  }
  await terminal.sees(shown);
  const isMessage = prompt === ">" ? /^\w/.test(text) : text.startsWith('pi "');
  if (isMessage) await until(() => world.model.requests.length > requests).then(() => terminal.sees(/^ ok\s*$/m));
}

const recipes = fs.readFileSync(join(REPO, "docs/guide.md"), "utf8").split("\n## ").slice(1);
for (const recipe of recipes) {
  const [title] = recipe.split("\n");
  scenario(`the guide: ${title}`, async (world) => {
    const { before, beforeStep, after } = RECIPES[title];
    await settleIn(world);
    await before?.(world);
    const terminal = new Terminal(world.path("tmux"), ["bash", "--norc"], { cwd: world.home, env: world.env });
    world.atEnd(() => terminal.close());
    for (const [index, step] of stepsOf(recipe).entries()) {
      beforeStep?.(world, index, step.text);
      await take(world, terminal, step);
    }
    await after?.(world);
  });
}

scenario("the manual's hook runs in a new worktree, and not when the branch changes", async (world) => {
  const [, hook] = fs.readFileSync(join(REPO, "docs/worktrees.md"), "utf8").match(/```sh\n(.*?)```/s);
  world.commit(world.a);
  fs.chmodSync(world.write("a/.git/hooks/post-checkout", hook), 0o755);
  fs.chmodSync(world.write("tools/npm", '#!/bin/sh\necho "$1 in $PWD" >> ~/calls\n'), 0o755);
  world.env.PATH = `${world.path("tools")}:${world.env.PATH}`;
  await (await world.talking()).moveTo("-w fix");
  world.git(world.path("a-fix"), "switch", "-c", "other");
  assert.equal(world.read("calls"), `ci in ${world.path("a-fix")}\n`);
});
