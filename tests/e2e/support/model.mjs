// A scripted model on loopback that speaks the OpenAI and the Anthropic wire format.

import { once } from "node:events";
import { createServer } from "node:http";

/** Each request takes the next of `script`: `{ text, tools: [[name, args]], until: promise }`. Then it says "ok". */
export async function startModel() {
  const model = { script: [], requests: [], keys: [] };
  let calls = 0;
  const server = createServer(async (request, response) => {
    const raw = Buffer.concat(await Array.fromAsync(request)).toString();
    model.requests.push(JSON.parse(raw));
    model.keys.push(request.headers.authorization?.replace("Bearer ", ""));
    const { text = "", tools = [], until } = model.script.shift() ?? { text: "ok" };
    const turn = {
      text,
      until,
      tokens: Math.ceil(raw.length / 4),
      tools: tools.map(([name, args]) => ({ id: `call_${++calls}`, name, json: JSON.stringify(args) })),
    };
    response.writeHead(200, { "content-type": "text/event-stream" });
    await (request.url.includes("/messages") ? anthropic : openai)(response, turn);
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  model.url = `http://127.0.0.1:${server.address().port}`;
  model.close = () => server.close().closeAllConnections();
  return model;
}

async function openai(response, { text, tools, until, tokens }) {
  const send = (delta, finish_reason = null, usage) =>
    response.write(`data: ${JSON.stringify({ id: "c", choices: [{ index: 0, delta, finish_reason }], usage })}\n\n`);
  send({ role: "assistant", content: text });
  await until;
  for (const [index, { id, name, json }] of tools.entries()) {
    send({ tool_calls: [{ index, id, type: "function", function: { name, arguments: json } }] });
  }
  send({}, tools.length ? "tool_calls" : "stop", { prompt_tokens: tokens, completion_tokens: 1 });
  response.write("data: [DONE]\n\n");
}

async function anthropic(response, { text, tokens }) {
  const send = (type, data) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  send("message_start", {
    message: { id: "m", role: "assistant", content: [], usage: { input_tokens: tokens, output_tokens: 0 } },
  });
  send("content_block_start", { index: 0, content_block: { type: "text", text: "" } });
  send("content_block_delta", { index: 0, delta: { type: "text_delta", text } });
  send("content_block_stop", { index: 0 });
  send("message_delta", { delta: { stop_reason: "end_turn" }, usage: { output_tokens: 1 } });
  send("message_stop", {});
}

export function modelsJson(url) {
  const model = (id, more) => ({ id, reasoning: true, contextWindow: 1e9, maxTokens: 32000, ...more });
  const midConversation = model("mid", { compat: { supportsMidConvoSystemMessages: true } });
  return {
    providers: {
      scripted: {
        baseUrl: `${url}/v1`,
        api: "openai-completions",
        apiKey: "none",
        models: [model("one"), model("two"), midConversation],
      },
      claude: { baseUrl: url, api: "anthropic-messages", apiKey: "none", models: [model("one")] },
    },
  };
}

export function withKey(world, apiKey) {
  const models = modelsJson(world.model.url);
  models.providers.scripted.apiKey = apiKey;
  world.write(".pi/agent/models.json", models);
}
