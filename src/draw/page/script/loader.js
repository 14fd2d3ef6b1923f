// The only script that is not compressed. It starts the others, which are the last chunk.

/** @type {(chunk: number) => Promise<string>} A negative number counts from the end. */
async function unpack(chunk) {
  const packed = Array.from(document.querySelectorAll("script[type='text/plain']")).at(chunk);
  const bytes = Uint8Array.from(atob(packed?.textContent ?? ""), (char) => char.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
}

unpack(-1).then((text) => document.body.append(Object.assign(document.createElement("script"), { type: "module", text })));
