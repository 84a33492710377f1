/**
 * Withdraws pi's trust in a project. At a reload pi keeps its verdict whatever the project has gained, and no API
 * changes it.
 */

import { type ExtensionContext, SettingsManager } from "@earendil-works/pi-coding-agent";

/** Call before pi loads the project's resources again. The context's own method leads us to the session's settings. */
export function distrustProject(ctx: ExtensionContext): void {
  const { prototype } = SettingsManager;
  const { isProjectTrusted } = prototype;
  prototype.isProjectTrusted = function (this: SettingsManager): boolean {
    prototype.isProjectTrusted = isProjectTrusted;
    this.setProjectTrusted(false);
    return false;
  };
  try {
    ctx.isProjectTrusted();
  } finally {
    prototype.isProjectTrusted = isProjectTrusted;
  }
}
