/**
 * Tab on a `/cwd` line. Not `getArgumentCompletions`: that list opens by itself, and Enter then
 * takes its first row in place of what was typed.
 */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Seat, shared } from "./seat.ts";

export function addCompletion(ctx: ExtensionContext, seat: Seat, commandName: () => string): void {
  const argument = (lines: string[], line: number, column: number): string | undefined => {
    const [before, command] = [lines[0]?.slice(0, column).trimStart() ?? "", `/${commandName()} `];
    return line === 0 && before.startsWith(command) ? before.slice(command.length) : undefined;
  };

  ctx.ui.addAutocompleteProvider((inner) => ({
    ...(inner.triggerCharacters && { triggerCharacters: inner.triggerCharacters }),

    async getSuggestions(lines, line, column, options) {
      const text = argument(lines, line, column);
      if (text === undefined) return inner.getSuggestions(lines, line, column, options);
      if (!options.force) return null;
      // A throw here would crash pi.
      return shared()
        .helper.call("complete", { seat: seat.number, text })
        .catch(() => null);
    },

    applyCompletion(lines, line, column, item, prefix) {
      if (argument(lines, line, column) === undefined) return inner.applyCompletion(lines, line, column, item, prefix);
      const [first = "", ...others] = lines;
      const completed = first.slice(0, column - prefix.length) + item.value;
      return { lines: [completed + first.slice(column), ...others], cursorLine: 0, cursorCol: completed.length };
    },

    shouldTriggerFileCompletion(lines, line, column) {
      return (
        argument(lines, line, column) !== undefined ||
        (inner.shouldTriggerFileCompletion?.(lines, line, column) ?? true)
      );
    },
  }));
}
