// Builds the extension in dist/, and packs that as redline.vsix.
//
// What VS Code does on save can be turned off only for a language. So a proposal is shown in a twin of
// its language, which has the same colours and the settings below.

import fs from "node:fs";

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const settings = {
  // A proposal is saved to memory as it changes, so its tab is never dirty.
  "files.autoSave": "afterDelay",
  "files.autoSaveDelay": 500,
  "files.autoSaveWhenNoErrors": false,
  "files.autoSaveWorkspaceFilesOnly": false,
  "files.encoding": "utf8",
  "files.insertFinalNewline": false,
  "files.trimFinalNewlines": false,
  "files.trimTrailingWhitespace": false,
  "editor.codeActionsOnSave": [],
  "editor.formatOnPaste": false,
  "editor.formatOnSave": false,
  "editor.formatOnType": false,
  // Otherwise a change of indentation would be accepted unseen.
  "diffEditor.ignoreTrimWhitespace": false,
  // The buttons above a clash are code lenses.
  "diffEditor.codeLens": true,
  "editor.codeLens": true,
};

/** The grammar of each language. Any other language is shown as plain text. */
const scopes = {
  bat: "source.batchfile", c: "source.c", clojure: "source.clojure", cpp: "source.cpp", csharp: "source.cs",
  css: "source.css", dart: "source.dart", diff: "source.diff", dockercompose: "source.yaml",
  dockerfile: "source.dockerfile", elixir: "source.elixir", fsharp: "source.fsharp", go: "source.go",
  groovy: "source.groovy", haskell: "source.haskell", html: "text.html.derivative", ini: "source.ini",
  java: "source.java", javascript: "source.js", javascriptreact: "source.js.jsx", json: "source.json",
  jsonc: "source.json.comments", julia: "source.julia", kotlin: "source.kotlin", latex: "text.tex.latex",
  less: "source.css.less", lua: "source.lua", makefile: "source.makefile", markdown: "text.html.markdown",
  "objective-c": "source.objc", perl: "source.perl", php: "text.html.php", powershell: "source.powershell",
  python: "source.python", r: "source.r", restructuredtext: "source.rst", ruby: "source.ruby",
  rust: "source.rust", scala: "source.scala", scss: "source.css.scss", shellscript: "source.shell",
  sql: "source.sql", svelte: "source.svelte", swift: "source.swift", toml: "source.toml",
  typescript: "source.ts", typescriptreact: "source.tsx", xml: "text.xml", yaml: "source.yaml",
  zig: "source.zig",
};

/** @type {(name: string, value: unknown) => void} */
const write = (name, value) => {
  fs.writeFileSync(`dist/${name}`, JSON.stringify(value));
};

fs.rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  platform: "node",
  external: ["vscode"],
});

const grammars = Object.entries(scopes).map(([language, scope]) => {
  const [scopeName, path] = [`${scope}.redline-${language}`, `${language}.tmLanguage.json`];
  write(path, { scopeName, patterns: [{ include: scope }] });
  return { language: `redline-${language}`, scopeName, path };
});
const twins = ["redline-plaintext", ...grammars.map(({ language }) => language)];

/** @type {(text: string) => { contributes: { configurationDefaults: object } }} */
const parseManifest = JSON.parse;
const manifest = parseManifest(fs.readFileSync("package.json", "utf8"));
write("package.json", {
  ...manifest,
  files: ["*.js", "*.json"],
  contributes: {
    ...manifest.contributes,
    // With no alias, a language stays out of the language picker.
    languages: twins.map((id) => ({ id, aliases: [] })),
    grammars,
    configurationDefaults: {
      ...manifest.contributes.configurationDefaults,
      ...Object.fromEntries(twins.map((id) => [`[${id}]`, settings])),
    },
  },
});
await createVSIX({
  cwd: "dist",
  packagePath: "redline.vsix",
  dependencies: false,
  allowMissingRepository: true,
  skipLicense: true,
});
