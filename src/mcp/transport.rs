//! MCP over stdio, with a limit on a message's size, and an error for a bad one in place of an exit.

use std::io::{self, BufRead, BufReader, Write};

use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, ErrorCode, ErrorData, JsonRpcMessage, JsonRpcRequest,
};
use rmcp::service::TxJsonRpcMessage;
use rmcp::transport::Transport;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::failure::Result;
use crate::link::wire::Line;

pub struct Stdio {
    /// An error is the answer to a message that could not be read.
    messages: mpsc::UnboundedReceiver<Result<ClientJsonRpcMessage, Value>>,
    has_asked: bool,
}

impl Stdio {
    /// Cancels `at_end` when the input ends.
    pub fn start(at_end: CancellationToken) -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        std::thread::spawn(move || {
            let _at_end = at_end.drop_guard();
            let mut input = BufReader::with_capacity(256 << 10, io::stdin().lock());
            while let Some(line) = read_line(&mut input) {
                let message = match line {
                    Ok(line) if line.trim_ascii().is_empty() => continue,
                    Ok(line) => parse(&line),
                    Err(failure) => Err(error(
                        Value::Null,
                        ErrorData::invalid_request(format!("{}: {failure}", failure.code), None),
                    )),
                };
                if sender.send(message).is_err() {
                    break;
                }
            }
        });
        Self { messages: receiver, has_asked: false }
    }
}

fn read_line(input: &mut impl BufRead) -> Option<Result<Vec<u8>>> {
    let mut line = Line::default();
    loop {
        let (taken, has_ended) = line.take_from(input.fill_buf().ok()?);
        input.consume(taken);
        if has_ended {
            return line.finish();
        }
    }
}

fn error(id: Value, error: ErrorData) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": error })
}

fn parse(line: &[u8]) -> Result<ClientJsonRpcMessage, Value> {
    /// Skips the other fields, and so gets past a bad string in one of them.
    #[derive(Deserialize)]
    struct Envelope {
        id: Value,
    }
    typed(line).map_err(|cause| {
        let id = serde_json::from_str::<Envelope>(&String::from_utf8_lossy(line))
            .map_or(Value::Null, |envelope| envelope.id);
        let code = if cause.is_data() { ErrorCode::INVALID_REQUEST } else { ErrorCode::PARSE_ERROR };
        error(id, ErrorData::new(code, format!("The message cannot be read: {cause}."), None))
    })
}

/// rmcp copies a message for each shape that it tries, so a call's arguments are taken out first and put back after.
fn typed(line: &[u8]) -> serde_json::Result<ClientJsonRpcMessage> {
    let mut message: Value = serde_json::from_slice(line)?;
    let is_call = message["method"] == "tools/call";
    let arguments = message
        .pointer_mut("/params/arguments")
        .and_then(Value::as_object_mut)
        .filter(|_| is_call)
        .map(std::mem::take);
    let mut message = serde_json::from_value(message)?;
    if let JsonRpcMessage::Request(JsonRpcRequest { request: ClientRequest::CallToolRequest(call), .. }) =
        &mut message
    {
        call.params.arguments = arguments;
    }
    Ok(message)
}

fn write(message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    io::stdout().lock().write_all(&line)
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.has_asked |= matches!(message, JsonRpcMessage::Request(_));
        std::future::ready(write(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            match self.messages.recv().await? {
                // rmcp would exit on a stray response before `initialize`.
                Ok(JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_)) if !self.has_asked => {}
                // rmcp would call the version unsupported, at which Codex starts the server anew. Its first request
                // to the model may then lack our tools.
                Ok(JsonRpcMessage::Request(JsonRpcRequest {
                    id,
                    request: ClientRequest::DiscoverRequest(_),
                    ..
                })) => {
                    let unknown =
                        ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "Start with `initialize`.", None);
                    write(&error(json!(id), unknown)).ok()?
                }
                Ok(message) => return Some(message),
                Err(error) => write(&error).ok()?,
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}
