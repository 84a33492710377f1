/**
 * Generated sessions, shaped like pi's own: a system prompt, then turns with a tool call and its result.
 * An entry averages just under 1 kB, as in the real session among pi's own test fixtures.
 */

import fs from "node:fs";
import { join } from "node:path";
import type { World } from "../tests/e2e/support/world.mjs";

export const MB = 1e6;
const USAGE = { input: 1, output: 1, cacheRead: 0, cacheWrite: 0, totalTokens: 2, cost: { total: 0 } };
const ASSISTANT = { role: "assistant", api: "openai-completions", provider: "scripted", model: "one", usage: USAGE };
const TIMESTAMP = "2026-01-01T00:00:00.000Z";

function text(bytes: number): { type: "text"; text: string }[] {
  return [{ type: "text", text: 'const line = "of a file";\n'.repeat(bytes / 29) }];
}

function* messages(): Generator<object> {
  yield { role: "system", content: "", sections: { preamble: text(6000)[0]?.text } };
  for (let turn = 0; ; turn++) {
    const call = { type: "toolCall", id: `call_${turn}`, name: "read", arguments: { path: "file" } };
    yield { role: "user", content: text(120) };
    yield { ...ASSISTANT, stopReason: "toolUse", content: [call] };
    yield { role: "toolResult", toolCallId: call.id, toolName: "read", isError: false, content: text(2000) };
    yield { ...ASSISTANT, stopReason: "stop", content: text(400) };
  }
}

/** About `bytes` of entries, a line at a time. */
function* body(bytes: number): Generator<string> {
  let [written, index] = [0, 0];
  for (const message of messages()) {
    const parentId = index === 0 ? null : `e${index - 1}`;
    const line = `${JSON.stringify({ type: "message", id: `e${index++}`, parentId, timestamp: TIMESTAMP, message: { ...message, timestamp: 1 } })}\n`;
    yield line;
    written += line.length;
    if (written >= bytes) return;
  }
}

/** Writes `count` sessions of `cwd` into `folder`, and returns their files. */
export function generate(folder: string, cwd: string, count: number, bytes: number): string[] {
  fs.mkdirSync(folder, { recursive: true });
  const common = count > 1 ? [Buffer.from([...body(bytes)].join(""))] : undefined;
  return Array.from({ length: count }, () => {
    const id = crypto.randomUUID();
    const file = join(folder, `2026-01-01T00-00-00-000Z_${id}.jsonl`);
    const descriptor = fs.openSync(file, "w");
    fs.writeSync(descriptor, `${JSON.stringify({ type: "session", version: 3, id, timestamp: TIMESTAMP, cwd })}\n`);
    for (const part of common ?? body(bytes)) fs.writeFileSync(descriptor, part);
    fs.closeSync(descriptor);
    return file;
  });
}

/** Returns `a` and `b` in turn, starting with `b`. */
export function toAndFro(world: World): () => [from: string, to: string] {
  let there = false;
  return () => {
    there = !there;
    return there ? [world.a, world.b] : [world.b, world.a];
  };
}
