//! Feeds tower-lsp's service from stdio.
//!
//! Its own loop ends on one bad message, has no size limit, goes mute after a panic, and outlives its
//! editor while a handler waits. Here each handler also runs to its first wait before the next message
//! is read, so documents change in order.

use std::io::{self, BufReader};
use std::panic::AssertUnwindSafe;
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;

use futures_util::{FutureExt, SinkExt, StreamExt};
use serde_json::Value;
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tower_lsp_server::LspService;
use tower_lsp_server::jsonrpc::{Error, ErrorCode, Id, Request, Response};
use tower_service::Service;

use super::client::{Outbox, Outgoing};
use super::framing::{self, Frame};
use super::service::Backend;
use super::{commands, initialize, process, sync};
use crate::limits;

pub async fn serve() -> ExitCode {
    process::leave_editors_group();
    let (outbox, outgoing) = mpsc::channel();
    let (service, socket) = Backend::service(outbox.clone());
    let server = service.inner().server.clone();
    let (mut requests, responses) = socket.split();
    let (ended, mut input_end) = oneshot::channel();
    let (runtime, own_outbox) = (Handle::current(), outbox.clone());
    std::thread::spawn(move || {
        let _in_runtime = runtime.enter();
        ended.send(Reader { service, responses, outbox: own_outbox, is_shut_down: false }.run())
    });
    // Only this thread writes, so an editor that has stopped reading holds up neither its own messages nor callers.
    let (written, mut output_end) = oneshot::channel();
    std::thread::spawn(move || {
        let mut stdout = io::stdout().lock();
        written.send(
            outgoing
                .iter()
                .map_while(|message| message)
                .try_for_each(|message| framing::write(&mut stdout, &message)),
        )
    });

    let mut stop = std::pin::pin!(asked_to_stop());
    let is_clean = loop {
        tokio::select! {
            biased;
            Some(request) = requests.next() => drop(outbox.send(Some(Outgoing::Request(request)))),
            is_clean = &mut input_end => break is_clean.unwrap_or(false),
            _ = &mut output_end => break false,
            () = &mut stop => break false,
        }
    };
    if let Some(server) = server.get() {
        server.close().await;
    }
    if outbox.send(None).is_ok() && !output_end.is_terminated() {
        let _ = tokio::time::timeout(Duration::from_secs(2), output_end).await;
    }
    if is_clean { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

#[cfg(unix)]
async fn asked_to_stop() {
    use tokio::signal::unix::{SignalKind, signal};
    let received = async |kind| match signal(kind) {
        Ok(mut signal) => drop(signal.recv().await),
        Err(_) => std::future::pending().await,
    };
    tokio::select! {
        () = received(SignalKind::terminate()) => {}
        () = received(SignalKind::hangup()) => {}
    }
}

#[cfg(not(unix))]
async fn asked_to_stop() {
    std::future::pending().await
}

struct Reader<Responses> {
    service: LspService<Backend>,
    responses: Responses,
    outbox: Outbox,
    is_shut_down: bool,
}

impl<Responses: futures_util::Sink<Response> + Unpin> Reader<Responses> {
    /// Returns whether the editor said goodbye as the protocol asks.
    fn run(mut self) -> bool {
        let mut input = BufReader::with_capacity(256 << 10, io::stdin().lock());
        while let Some(frame) = framing::read(&mut input) {
            match frame {
                Frame::Body(body) => match serde_json::from_slice::<Value>(&body) {
                    Ok(message) if message["method"] == "exit" => break,
                    Ok(message) => {
                        drop(body);
                        self.dispatch(message);
                    }
                    Err(cause) => {
                        let error = Error {
                            message: format!("The message cannot be read: {cause}.").into(),
                            ..Error::parse_error()
                        };
                        self.refuse(&body, error);
                    }
                },
                Frame::TooLarge(length) => {
                    let error = commands::failure_as_error(limits::message_too_large());
                    self.answer(Response::from_error(Id::Null, error.clone()));
                    let ends = framing::skip(&mut input, length);
                    if let Some(id) = self.salvage(&ends) {
                        self.answer(Response::from_error(id, error));
                    }
                }
                Frame::NoLength => self.refuse(
                    b"",
                    Error { message: "The message has no Content-Length.".into(), ..Error::parse_error() },
                ),
            }
        }
        self.is_shut_down
    }

    fn answer(&self, response: Response) {
        let _ = self.outbox.send(Some(Outgoing::Response(response)));
    }

    fn refuse(&self, body: &[u8], error: Error) {
        self.answer(Response::from_error(self.salvage(body).unwrap_or(Id::Null), error));
    }

    /// Puts in doubt any document that an unreadable message may have changed. Returns its id if it is a request.
    fn salvage(&self, body: &[u8]) -> Option<Id> {
        let body = String::from_utf8_lossy(body);
        let field = |name: &str| {
            let value = body.split_once(&format!("\"{name}\""))?.1.trim_start().strip_prefix(':')?;
            serde_json::Deserializer::from_str(value).into_iter::<Value>().next()?.ok()
        };
        let method = field("method")?;
        if let Some(server) = self
            .service
            .inner()
            .server
            .get()
            .filter(|_| method == sync::DID_OPEN || method == sync::DID_CHANGE)
        {
            sync::lose_track(server, field("uri").as_ref().and_then(Value::as_str));
        }
        serde_json::from_value(field("id")?).ok()
    }

    fn dispatch(&mut self, mut message: Value) {
        let mut take = |name: &str| message.get_mut(name).map(Value::take);
        let id = take("id").map(|id| serde_json::from_value::<Id>(id).unwrap_or(Id::Null));
        let (method, params, result, error) =
            (take("method"), take("params"), take("result"), take("error").filter(|error| !error.is_null()));
        match (method, id) {
            (Some(Value::String(method)), id) => {
                self.is_shut_down |= method == "shutdown";
                let params = if method == "initialize" { params.map(initialize::readable) } else { params };
                let mut request = Request::build(method);
                if let Some(params) = params.filter(|_| !self.is_shut_down) {
                    request = request.params(params);
                }
                self.call(id.into_iter().fold(request, |request, id| request.id(id)).finish());
            }
            // Zed answers with an error and a null result at once.
            (None, Some(id)) if result.is_some() || error.is_some() => {
                let error = error
                    .map(|error| serde_json::from_value(error).unwrap_or_else(|_| Error::internal_error()));
                let _ = self
                    .responses
                    .send(Response::from_parts(id, error.map_or(Ok(result.unwrap_or_default()), Err)))
                    .now_or_never();
            }
            (_, id) => self.answer(Response::from_error(id.unwrap_or(Id::Null), Error::invalid_request())),
        }
    }

    fn call(&mut self, request: Request) {
        let (id, outbox) = (request.id().cloned(), self.outbox.clone());
        let mut handling =
            Box::pin(AssertUnwindSafe(self.service.call(request)).catch_unwind().map(move |handled| {
                let panicked = || Error {
                    message: "redline hit an internal error. Please report it.".into(),
                    ..Error::new(ErrorCode::InternalError)
                };
                let response = match handled {
                    Ok(Ok(Some(response))) => Some(response),
                    // tower-lsp drops an unknown `$/` request, as the protocol allows only for a notification.
                    Ok(Ok(None)) => id.map(|id| Response::from_error(id, Error::method_not_found())),
                    Ok(Err(_)) => None,
                    Err(_) => id.map(|id| Response::from_error(id, panicked())),
                };
                if let Some(response) = response {
                    let _ = outbox.send(Some(Outgoing::Response(response)));
                }
            }));
        if handling.as_mut().now_or_never().is_none() {
            tokio::spawn(handling);
        }
    }
}
