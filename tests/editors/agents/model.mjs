// A model on loopback that answers each request with the next step of a script.

import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";

import { until } from "../support/project.mjs";

export class Model {
  /** The body of each request that offered tools. The others ask for titles and the like, and use up no step. */
  requests = [];
  /** What a step's function threw. */
  failure;
  #api;
  #script;
  #translate;
  #calls = 0;

  /** `translate(steps, tools)` turns agent-neutral steps into calls of the tools on offer. */
  static async start(project, api, script, translate) {
    const model = new Model();
    [model.#api, model.#script, model.#translate] = [api, [...script], translate];
    const server = http.createServer((request, response) =>
      model.#serve(request, response).catch((error) => {
        model.failure ??= error;
        response.writeHead(400).end();
      }),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    project.defer(() => server.close().closeAllConnections());
    model.url = `http://127.0.0.1:${server.address().port}`;
    return model;
  }

  /** Adds steps to the script. Past its end the model says "Done." */
  add(...steps) {
    this.#script.push(...steps);
  }

  /** The names of the tools in the last request. */
  get tools() {
    return this.#api.tools(this.requests.at(-1));
  }

  /** The text of each tool result so far, in order. */
  get results() {
    return this.#input().filter(({ id }) => id).map(({ text }) => text);
  }

  /** All that the last request told the model: prompts, tool results and added context. */
  get heard() {
    return this.#input().map(({ text }) => text).join("\n");
  }

  /** Waits until the model has heard a string or a pattern. */
  hears(wanted) {
    const isThere = () => (typeof wanted === "string" ? this.heard.includes(wanted) : wanted.test(this.heard));
    return until(() => `${wanted} in:\n${this.heard.slice(-3000)}`, isThere);
  }

  #input() {
    return this.requests.length > 0 ? this.#api.input(this.requests.at(-1)) : [];
  }

  async #serve(request, response) {
    const { pathname } = new URL(request.url, this.url);
    if (request.method !== "POST" || !this.#api.path.test(pathname)) return response.writeHead(404).end("{}");
    const events = this.#api.events(await this.#reply(await json(request)));
    if (pathname.endsWith(":generateContent")) return response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(events[0]));
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`).join(""));
  }

  async #reply(body) {
    const tools = this.#api.tools(body);
    if (tools.length === 0) return { text: "A title" };
    this.requests.push(body);
    let step;
    while (step === undefined) {
      step = this.#script.shift() ?? "Done.";
      if (typeof step === "function") step = await step(this);
    }
    if (typeof step === "string") return { text: step };
    return { calls: this.#translate([step].flat(), tools).map((call) => ({ id: `call_${++this.#calls}`, ...call })) };
  }
}
