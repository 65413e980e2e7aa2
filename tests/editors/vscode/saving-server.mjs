#!/usr/bin/env node
// A language server that asks for a save of each document in which `!` is typed. redline asks only for saves that it
// has found safe, so this stands for a change on disk that comes between its check and the save.

const send = (message) => {
  const body = JSON.stringify({ jsonrpc: "2.0", ...message });
  process.stdout.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
};

function handle({ id, method, params }) {
  if (id !== undefined) send({ id, result: method === "initialize" ? { capabilities: { textDocumentSync: 2 } } : null });
  if (method === "textDocument/didChange" && params.contentChanges.some(({ text }) => text === "!"))
    send({ method: "redline/save", params: { uris: [params.textDocument.uri] } });
}

let unread = "";
for await (const bytes of process.stdin) {
  unread += bytes.toString("latin1");
  for (let header; (header = unread.match(/^Content-Length: (\d+)\r\n\r\n/)); ) {
    const end = header[0].length + Number(header[1]);
    if (unread.length < end) break;
    handle(JSON.parse(unread.slice(header[0].length, end)));
    unread = unread.slice(end);
  }
}
