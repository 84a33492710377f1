// Names that pi's own editor would get wrong.

import assert from "node:assert/strict";
import { headerOf, scenario } from "./support/world.mjs";

scenario("Tab shows the start and the end of a long path, and completes all of it", async (world) => {
  const far = world.mkdir("code/clients/acme/services/billing");
  await world.pi(["-p", "hello"], { cwd: far, load: [] });
  world.mkdir("a/billboard");
  const terminal = await world.tui();
  await terminal.type("/cwd bill");
  terminal.press("Tab");
  await terminal.sees(/~\/code\/cl…cme\/services\/billing +recent/);
  terminal.press("Down", "Tab");
  await terminal.edits(`/cwd ${far}/`);
});

scenario("the @ of an existing directory is kept, and no other place is offered", async (world) => {
  world.mkdir("a/@types");
  world.write("a/types/new/index.ts", "");
  world.commit(world.a);
  const pi = await world.talking();
  await pi.moveTo("@types/new");
  assert.equal(headerOf(await world.onlyFile()).cwd, world.path("a/@types/new"));
});
