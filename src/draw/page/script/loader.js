// The only script that is not compressed. It starts the others, which are the last chunk.

/** @type {(chunk: number) => Promise<string>} A negative number counts from the end. */
async function unpack(chunk) {
  const packed = Array.from(document.querySelectorAll("script[type='text/plain']")).at(chunk);
  const chars = atob(packed?.textContent ?? "");
  const bytes = new Uint8Array(chars.length).map((_, at) => chars.charCodeAt(at));
  return new Response(new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate"))).text();
}

unpack(-1).then((text) => document.body.append(Object.assign(document.createElement("script"), { type: "module", text })));
