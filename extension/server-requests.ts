/** Puts the target's values into a request to an MCP server, where pi has filled in its own. */

import type { ServerValue } from "./generated/protocol.ts";

type Change = Pick<ServerValue, "inPi" | "inCommands">;

export function requestWith(values: ServerValue[], url: string, given: RequestInit): RequestInit {
  return values.reduce((request, { sentAs, ...change }) => {
    if (sentAs.kind === "clientSecret") return withClientSecret(request, sentAs.client, change);
    const isForUrl = sentAs.kind === "header" && URL.parse(sentAs.url)?.href === url;
    return isForUrl ? withHeader(request, sentAs.name, change) : request;
  }, given);
}

function withHeader(request: RequestInit, name: string, { inPi, inCommands }: Change): RequestInit {
  const headers = new Headers(request.headers);
  if (headers.get(name) !== inPi.trim()) return request;
  if (inCommands === null) headers.delete(name);
  else headers.set(name, inCommands);
  return { ...request, headers };
}

/** A request for a token is a form, and has the secret in a field or in a header. Only pi knows its address. */
function withClientSecret(request: RequestInit, client: string, { inPi, inCommands }: Change): RequestInit {
  if (!(request.body instanceof URLSearchParams)) return request;
  const body = new URLSearchParams(request.body);
  if (body.get("client_id") === client && body.get("client_secret") === inPi) {
    if (inCommands === null) body.delete("client_secret");
    else body.set("client_secret", inCommands);
    return { ...request, body };
  }
  const basic = (secret: string): string => `Basic ${Buffer.from(`${client}:${secret}`).toString("base64")}`;
  return withHeader(request, "Authorization", { inPi: basic(inPi), inCommands: basic(inCommands ?? "") });
}
