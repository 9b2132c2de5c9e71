//! The mock's side of the two streaming APIs that Codex and OpenCode speak: Responses, and chat completions.

use serde_json::{Value, json};

use crate::Reply;

/// Gives a Responses request the `messages` and `tools` that the other APIs have.
pub(crate) fn add_messages(request: &mut Value) {
    let Some(items) = request["input"].as_array().cloned() else { return };
    let is_call = |item: &Value| item["type"].as_str().is_some_and(|kind| kind.ends_with("_call"));
    let message = |item: &Value| match item["type"].as_str() {
        _ if is_call(item) => json!({"role": "assistant"}),
        // A subagent's task comes as a message from its parent.
        Some("agent_message") => json!({"role": "user", "content": item["content"].to_string()}),
        _ => item.clone(),
    };
    request["messages"] = items.iter().map(message).collect();
    let offered = items.iter().flat_map(|item| item["tools"].as_array()).chain(request["tools"].as_array());
    request["tools"] = offered.flatten().cloned().collect();
}

fn stream(events: &[Value]) -> String {
    events.iter().map(|event| format!("data: {event}\n\n")).collect()
}

/// Codex's models call tools from JavaScript. A tool whose name is `namespace.name` is called directly.
pub(crate) fn response(id: &str, reply: &Reply, tokens: usize) -> String {
    let mut item = match reply {
        Reply::Text(text) => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
        }
        Reply::Tool(name, input) => match name.split_once('.') {
            Some((namespace, name)) => {
                json!({"type": "function_call", "namespace": namespace, "name": name, "arguments": input.to_string()})
            }
            None => json!({"type": "custom_tool_call", "namespace": "functions", "name": "exec",
                "input": format!("text(await tools.{name}({input}))")}),
        },
        other => panic!("{other:?} is not a message"),
    };
    (item["id"], item["call_id"]) = (format!("item_{id}").into(), format!("call_{id}").into());
    let usage = json!({"input_tokens": tokens, "output_tokens": 10, "total_tokens": tokens + 10});
    stream(&[
        json!({"type": "response.created", "response": {"id": format!("resp_{id}")}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": format!("resp_{id}"), "usage": usage}}),
    ])
}

pub(crate) fn chat_stream(id: &str, reply: &Reply, tokens: usize) -> String {
    let (delta, finish) = match reply {
        Reply::Text(text) => (json!({"role": "assistant", "content": text}), "stop"),
        Reply::Tool(name, input) => {
            let function = json!({"name": name, "arguments": input.to_string()});
            let call = json!({"index": 0, "id": format!("call_{id}"), "type": "function", "function": function});
            (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
        }
        other => panic!("{other:?} is not a message"),
    };
    let usage = json!({"prompt_tokens": tokens, "completion_tokens": 10, "total_tokens": tokens + 10});
    stream(&[
        json!({"id": id, "choices": [{"index": 0, "delta": delta}]}),
        json!({"id": id, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage}),
    ]) + "data: [DONE]\n\n"
}
