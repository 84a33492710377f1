/** The choices that a switch resets: model, thinking level and active tools. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Notice } from "./protocol.ts";

export interface Choices {
  model: ExtensionContext["model"];
  thinkingLevel: ReturnType<ExtensionAPI["getThinkingLevel"]>;
  activeTools: string[];
  knownTools: string[];
  /** The active tools as the model sees them. */
  declarations: string;
}

export function capture(pi: ExtensionAPI, ctx: ExtensionContext): Choices {
  return {
    model: ctx.model,
    thinkingLevel: pi.getThinkingLevel(),
    activeTools: pi.getActiveTools(),
    knownTools: pi.getAllTools().map(({ name }) => name),
    declarations: declarations(pi),
  };
}

/** None of these calls touches the user's saved defaults. */
export async function restore(pi: ExtensionAPI, ctx: ExtensionContext, before: Choices): Promise<Notice[]> {
  // Tools come first: whatever else fails, a restricted session must not regain `bash`.
  const known = new Set(pi.getAllTools().map(({ name }) => name));
  const brought = pi.getActiveTools().filter((name) => !before.knownTools.includes(name));
  const tools = [...before.activeTools.filter((name) => known.has(name)), ...brought];
  if (tools.join() !== pi.getActiveTools().join()) pi.setActiveTools(tools);

  const notices: Notice[] = [];
  const { model } = before;
  if (model && (model.provider !== ctx.model?.provider || model.id !== ctx.model.id)) {
    const found = ctx.modelRegistry.find(model.provider, model.id);
    if (!found || !(await pi.setModel(found))) {
      notices.push({ level: "warning", text: `The model ${model.provider}/${model.id} is not available here.` });
    }
  }
  if (pi.getThinkingLevel() !== before.thinkingLevel) pi.setThinkingLevel(before.thinkingLevel);
  return notices;
}

export function declarations(pi: ExtensionAPI): string {
  const active = pi.getActiveTools();
  const tools = pi.getAllTools().filter(({ name }) => active.includes(name));
  return JSON.stringify(
    tools.map(({ name, description, parameters }) => JSON.stringify([name, description, parameters])).sort(),
  );
}
