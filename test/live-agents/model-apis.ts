import type { ModelApi } from "./model.js";

export const messagesApi: ModelApi = {
  results: ({ messages }) =>
    messages.flatMap(({ content }: any) => content).filter((block: any) => block.type === "tool_result"),
  reply: (call, id) => [
    {
      type: "message_start",
      message: { id, type: "message", role: "assistant", model: "mock", content: [], usage: { input_tokens: 1 } },
    },
    {
      type: "content_block_start",
      index: 0,
      content_block: call ? { type: "tool_use", id, name: call.name, input: {} } : { type: "text", text: "" },
    },
    {
      type: "content_block_delta",
      index: 0,
      delta: call
        ? { type: "input_json_delta", partial_json: JSON.stringify(call.input) }
        : { type: "text_delta", text: "done" },
    },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage: { output_tokens: 1 } },
    { type: "message_stop" },
  ],
};

export const responsesApi: ModelApi = {
  results: ({ input }) => input.filter((item: any) => item.type?.endsWith("_output")),
  reply(call, id) {
    let item: object = { type: "message", role: "assistant", id, content: [{ type: "output_text", text: "done" }] };
    if (typeof call?.input === "string") item = { type: "custom_tool_call", call_id: id, ...call };
    else if (call) {
      const { input, ...named } = call;
      item = { type: "function_call", call_id: id, ...named, arguments: JSON.stringify(input) };
    }
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id } },
    ];
  },
};

export const generateContentApi: ModelApi = {
  results: ({ contents }) => contents.flatMap(({ parts }: any) => parts).filter((part: any) => part.functionResponse),
  reply(call) {
    const part = call ? { functionCall: { name: call.name, args: call.input } } : { text: "done" };
    return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
  },
};

export const chatCompletionsApi: ModelApi = {
  results: ({ messages }) => messages.filter(({ role }: any) => role === "tool"),
  reply(call, id) {
    const invocation = call && { name: call.name, arguments: JSON.stringify(call.input) };
    const said = call
      ? { tool_calls: [{ index: 0, id, type: "function", function: invocation }] }
      : { content: "done" };
    return [
      { id, choices: [{ index: 0, delta: { role: "assistant", ...said } }] },
      { id, choices: [{ index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" }] },
      "[DONE]",
    ];
  },
};
