// An MCP server on standard input and output, with one tool for each of its arguments.

import { createInterface } from "node:readline";

const tools = process.argv.slice(2).map((name) => ({ name, description: name, inputSchema: { type: "object" } }));

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "own", version: "1" },
    },
    "tools/list": { tools },
  }[method];
  const answer = result ? { result } : { error: { code: -32601, message: "no such method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
