// A helper that is slow to start, or slow to die.

import assert from "node:assert/strict";
import fs from "node:fs";
import { until } from "./support/wait.mjs";
import { BINARY, scenario } from "./support/world.mjs";

/** An environment in which the helper's first start runs the shell's `script`. */
function firstHelper(world, script) {
  const later = `[ -e "$HOME/started" ] && exec '${BINARY}' "$@"\ntouch "$HOME/started"`;
  fs.chmodSync(world.write("helper", `#!/bin/sh\n${later}\n${script}\n`), 0o755);
  return { PI_CWD_BIN: world.path("helper") };
}

const toolsOf = (request) => request.tools.map((tool) => tool.function.name);

scenario("a first helper that does not start in time is tried again", async (world) => {
  world.settings({ agentTool: true });
  const pi = await world.talking({ env: firstHelper(world, "exec sleep 600") });
  const file = await pi.file();
  await until(() => world.leased().includes(file));
  await pi.moveTo(world.b);
  await pi.say("second question");
  assert.ok(toolsOf(world.model.requests.at(-1)).includes("change_directory"));
  assert.doesNotMatch(pi.notices(), /warning/);
});

scenario("a helper that takes four seconds to start still gives pi -p its tool", async (world) => {
  world.settings({ agentTool: true });
  const { stderr } = await world.pi(["-p", "go"], { env: firstHelper(world, `sleep 4\nexec '${BINARY}' "$@"`) });
  assert.deepEqual([toolsOf(world.model.requests[0]).includes("change_directory"), stderr], [true, ""]);
});

scenario("pi -p says so if it has to go on without its tool", async (world) => {
  world.settings({ agentTool: true });
  fs.chmodSync(world.write("helper", "#!/bin/sh\nexec cat 3>&1 >/dev/null\n"), 0o755);
  const { code, stderr } = await world.pi(["-p", "go"], { env: { PI_CWD_BIN: world.path("helper") } });
  assert.deepEqual([code, world.model.requests.length], [0, 1]);
  assert.match(stderr, /the model has no change_directory tool/);
});

scenario("a helper that was replaced and still lives does not lock its own pi out", async (world) => {
  // pi can kill only the shell, so the helper itself keeps its lock.
  const env = firstHelper(world, `sh -c 'echo $$ > "$HOME/pid"; exec "$0" "$@"' '${BINARY}' "$@"; :`);
  const pi = await world.talking({ env });
  const [left, stopped] = [await pi.file(), Number(world.read("pid"))];
  world.atEnd(() => process.kill(stopped, "SIGKILL"));
  process.kill(stopped, "SIGSTOP");
  await pi.send("new_session");
  await pi.moveTo(world.b);
  await pi.send("switch_session", { sessionPath: left });
  await pi.moveTo(world.b);
  assert.deepEqual(world.leased(), [await pi.file()]);
});
