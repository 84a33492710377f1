import { until } from "./wait.mjs";

/** An extension that keeps pi in `event`, whenever `condition` holds, until the gate is opened. */
export function gate(world, event, condition = "true") {
  const [reached, opened] = [world.path(`${event}.reached`), world.path(`${event}.opened`)];
  const extension = world.extension(
    `${event}.js`,
    `pi.on("${event}", async (event) => {
      if (!(${condition})) return;
      fs.writeFileSync(${JSON.stringify(reached)}, "");
      while (!fs.existsSync(${JSON.stringify(opened)})) await new Promise((done) => setTimeout(done, 5));
    });`,
  );
  return { extension, reached: () => until(() => world.exists(reached)), open: () => world.write(opened, "") };
}
