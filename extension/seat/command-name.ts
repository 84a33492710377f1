/** The names under which pi has registered our command, which depend on the other extensions. */

import type { Instance } from "./seat.ts";

export const COMMAND_DESCRIPTION = "Show or change this session's working directory";

/** `cwd`, unless another extension has a command of that name too. Never throws: the editor calls it. */
export function commandName({ pi }: Instance): string {
  try {
    return pi.getCommands().find(({ description }) => description === COMMAND_DESCRIPTION)?.name ?? "cwd";
  } catch {
    return "cwd";
  }
}

/** The command's name, and `cd` if that alias is ours. */
export function commandNames(instance: Instance): string[] {
  return [commandName(instance), ...(instance.hasAlias ? ["cd"] : [])];
}
