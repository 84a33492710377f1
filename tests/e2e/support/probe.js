// An extension that lets a test see inside pi, and do what only an extension can.

export default function (pi) {
  const loadedIn = process.cwd();
  const command = (name, handler) => pi.registerCommand(name, { handler });
  command("probe", (_text, ctx) => {
    const branch = ctx.sessionManager.getBranch().map((entry) => entry.customType ?? entry.type);
    ctx.ui.notify(JSON.stringify({ cwd: ctx.cwd, processDir: process.cwd(), loadedIn, branch }), "info");
  });
  command("rewind", (_text, ctx) => {
    const firstAnswer = ctx.sessionManager.getEntries().find((entry) => entry.message?.role === "assistant");
    return ctx.navigateTree(firstAnswer.id);
  });
  command("only-tools", (names) => pi.setActiveTools(names.split(",")));
  command("reload-now", (_text, ctx) => ctx.reload());
}
