// The registry's process. It stores packages in the folder that it is given, and sends its port to its parent.

import { join } from "node:path";
import { runServer } from "verdaccio";

const dir = process.argv[2];
const server = await runServer({
  configPath: join(dir, "config.yaml"),
  self_path: dir,
  storage: join(dir, "storage"),
  uplinks: {},
  packages: { "**": { access: "$all", publish: "$all" } },
  web: { enable: false },
  max_body_size: "20mb",
  log: { type: "stdout", level: "fatal" },
});
server.listen(0, "127.0.0.1", () => process.send(server.address().port));
