//! `redline mcp`: the tools for any agent, over stdio.

mod codex;
mod elicitation;
mod result;
mod roots;
mod seen;
mod transport;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::{OptionFuture, join};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ProtocolVersion, ServerCapabilities, ServerConfig,
    Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio_util::sync::CancellationToken;

use self::roots::Roots;
use self::seen::SeenFiles;
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::link::Dispatcher;
use crate::present::{self, Mistakes, Status};
use crate::session::report::Note;
use crate::session::{Approval, Knowledge, Policy, ProjectAgent, Report, Request, secrets};
use crate::tasks::contained;
use crate::tools::Call;
use crate::tools::definition::{Definition, EDIT_TOOLS, READ_FILE, WAIT_FOR_REVIEW};
use crate::workspace::unreviewed::Process;

const DIFF_BYTES: usize = 64 << 10;
const PROGRESS_PERIOD: Duration = Duration::from_millis(500);
const INSTRUCTIONS: &str = "Edit files with these tools: they see unsaved text in the person's editor and keep line endings and \
                            encodings, and the person reviews each edit. Read with read_file before you edit.";

struct Server {
    dispatcher: Arc<Dispatcher>,
    roots: Roots,
    approval: Approval,
    wait: Duration,
    mistakes: Mistakes,
    seen: SeenFiles,
    /// The root of the last edit, whose project has the feedback.
    last_root: Mutex<PathBuf>,
    client_gone: CancellationToken,
}

/// With `confines`, no path may leave `root`. Otherwise `root` is used only until the client names its own roots.
pub async fn serve(root: PathBuf, confines: bool, approval: Approval, wait: Duration) {
    let roots = Roots::new(root.clone(), confines);
    let (dispatcher, client_gone) = (Arc::new(Dispatcher::new(root)), CancellationToken::new());
    let transport = transport::Stdio::start(client_gone.clone());
    let server = Server {
        dispatcher: dispatcher.clone(),
        roots,
        approval,
        wait,
        mistakes: Mistakes::default(),
        seen: SeenFiles::default(),
        last_root: dispatcher.root().clone().into(),
        client_gone,
    };
    if let Ok(running) = server.serve(transport).await {
        let _ = running.waiting().await;
    }
    dispatcher.close().await;
}

fn tool(definition: &Definition, is_read_only: bool) -> Tool {
    Tool::new(definition.name, definition.description, definition.schema())
        .with_title(definition.title)
        .with_annotations(ToolAnnotations::new().read_only(is_read_only).open_world(false))
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("redline", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    /// Later versions have no session, and both elicitation and withdrawal hang on one.
    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        ProtocolVersion::known_up_to(&ProtocolVersion::LATEST_WITH_INITIALIZE).into()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = EDIT_TOOLS
            .map(|definition| tool(definition, false))
            .into_iter()
            .chain([&READ_FILE, &WAIT_FOR_REVIEW].map(|definition| tool(definition, true)));
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = Call { tool: params.name.into(), arguments: params.arguments.unwrap_or_default() };
        if call.tool == READ_FILE.name {
            let reading = self.read(call, &context).await;
            let (mut result, feedback) = match (reading, self.feedback().await) {
                (Ok(result), feedback) => (result, feedback),
                (Err(failure), feedback) => (self.result(failure.into(), feedback, false), None),
            };
            result.content.extend(feedback.map(ContentBlock::text));
            return Ok(result.into());
        }
        // With no review, no feedback arrives during the call. It is read at once, as the edit may hold the store's lock later.
        let early_feedback = OptionFuture::from((self.approval == Approval::Given).then(|| self.feedback()));
        let (control, needs_sample) = (Control::default(), result::needs_sample(&call));
        let outcome = async {
            if call.tool == WAIT_FOR_REVIEW.name {
                let id = WAIT_FOR_REVIEW.check(call.arguments)?.take_text("id");
                return self.dispatcher.wait_for(&id, self.wait, &control).await;
            }
            self.edit(call, &context, &control).await
        };
        let (token, mut progress) = (context.meta.get_progress_token(), 0.0);
        let outcome = control.watch(PROGRESS_PERIOD, outcome, |status| {
            progress += 1.0;
            if let Some(token) = token.clone() {
                let peer = context.peer.clone();
                tokio::spawn(async move {
                    peer.notify_progress(ProgressNotificationParam::new(token, progress).with_message(status))
                        .await
                });
            }
        });
        // Dropping the call withdraws its proposal. With no review, a client that has only closed its
        // end of the pipe still gets its answer.
        let outcome = async {
            tokio::select! {
                biased;
                () = context.ct.cancelled() => Err(Code::NotApplied.because("The call was cancelled.")),
                outcome = contained(outcome) => outcome.flatten(),
                () = self.abandoned(&control) => Err(Code::NotApplied.because("The client went away before a verdict, and nothing changed.")),
            }
        };
        let (early_feedback, outcome) = join(early_feedback, outcome).await;
        let feedback = match early_feedback {
            Some(feedback) => feedback,
            // No one reads the result of a cancelled call.
            None if context.ct.is_cancelled() => None,
            None => self.feedback().await,
        };
        Ok(self.result(outcome.unwrap_or_else(Report::from), feedback, needs_sample).into())
    }
}

impl Server {
    fn agent_in(&self, root: &Path) -> ProjectAgent {
        *self.last_root.lock().unwrap() = root.into();
        ProjectAgent::new(root, self.dispatcher.local().calls.token.clone(), Process::own)
    }

    async fn feedback(&self) -> Option<String> {
        let root = self.last_root.lock().unwrap().clone();
        present::unreviewed::feedback(&self.agent_in(&root).feedback().await)
    }

    async fn abandoned(&self, control: &Control) {
        self.client_gone.cancelled().await;
        while self.approval == Approval::Given || !control.is_waiting() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    async fn edit(
        &self,
        mut call: Call,
        context: &RequestContext<RoleServer>,
        control: &Control,
    ) -> Result<Report> {
        codex::check_sandbox(&call, context)?;
        let dispatcher = self.roots.enter(&self.dispatcher, &mut call, context).await?;
        let seen = call.path().and_then(|path| self.seen.get(&dispatcher.resolve(path)?));
        let client = context.client_info();
        let policy = Policy::agent(self.approval, self.dispatcher.process_id());
        let policy = Policy {
            diff_bytes: DIFF_BYTES,
            knowledge: Knowledge::Tracked(seen),
            hides_secrets: true,
            agent_name: client.map(|client| client.title.unwrap_or(client.name)),
            ..policy
        };
        let policy = self.agent_in(dispatcher.root()).policy(policy, true).await;
        let request = Request { task: call.into(), roots: vec![dispatcher.root().clone()], policy };
        dispatcher.run(request, self.wait, elicitation::reviewer(context, self.wait), control).await
    }

    async fn read(&self, mut call: Call, context: &RequestContext<RoleServer>) -> Result<CallToolResult> {
        let dispatcher = self.roots.enter(&self.dispatcher, &mut call, context).await?;
        let path = call.path().map(String::from);
        let reading = dispatcher.read(call.arguments).await.inspect_err(|failure| {
            let missing = path.filter(|_| failure.code == Code::FileNotFound);
            missing
                .and_then(|path| dispatcher.resolve(&path))
                .into_iter()
                .for_each(|path| self.seen.found_missing(path));
        })?;
        self.seen.read(&reading);
        Ok(CallToolResult::success(
            [reading.text].into_iter().chain(reading.note).map(ContentBlock::text).collect(),
        ))
    }

    fn result(&self, mut report: Report, feedback: Option<String>, needs_sample: bool) -> CallToolResult {
        report.notes.extend(feedback.map(Note::Remark));
        secrets::withhold(&mut report);
        if present::status(&report) == Status::Applied && present::quotes_adjustments_whole(&report) {
            std::mem::take(&mut report.known).into_iter().for_each(|known| self.seen.edited(known));
        }
        result::new(report, needs_sample, &self.mistakes)
    }
}
