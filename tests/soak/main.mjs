// `make soak`: real pis and shell commands on one store, with kills and stops, in an order that the seed decides.
// Every acknowledged entry must end in exactly one file, no file may lack its header, and nothing may hang.

import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout } from "node:timers/promises";
import { until } from "../e2e/support/wait.mjs";
import { World } from "../e2e/support/world.mjs";

const [seconds, seed] = process.argv.slice(2).map(Number);
const HANG_MS = 60_000;

/** A generator of numbers in [0, 1). Each actor has its own, so that one's pace does not change another's choices. */
function generator(start) {
  let state = start;
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  return { next, pick: (list) => list[Math.floor(next() * list.length)] };
}

const world = await World.create();
const dirs = ["a", "b", "c", "my-app", "my/app"].map((dir) => world.mkdir(dir));
/** For each text that pi has acknowledged, the session that it was said in. */
const acknowledged = new Map();
const counts = {};
const log = [];
const deadline = Date.now() + seconds * 1000;

async function step(name, act) {
  counts[name] = (counts[name] ?? 0) + 1;
  log.push(`${Date.now() % 1e6} ${name}`);
  const hung = new AbortController();
  const hang = setTimeout(HANG_MS, undefined, { signal: hung.signal }).then(
    () => assert.fail(`${name} hangs`),
    () => {},
  );
  await Promise.race([act(), hang]).finally(() => hung.abort());
}

function signal(pid, name) {
  try {
    process.kill(pid, name);
  } catch {
    // It has ended by itself.
  }
}

async function suspend(pid, random) {
  signal(pid, "SIGSTOP");
  await setTimeout(random.next() * 1500);
  signal(pid, "SIGCONT");
}

/** One user at one pi, who starts another when it is killed. */
async function user(number, random) {
  let pi;
  const own = [];
  const fileOf = (id) => world.sessionFiles().find((file) => file.endsWith(`_${id}.jsonl`));
  const say = async () => {
    const text = `said-${number}-${acknowledged.size}-${random.next()}`;
    const { sessionId } = await pi.state();
    await pi.send("prompt", { message: text });
    const isAnswered = () =>
      pi.records.some(({ type, messages }) => type === "agent_end" && JSON.stringify(messages).includes(text));
    await until(
      async () => isAnswered() && !(await pi.state()).isStreaming,
      () => `${text}: ${pi.notices()}`,
    );
    acknowledged.set(text, sessionId);
    if (!own.includes(sessionId)) own.push(sessionId);
  };
  const start = async () => {
    // Without the flag pi locks trust.json, and crashes if a pi that we stopped or killed holds that lock.
    pi = await world.rpc({ cwd: random.pick(dirs), args: ["--no-approve"] });
    await say();
  };
  const move = () => pi.send("prompt", { message: `/cwd ${random.pick(dirs)}` });
  const duringMove = (act) => async () => {
    const helper = await pi.helper();
    await Promise.all([move(), setTimeout(random.next() * 80).then(() => act(helper))]);
  };
  const actions = {
    say: () => say(),
    "/cwd": move,
    "/cwd, then say": () => move().then(() => say()),
    clone: () => pi.send("clone").then(() => say()),
    "/new": () => pi.send("new_session").then(() => say()),
    "/resume": async () => {
      const sessionPath = fileOf(random.pick(own));
      if (sessionPath) await pi.send("switch_session", { sessionPath });
      await say();
    },
    "clone during /cwd": duringMove(() => pi.send("clone")),
    "kill the helper during /cwd": duringMove((helper) => signal(helper, "SIGKILL")),
    "stop the helper during /cwd": duringMove((helper) => suspend(helper, random)),
    "stop pi during /cwd": duringMove(() => suspend(pi.child.pid, random)),
    "kill pi during /cwd": async () => {
      const helper = await pi.helper();
      move().catch(() => {});
      await setTimeout(random.next() * 80);
      if (random.next() < 0.5) signal(helper, "SIGKILL");
      await pi.kill();
      // The next pi would wait half a minute for pi's own locks to go stale.
      for (const name of ["auth", "settings", "models-store"])
        fs.rmSync(`${world.agentDir}/${name}.json.lock`, { recursive: true, force: true });
      await start();
    },
  };
  await start();
  while (Date.now() < deadline) {
    const name = random.pick(Object.keys(actions));
    await step(name, actions[name]);
    assert.deepEqual(
      pi.records.filter(({ type }) => type === "extension_error"),
      [],
    );
  }
  await step("quit", () => pi.quit());
}

async function shell(random) {
  while (Date.now() < deadline) {
    const id = random.pick([...new Set(acknowledged.values())].slice(-6)) ?? "none";
    const mv = ["mv", id, random.pick(dirs)];
    const args = random.pick([
      mv,
      mv,
      mv,
      ["mv", "--from", random.pick(dirs), random.pick(dirs)],
      ["undo"],
      ["ls", "--all"],
    ]);
    const fate = random.pick(["", "", "", "SIGKILL", "SIGINT", "stop"]);
    await step(`${args[0]}${args[1] === "--from" ? " --from" : ""} ${fate}`.trim(), async () => {
      const { child, done } = world.start(...args);
      await setTimeout(random.next() * 30);
      if (fate === "stop") await suspend(child.pid, random);
      else if (fate) child.kill(fate);
      const { code, stderr } = await done;
      assert.ok([0, 1, null].includes(code), stderr);
    });
    await setTimeout(random.next() * 200);
  }
}

function headerless() {
  const lacksHeader = (file) => {
    try {
      const text = fs.readFileSync(file, "utf8");
      return text !== "" && !text.startsWith('{"type":"session"');
    } catch {
      return false;
    }
  };
  return world.sessionFiles().filter(lacksHeader);
}

async function watchForFragments() {
  for (; Date.now() < deadline; await setTimeout(250)) assert.deepEqual(headerless(), [], "a fragment arose");
}

try {
  const random = (actor) => generator(seed * 7919 + actor * 104729);
  await Promise.all([user(1, random(1)), user(2, random(2)), shell(random(3)), watchForFragments()]);
  assert.deepEqual(headerless(), []);
  // Any command that changes something recovers what was interrupted. `doctor` would also repair, and so hide, a fault.
  const other = world.write("other.txt", '{"type":"session","id":"other"}\n');
  await until(
    async () => (await world.cli("mv", other, world.a)).code === 0 && world.litter().length === 0,
    () => world.litter(),
  );
  const files = world.sessionFiles().map((file) => ({ file, text: world.read(file) }));
  for (const [text, id] of acknowledged) {
    const own = files.filter(({ file }) => file.endsWith(`_${id}.jsonl`));
    assert.deepEqual(
      own.map((found) => found.text.includes(text)),
      [true],
      `${text} in ${own.map(({ file }) => file)}`,
    );
  }
  assert.ok(acknowledged.size > 0);
  console.log(counts);
  console.log(`Seed ${seed}: ${acknowledged.size} entries in ${files.length} sessions, each in exactly one file.`);
  await world.destroy();
} catch (error) {
  console.error(log.slice(-25).join("\n"), error, `\nThe store is kept in ${world.home}.`);
  process.exit(1);
}
