// A program that embeds pi: two sessions on two projects in one process. Runs the commands that it is
// given, each "SESSION COMMAND", and prints what was said.

import { join } from "node:path";
import { pathToFileURL } from "node:url";

const { piPackage, extensions, projects, steps } = JSON.parse(process.argv[2]);
const sdk = await import(pathToFileURL(join(piPackage, "dist/index.js")));

async function start(cwd) {
  const create = async ({ cwd, sessionManager, sessionStartEvent }) => {
    const services = await sdk.createAgentSessionServices({
      cwd,
      resourceLoaderOptions: { additionalExtensionPaths: extensions },
    });
    return {
      ...(await sdk.createAgentSessionFromServices({ services, sessionManager, sessionStartEvent })),
      services,
      diagnostics: [],
    };
  };
  const runtime = await sdk.createAgentSessionRuntime(create, {
    cwd,
    agentDir: sdk.getAgentDir(),
    sessionManager: sdk.SessionManager.create(cwd),
  });
  const bind = () =>
    runtime.session.bindExtensions({
      commandContextActions: {
        waitForIdle: () => runtime.session.waitForIdle(),
        switchSession: (file, options) => runtime.switchSession(file, options),
      },
      onError: ({ error }) => console.log(`error: ${error}`),
    });
  runtime.setRebindSession(bind);
  await bind();
  return runtime;
}

const runtimes = [await start(projects[0]), await start(projects[1])];
for (const [index, command] of steps) await runtimes[index].session.prompt(command);
console.log(`process: ${process.cwd()}`);
for (const runtime of runtimes) await runtime.dispose();
