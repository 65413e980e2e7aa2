// Written by `redline setup opencode`.
// It passes opencode's edits to `redline hook opencode`, which has them reviewed in your editor.

import { spawn } from "node:child_process";

const REDLINE = "redline";
const EDIT_TOOLS = ["edit", "write", "apply_patch"];

/**
 * @typedef {{ deny?: string, args?: object, context?: string }} Reply
 * @typedef {{ sessionID: string, callID?: string, tool?: string }} Call
 * @typedef {{ agent?: string, running: Set<string>, turn: AbortController }} Session
 */

/**
 * Killing the hook withdraws its proposal.
 * @param {object} payload
 * @param {AbortSignal} [signal]
 * @returns {Promise<Reply>}
 */
function runHook(payload, signal) {
  return new Promise((resolve, reject) => {
    const hook = spawn(REDLINE, ["hook", "opencode"], { signal, stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
    let output = "";
    hook.on("error", reject);
    hook.on("close", (code) => (code === 0 ? resolve(output) : reject(new Error(`it ended with ${code}`))));
    hook.stdout.setEncoding("utf8").on("data", (text) => (output += text));
    hook.stdin.on("error", () => {}).end(JSON.stringify(payload));
  }).then((output) => JSON.parse(output || "{}"));
}

/** @param {{ directory: string }} project */
export const Redline = async ({ directory }) => {
  /** @type {Map<string, Session>} */
  const sessions = new Map();
  /** @param {string} id */
  const sessionOf = (id) => {
    if (!sessions.has(id)) sessions.set(id, { running: new Set(), turn: new AbortController() });
    return sessions.get(id);
  };
  /** @type {(event: string, call: Call, args?: object) => object} */
  const payloadOf = (event, { sessionID, callID, tool }, args) => {
    const { agent, running } = sessionOf(sessionID);
    return { event, session_id: sessionID, call_id: callID, cwd: directory, agent, running: [...running], tool, args };
  };
  /** @type {(event: string, call: Call) => Promise<string | undefined>} */
  const news = (event, call) => runHook(payloadOf(event, call)).then(({ context }) => context, () => undefined);

  return {
    "chat.params": async ({ sessionID, agent, message }) => {
      // The agent that writes a title runs beside the one that the message is for.
      sessionOf(sessionID).agent = message?.agent ?? agent;
    },

    "chat.message": async (call, { message, parts }) => {
      const text = await news("prompt", call);
      const id = `${parts.at(-1)?.id ?? "prt_"}-redline`;
      if (text) parts.push({ id, sessionID: call.sessionID, messageID: message.id, type: "text", synthetic: true, text });
    },

    "tool.execute.before": async (call, { args }) => {
      if (!EDIT_TOOLS.includes(call.tool)) return;
      const { running, turn } = sessionOf(call.sessionID);
      running.add(call.callID);
      const reply = await runHook(payloadOf("before", call, args), turn.signal).catch((error) => ({
        deny: `The edit was not made, as ${REDLINE} could not review it (${error.message}). Ask the person to run \`redline doctor\`.`,
      }));
      // opencode would make the edit even after an interrupt.
      if (turn.signal.aborted) throw new Error("The turn was interrupted, and the edit was not made.");
      if (reply.deny) throw new Error(reply.deny);
      Object.assign(args, reply.args);
    },

    "tool.execute.after": async (call, result) => {
      const text = typeof result?.output === "string" && (await news("after", call));
      sessionOf(call.sessionID).running.delete(call.callID);
      if (text) result.output += `\n\n${text}`;
    },

    event: async ({ event: { type, properties } }) => {
      const { part, sessionID = part?.sessionID } = properties ?? {};
      if (type === "session.idle") {
        sessions.get(sessionID)?.turn.abort();
        sessions.delete(sessionID);
      }
      // No hook follows a tool that fails.
      if (type === "message.part.updated" && part?.state?.status === "error") sessions.get(sessionID)?.running.delete(part.callID);
    },
  };
};
