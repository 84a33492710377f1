/**
 * Saves the user's choices that pi resets at a switch, and restores them afterwards: model, thinking level and active
 * tools.
 */

import { setTimeout } from "node:timers/promises";
import { type ExtensionAPI, type ExtensionContext, parseArgs } from "@earendil-works/pi-coding-agent";
import type { Notice } from "../generated/protocol.ts";
import { notify } from "../notices/notify.ts";
import { expectModel, type ModelMemory, type ModelName, recoverModel, stillLostModel } from "../outbox/lost-model.ts";

/** pi's defaults, where `defaultTools` lists no others. */
const DEFAULT_TOOLS = ["read", "bash", "edit", "write"];
/** For so long pi itself holds a prompt back for an MCP server that is starting. */
const MCP_START_MS = 10_000;

export interface Choices {
  model: ModelName | undefined;
  thinkingLevel: ReturnType<ExtensionAPI["getThinkingLevel"]>;
  /** The active tools, each as the model sees it. */
  activeTools: Map<string, string>;
  /** The tools that pi would activate by itself, and that were turned off. */
  disabledTools: string[];
  knownTools: string[];
  defaultTools: string[];
}

/** What a session remembers of its tools from one move to the next. */
export interface ToolMemory {
  /** The tools that a project's `defaultTools` turned off, to be turned on again elsewhere. */
  narrowedTools: string[];
  /** The default tools that the user turned off, which no project's `defaultTools` turns on. */
  refusedTools?: string[];
}

/** The choices that each instance of the extension restored, until its first run. */
const restoredChoices = new WeakMap<ExtensionAPI, Choices>();

export function captureChoices(pi: ExtensionAPI, ctx: ExtensionContext, memory: ModelMemory): Choices {
  const [activeTools, all] = [activeToolDeclarations(pi), pi.getAllTools()];
  const knownTools = all.map(({ name }) => name);
  const disabled = all.filter(({ name, exposure }) => !activeTools.has(name) && exposure === "direct");
  const disabledTools = new Set(disabled.map(({ name }) => name));
  // One move can follow another before the MCP tools have registered, or have been turned off again.
  const earlier = restoredChoices.get(pi);
  for (const [name, declaration] of earlier?.activeTools ?? []) {
    if (isMcpTool(name) && !knownTools.includes(name)) activeTools.set(name, declaration);
  }
  for (const name of earlier?.disabledTools.filter(isMcpTool) ?? []) {
    activeTools.delete(name);
    disabledTools.add(name);
  }
  const lost = stillLostModel(memory, ctx);
  return {
    // A pi without a usable model has a placeholder.
    model: lost ?? (ctx.model?.api === "unknown" ? undefined : ctx.model),
    thinkingLevel: lost?.thinkingLevel ?? pi.getThinkingLevel(),
    activeTools,
    disabledTools: [...disabledTools],
    knownTools,
    defaultTools: defaultTools(pi),
  };
}

/** Applies `before` to the new session, and updates `memory`. The user's saved defaults stay as they are. */
export async function restoreChoices(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  before: Choices,
  memory: ToolMemory & ModelMemory,
): Promise<Notice[]> {
  // Tools come first: whatever else fails, a restricted session must not regain `bash`.
  const notices = restoreTools(pi, before, memory);
  restoredChoices.set(pi, before);
  pi.on("agent_start", () => void restoredChoices.delete(pi));
  expectModel(memory, ctx, before.model, before.thinkingLevel);
  await recoverModel(memory, ctx, pi);
  if (pi.getThinkingLevel() !== before.thinkingLevel) pi.setThinkingLevel(before.thinkingLevel);
  return notices;
}

function restoreTools(pi: ExtensionAPI, before: Choices, memory: ToolMemory): Notice[] {
  const known = pi.getAllTools().map(({ name }) => name);
  const defaults = defaultTools(pi);
  const carried = [...before.activeTools.keys()].filter((name) => known.includes(name));
  const dropped = carried.filter((name) => before.defaultTools.includes(name) && !defaults.includes(name));
  const regained = memory.narrowedTools.filter((name) => defaults.includes(name) && !carried.includes(name));
  const refused = [...new Set([...(memory.refusedTools ?? []), ...before.defaultTools])].filter(
    (name) => before.knownTools.includes(name) && !before.activeTools.has(name),
  );
  const brought = pi.getActiveTools().filter((name) => !before.knownTools.includes(name));
  const settled = [...carried, ...regained, ...refused, ...brought, ...before.defaultTools];
  const added = defaults.filter((name) => known.includes(name) && !settled.includes(name) && flagsAllowAsDefault(name));
  memory.narrowedTools = [...memory.narrowedTools.filter((name) => !defaults.includes(name)), ...dropped];
  memory.refusedTools = refused;
  const tools = [...carried.filter((name) => !dropped.includes(name)), ...regained, ...added, ...brought];
  if (tools.join() !== pi.getActiveTools().join()) pi.setActiveTools(tools);
  keepMcpToolsOff(
    pi,
    before.disabledTools.filter((name) => isMcpTool(name) && !known.includes(name)),
  );

  const notices: Notice[] = [];
  if (dropped.length > 0)
    notices.push({ level: "info", text: `This project's defaultTools turns off: ${dropped.join(", ")}.` });
  if (regained.length > 0) notices.push({ level: "info", text: `These tools are on again: ${regained.join(", ")}.` });
  if (added.length > 0)
    notices.push({ level: "info", text: `This project's defaultTools turns on: ${added.join(", ")}.` });
  return notices;
}

/** Whether pi's flags let `defaultTools` turn a tool on. Those that they forbid outright are not known to pi at all. */
function flagsAllowAsDefault(name: string): boolean {
  const { tools = [], noTools, noBuiltinTools } = parseArgs(process.argv.slice(2));
  return !noTools && !noBuiltinTools && !tools.includes(`-${name}`);
}

/** MCP servers register their tools some time after the session has started, and pi activates each. */
function isMcpTool(name: string): boolean {
  return name.startsWith("mcp__");
}

function keepMcpToolsOff(pi: ExtensionAPI, disabled: string[]): void {
  if (disabled.length === 0) return;
  const deadline = Date.now() + MCP_START_MS;
  let awaited = disabled;
  const turnOff = (): void => {
    const arrived = pi
      .getAllTools()
      .map(({ name }) => name)
      .filter((name) => awaited.includes(name));
    if (arrived.length > 0) pi.setActiveTools(pi.getActiveTools().filter((name) => !arrived.includes(name)));
    awaited = awaited.filter((name) => !arrived.includes(name));
  };
  // pi waits for the servers too, but only after our handler has run.
  pi.on("before_agent_start", async () => {
    for (turnOff(); awaited.length > 0 && Date.now() < deadline; turnOff()) await setTimeout(10);
  });
  pi.on("turn_end", turnOff);
}

/** MCP tools that have yet to register can be left out of the comparison. */
export function haveToolsChanged(pi: ExtensionAPI, before: Choices, which: "all" | "exceptMcp"): boolean {
  const now = activeToolDeclarations(pi);
  const names = [...now.keys(), ...before.activeTools.keys()].filter((name) => which === "all" || !isMcpTool(name));
  return names.some((name) => now.get(name) !== before.activeTools.get(name));
}

/** Whether the MCP tools are the same is known only when the first request goes out. */
export function warnIfMcpToolsDiffer(pi: ExtensionAPI, before: Choices): void {
  let isDue = !haveToolsChanged(pi, before, "exceptMcp");
  pi.on("agent_start", (_event, ctx) => {
    const text = "The MCP tools are different here, so the prompt cache could not be kept.";
    if (isDue && haveToolsChanged(pi, before, "all")) notify(ctx, [{ level: "warning", text }]);
    isDue = false;
  });
}

function activeToolDeclarations(pi: ExtensionAPI): Map<string, string> {
  const all = new Map(
    pi.getAllTools().map(({ name, description, parameters }) => [name, JSON.stringify([description, parameters])]),
  );
  return new Map(pi.getActiveTools().map((name) => [name, all.get(name) ?? ""]));
}

/** Resolves the setting `defaultTools`. An entry is a name, or `+name` or `-name`, which changes the list that the others make. */
function defaultTools(pi: ExtensionAPI): string[] {
  const entries: unknown = pi.getSettings().defaultTools;
  if (!Array.isArray(entries)) return DEFAULT_TOOLS;
  const names = entries.map(String);
  const plain = names.filter((entry) => !/^[+-]/.test(entry));
  const tools = new Set(plain.length > 0 || names.length === 0 ? plain : DEFAULT_TOOLS);
  for (const entry of names) {
    if (entry.startsWith("+")) tools.add(entry.slice(1));
    if (entry.startsWith("-")) tools.delete(entry.slice(1));
  }
  return [...tools];
}
