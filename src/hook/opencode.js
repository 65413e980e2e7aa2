// Written by `redline setup opencode`.
// It passes opencode's edits and shell commands to `redline hook opencode`, which has them reviewed in your editor.

import { spawn } from "node:child_process";

const REDLINE = "redline";
const EDIT_TOOLS = ["edit", "write", "apply_patch"];

/**
 * @typedef {{ deny?: string, args?: object, context?: string, wait?: boolean }} Reply
 * @typedef {{ sessionID: string, callID?: string, tool?: string }} Call
 * @typedef {{ ended: Promise<void>, end: () => void }} RunningEdit
 * @typedef {{ parent?: string, message?: object, agent?: string, edits: Map<string, RunningEdit>, turn: AbortController }} Session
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

/** @param {{ directory: string, client: object }} project */
export const Redline = async ({ directory, client }) => {
  /** @type {Map<string, Session>} */
  const sessions = new Map();
  /** @param {string} id */
  const sessionOf = (id) => {
    if (!sessions.has(id)) sessions.set(id, { edits: new Map(), turn: new AbortController() });
    return sessions.get(id);
  };
  /** @type {(id: string) => string} */
  const topOf = (id) => (sessionOf(id).parent ? topOf(sessionOf(id).parent) : id);
  /** @type {(event: string, call: Call, more?: object) => object} */
  const payloadOf = (event, { sessionID, callID, tool }, more) => {
    const { agent, edits, parent } = sessionOf(sessionID);
    const conversation = { session_id: topOf(sessionID), agent_id: parent && sessionID };
    return { event, ...conversation, call_id: callID, cwd: directory, agent, running: [...edits.keys()], tool, ...more };
  };
  /** @type {(event: string, call: Call) => Promise<string | undefined>} */
  const news = (event, call) => runHook(payloadOf(event, call)).then(({ context }) => context, () => undefined);
  /** @type {(sessionID: string, callID: string) => void} */
  const endEdit = (sessionID, callID) => {
    const edits = sessions.get(sessionID)?.edits;
    edits?.get(callID)?.end();
    edits?.delete(callID);
  };
  /** The hook for the last turn's end, which the next one must not overtake. */
  let idle = Promise.resolve();

  /** @type {(call: Call, args: object) => Promise<void>} */
  async function beforeEdit(call, args) {
    const { edits, turn } = sessionOf(call.sessionID);
    const earlier = [...edits.values()].map(({ ended }) => ended);
    const { promise: ended, resolve: end } = Promise.withResolvers();
    edits.set(call.callID, { ended, end });
    const ask = (has_earlier_edit) =>
      runHook(payloadOf("before", call, { args, has_earlier_edit }), turn.signal).catch((error) => ({
        deny: `The edit was not made, as ${REDLINE} could not review it (${error.message}). Ask the person to run \`redline doctor\`.`,
      }));
    let reply = await ask(earlier.length > 0);
    if (reply.wait) reply = await Promise.all(earlier).then(() => ask(false));
    // opencode would make the edit even after an interrupt.
    const refusal = turn.signal.aborted ? "The turn was interrupted, and the edit was not made." : reply.deny;
    if (refusal) {
      endEdit(call.sessionID, call.callID);
      throw new Error(refusal);
    }
    Object.assign(args, reply.args);
  }

  return {
    "chat.params": async ({ sessionID, agent, message }) => {
      // The agent that writes a title runs beside the one that the message is for.
      Object.assign(sessionOf(sessionID), { agent: message?.agent ?? agent, message });
    },

    "chat.message": async (call, { message, parts }) => {
      if (parts.some((part) => part.metadata?.redline)) return;
      await idle;
      const text = await news("prompt", call);
      const id = `${parts.at(-1)?.id ?? "prt_"}-redline`;
      if (text) parts.push({ id, sessionID: call.sessionID, messageID: message.id, type: "text", synthetic: true, text });
    },

    "tool.execute.before": async (call, { args }) => {
      if (call.tool === "bash") await news("before", call);
      if (EDIT_TOOLS.includes(call.tool)) await beforeEdit(call, args);
    },

    "tool.execute.after": async (call, result) => {
      const text = typeof result?.output === "string" && (await news("after", call));
      endEdit(call.sessionID, call.callID);
      if (text) result.output += `\n\n${text}`;
    },

    // A message that comes before the model's reply is complete keeps the turn going. `opencode run` quits once it is idle.
    "experimental.text.complete": async ({ sessionID }) => {
      const text = await news("said", { sessionID });
      if (!text) return;
      const { agent, model, system, tools, variant = model?.variant } = sessionOf(sessionID).message ?? {};
      const parts = [{ type: "text", text, metadata: { redline: true } }];
      await client.session.prompt({ path: { id: sessionID }, body: { noReply: true, agent, model, system, tools, variant, parts } });
    },

    event: async ({ event: { type, properties } }) => {
      const { part, info, sessionID = part?.sessionID } = properties ?? {};
      if (type === "session.created" && info?.parentID) sessionOf(info.id).parent = info.parentID;
      if (type === "session.idle") {
        const session = sessionOf(sessionID);
        session.turn.abort();
        session.turn = new AbortController();
        [...session.edits.keys()].forEach((callID) => endEdit(sessionID, callID));
        idle = idle.then(() => news("idle", { sessionID }));
      }
      // No hook follows a tool that fails.
      if (type === "message.part.updated" && part?.state?.status === "error") endEdit(sessionID, part.callID);
    },

    dispose: async () => {
      await idle;
      await Promise.all([...sessions].filter(([, { parent }]) => !parent).map(([sessionID]) => news("end", { sessionID })));
    },
  };
};
