/** The share of request `before` that `after` starts with, in the order in which providers cache. */
export function sharedPrefix(before, after) {
  const [a, b] = [before, after].map(asCached);
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length / a.length;
}

/** Cache markers move with every request and are not content; nor is whether one text is wrapped in a list. */
function asCached({ tools, system, messages }) {
  const withoutMarkers = (key, value) => (key === "cache_control" ? undefined : value);
  const listed = ({ content, ...rest }) => ({
    ...rest,
    content: typeof content === "string" ? [{ type: "text", text: content }] : content,
  });
  return [tools, system, ...messages.map(listed)].map((part) => JSON.stringify(part, withoutMarkers)).join("\n");
}
