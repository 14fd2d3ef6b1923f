// The only script that is not compressed. It starts the others, which are the last chunk.
// Its syntax is old, so that any browser can say what it lacks.

/** @type {(chunk: number) => Promise<string>} A negative number counts from the end. */
function unpack(chunk) {
  var packed = Array.from(document.querySelectorAll("script[type='text/plain']")).at(chunk);
  var chars = atob((packed && packed.textContent) || "");
  var bytes = new Uint8Array(chars.length).map(function (_, at) { return chars.charCodeAt(at); });
  var stream = new Response(bytes).body;
  return new Response(stream && stream.pipeThrough(new DecompressionStream("deflate"))).text();
}

/** @type {(message: string) => void} */
function giveUp(message) {
  document.body.textContent = message;
  document.body.className = "broken";
  document.body.setAttribute("aria-busy", "false");
}

// Of all that the script uses, browsers got these last.
if (typeof Map !== "function" || !Map.groupBy || typeof DecompressionStream !== "function") {
  giveUp("This browser is too old for this page. It needs Chrome 117, Firefox 119, Safari 17.4 or a later one.");
} else {
  unpack(-1).then(function (text) {
    document.body.append(Object.assign(document.createElement("script"), { type: "module", text: text }));
  }, function () {
    giveUp("This page is damaged. Make it again with sdag view.");
  });
}
