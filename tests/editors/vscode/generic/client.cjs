const { LanguageClient } = require("vscode-languageclient/node");

const server = { command: "redline", args: ["lsp"] };
const client = new LanguageClient("redline", server, { documentSelector: [{ scheme: "file" }] });

exports.activate = () => client.start();
exports.deactivate = () => client.stop();
