// The model keeps its proxy through a move, and commands get the target's.

import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { allow, shellIn } from "./support/direnv.mjs";
import { startModel } from "./support/model.mjs";
import { until } from "./support/wait.mjs";
import { coreScenario, REPO } from "./support/world.mjs";

/** A proxy that answers as a model of its own, so that `requests` has all that went through it. */
async function startProxy(world) {
  const model = await startModel();
  const port = new URL(model.url).port;
  const server = createServer().listen(0, "127.0.0.1");
  server.on("connection", async (client) => {
    const [first] = await once(client, "data");
    const upstream = connect(port, "127.0.0.1");
    // Node asks for a tunnel, and Bun sends the request itself.
    if (first.toString().startsWith("CONNECT")) client.write("HTTP/1.1 200 OK\r\n\r\n");
    else upstream.write(first);
    pipeline(client, upstream, client, () => {});
  });
  await once(server, "listening");
  world.atEnd(() => [server, model].map((it) => it.close()));
  return { url: `http://127.0.0.1:${server.address().port}`, requests: model.requests };
}

async function twoProxies(world) {
  const [ofA, ofB] = [await startProxy(world), await startProxy(world)];
  await allow(world, "a", `export HTTP_PROXY=${ofA.url}`);
  await allow(world, "b", `export http_proxy=${ofB.url}`);
  await allow(world, "c", "export NO_PROXY=127.0.0.1");
  const counts = () => [ofA, ofB, world.model].map(({ requests }) => requests.length);
  return { env: await shellIn(world, world.a), ofB, counts };
}

coreScenario("the model keeps its proxy in the terminal interface", async (world) => {
  const { env, ofB, counts } = await twoProxies(world);
  const terminal = await world.tui({ env });
  for (const [index, [dir, seen]] of Object.entries({ b: `[${ofB.url}]`, c: "[127.0.0.1]" }).entries()) {
    await terminal.submit(`/cwd ../${dir}`);
    await terminal.sees(`Moved to ~/${dir}`);
    await terminal.submit('!echo "[$HTTP_PROXY$http_proxy$NO_PROXY]"');
    await terminal.sees(seen);
    await terminal.submit("question");
    await until(
      () => terminal.screen().match(/^ ?ok\s*$/gm)?.length > index,
      () => terminal.screen(),
    );
    assert.deepEqual(counts(), [index + 1, 0, 0]);
  }
});

coreScenario("the model keeps its proxy in print mode, and through `resume`", async (world) => {
  const { env, counts } = await twoProxies(world);
  await world.pi(["-p", "/cwd ../c", "first", "/cwd ../b", "second"], { env });
  assert.deepEqual(counts(), [2, 0, 0]);
  const { resume } = JSON.parse((await world.cli("mv", await world.onlyFile(), world.mkdir("b/src"), "--json")).stdout);
  await world.run("sh", ["-c", `${resume} -e '${REPO}' -p third`], {
    cwd: world.a,
    env: { ...world.envWithPi(), ...env },
  });
  assert.deepEqual(counts(), [3, 0, 0]);
});
