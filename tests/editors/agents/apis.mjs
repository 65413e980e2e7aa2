// The four model APIs, as far as an agent needs them.
//
// `events(reply)` is the stream for `{ text }` or `{ calls: [{ id, name, input, namespace }] }`. `tools(body)` lists the
// tools that a request offers. `input(body)` lists what it tells the model, as `{ text }`, with `id` on a tool's result.

let count = 0;

/** The text of a string, a part or a list of parts. */
const textOf = (content) => [content ?? []].flat().map((part) => (typeof part === "string" ? part : (part.text ?? ""))).join("\n");

export const anthropic = {
  path: /\/v1\/messages$/,
  tools: (body) => (body.tools ?? []).filter((tool) => !tool.defer_loading).map((tool) => tool.name),
  input: (body) =>
    body.messages
      .filter(({ role }) => role !== "assistant")
      .flatMap(({ content }) => content)
      .map((part) => (part.type === "tool_result" ? { id: part.tool_use_id, text: textOf(part.content) } : { text: textOf(part) })),
  events({ text, calls }) {
    const blocks = calls?.map(({ id, name, input }) => [
      { type: "tool_use", id, name, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(input) },
    ]) ?? [[{ type: "text", text: "" }, { type: "text_delta", text }]];
    const usage = { input_tokens: 1, output_tokens: 1 };
    return [
      { type: "message_start", message: { id: `msg_${++count}`, type: "message", role: "assistant", model: "scripted", content: [], usage } },
      ...blocks.flatMap(([content_block, delta], index) => [
        { type: "content_block_start", index, content_block },
        { type: "content_block_delta", index, delta },
        { type: "content_block_stop", index },
      ]),
      { type: "message_delta", delta: { stop_reason: calls ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
};

export const responses = {
  path: /\/v1\/responses$/,
  tools(body) {
    // A request with an output schema asks for the conversation's title.
    if (body.text?.format) return [];
    const listed = [body, ...body.input.filter(({ type }) => type === "additional_tools")].flatMap(({ tools }) => tools ?? []);
    const names = ({ name, type, tools }) => tools?.map((tool) => (name === "functions" ? tool.name : `${name}.${tool.name}`)) ?? name ?? type;
    return listed.flatMap(names);
  },
  input: (body) =>
    body.input.flatMap((item) => {
      if (item.type?.endsWith("_call_output")) return { id: item.call_id, text: textOf(item.output) };
      return item.role && item.role !== "assistant" ? { text: textOf(item.content) } : [];
    }),
  events({ text, calls }) {
    const items = calls?.map(({ id, name, namespace, input }) => ({
      call_id: id,
      name,
      namespace,
      ...(typeof input === "string" ? { type: "custom_tool_call", input } : { type: "function_call", arguments: JSON.stringify(input) }),
    })) ?? [{ type: "message", role: "assistant", id: `msg_${++count}`, content: [{ type: "output_text", text }] }];
    const response = { id: `resp_${++count}`, usage: { input_tokens: 1, output_tokens: 1, total_tokens: 2 } };
    return [
      { type: "response.created", response },
      ...items.map((item) => ({ type: "response.output_item.done", item })),
      { type: "response.completed", response },
    ];
  },
};

export const chat = {
  path: /\/v1\/chat\/completions$/,
  tools: (body) => (body.tools ?? []).map((tool) => tool.function.name),
  input: (body) =>
    body.messages.filter(({ role }) => role === "user" || role === "tool").map((message) => ({ id: message.tool_call_id, text: textOf(message.content) })),
  events({ text, calls }) {
    const chunk = (choice) => ({ id: "chunk", object: "chat.completion.chunk", created: 0, model: "scripted", choices: [{ index: 0, ...choice }] });
    const tool_calls = calls?.map(({ id, name, input }, index) => ({ index, id, type: "function", function: { name, arguments: JSON.stringify(input) } }));
    return [chunk({ delta: { role: "assistant", content: text, tool_calls } }), chunk({ delta: {}, finish_reason: calls ? "tool_calls" : "stop" })];
  },
};

export const generateContent = {
  path: /:(streamG|g)enerateContent$/,
  tools: (body) => (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []).map((tool) => tool.name),
  input: (body) =>
    body.contents
      .filter(({ role }) => role !== "model")
      .flatMap(({ parts }) => parts)
      .map(({ text, functionResponse: result }) => {
        if (!result) return { text: text ?? "" };
        const values = Object.values(result.response).map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
        return { id: result.id, text: values.join("\n") };
      }),
  events({ text, calls }) {
    const parts = calls?.map(({ id, name, input }) => ({ functionCall: { id, name, args: input } })) ?? [{ text }];
    const usageMetadata = { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 };
    return [{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }], usageMetadata }];
  },
};
