// Real extensions, pinned in `tests/e2e/pi-extensions`. Each path can be given to `pi -e`.

import { resolve } from "node:path";

const installed = (name) => resolve(import.meta.dirname, "../pi-extensions/node_modules", name);

/** Starts the MCP servers that a project's `.mcp.json` lists. */
export const MCP_ADAPTER = installed("pi-mcp-adapter");
/** Runs each subagent in a child pi. */
export const CHILD_SUBAGENTS = installed("pi-subagents");
/** Runs each subagent in pi's own process. */
export const IN_PROCESS_SUBAGENTS = installed("@tintinweb/pi-subagents");
