/**
 * Completes the argument of `/cwd` when Tab is pressed. pi's `getArgumentCompletions` is not used, because its list
 * opens by itself, and Enter then takes the first row in place of what was typed.
 */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { piProcess } from "../seat/pi-process.ts";
import type { Seat } from "../seat/seat.ts";
import { visitsOf } from "../session/entries.ts";

export function addCompletion(ctx: ExtensionContext, seat: Seat, commandNames: () => string[]): void {
  const argument = (lines: string[], line: number, column: number): string | undefined => {
    const before = lines[0]?.slice(0, column).trimStart() ?? "";
    const name = line === 0 ? commandNames().find((name) => before.startsWith(`/${name} `)) : undefined;
    return name && before.slice(`/${name} `.length);
  };

  /** The argument that the list was made for. The list stays open while the user types on, until the next one comes. */
  let listedFor: string | undefined;

  ctx.ui.addAutocompleteProvider((inner) => ({
    ...(inner.triggerCharacters && { triggerCharacters: inner.triggerCharacters }),

    async getSuggestions(lines, line, column, options) {
      const text = argument(lines, line, column);
      if (text === undefined) return inner.getSuggestions(lines, line, column, options);
      if (!options.force) return null;
      try {
        const typed = { seat: seat.number, text, history: JSON.stringify(visitsOf(ctx)) };
        const list = await piProcess().helper.callOptionally("complete", typed);
        if (!options.signal.aborted) listedFor = text;
        return list;
      } catch {
        // A throw here would crash pi.
        return null;
      }
    },

    applyCompletion(lines, line, column, item, prefix) {
      const text = argument(lines, line, column);
      if (text === undefined) return inner.applyCompletion(lines, line, column, item, prefix);
      if (text !== listedFor) return { lines, cursorLine: line, cursorCol: column };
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
