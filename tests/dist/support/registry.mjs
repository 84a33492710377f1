// An npm registry on 127.0.0.1. It has no uplinks, so it serves only what a test publishes.

import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";

/** Starts one that ends with `world`, and makes it the registry of that world's npm. */
export async function startRegistry(world) {
  const server = fork(join(import.meta.dirname, "verdaccio.mjs"), [world.mkdir("registry")], {
    env: world.env,
    execArgv: [],
  });
  const exited = once(server, "exit");
  world.atEnd(() => server.kill() && exited);
  const [port] = await Promise.race([once(server, "message"), exited.then(() => [])]);
  if (!port) throw new Error("verdaccio did not start");

  const address = `//127.0.0.1:${port}/`;
  // npm will not publish without a token, though this registry asks for none.
  const settings = [`${address}:_authToken=none`, "audit=false", "fund=false", "update-notifier=false"];
  world.write(".npmrc", `${settings.join("\n")}\n`);
  world.env.npm_config_registry = `http:${address}`;
}
