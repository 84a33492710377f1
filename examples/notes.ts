/** `/note TEXT` adds a line to NOTES.md in the session's project, wherever the session has moved. */

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { files, PiCwdError, root } from "pi-cwd/roots";

const notes = files("notes", {
  read: { root: "workspace", scope: ["NOTES.md"] },
  write: { root: "workspace", scope: ["NOTES.md"] },
});

export default function (pi: ExtensionAPI): void {
  pi.registerCommand("note", {
    description: "Add a line to this project's NOTES.md",
    handler: async (text, ctx) => {
      const before = await notes.read(ctx, "NOTES.md").catch((error: unknown) => {
        if (error instanceof PiCwdError && error.code === "NOT_FOUND") return "";
        throw error;
      });
      await notes.write(ctx, "NOTES.md", `${before}- ${text}\n`);
      ctx.ui.notify(`Noted in ${await root(ctx)}`, "info");
    },
  });
}
