//! `memlamp mcp`: the MCP server, on standard input and output. It holds no state; each call goes to the worker.

mod arguments;
mod calls;
mod input;
mod replies;

use anyhow::Result;
use memlamp_core::actor::Agent;
use memlamp_ipc::VERSION;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

/// Every session pays for this text in its context, so it is written out and kept short, not derived from types.
const TOOLS: &str = include_str!("tools.json");
/// For a client that has no hooks, this is all that tells its model when to use the tools.
const INSTRUCTIONS: &str = "Memory across sessions. Before a task, call recall with its files or topic. When the user \
    corrects you or states a lasting rule, call remember. Skip both if memlamp has spoken in this session: do as it said.";

struct Server {
    tools: Vec<Tool>,
}

pub fn run() -> Result<String> {
    // A plugin whose list of hooks is gone runs no hook that could repair it. If this fails, `doctor` says so.
    if let Ok(paths) = memlamp_core::paths::Paths::from_environment() {
        let _ = memlamp_worker::setup::follow_program(&paths);
    }
    let server = Server { tools: serde_json::from_str(TOOLS)? };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        match server.serve((input::checked_stdin(), tokio::io::stdout())).await {
            Ok(service) => Ok(service.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(anyhow::Error::from(error)),
        }
    });
    // A read of standard input cannot be cancelled, and would otherwise be waited for.
    runtime.shutdown_background();
    served.map(|()| String::new())
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("memlamp", VERSION))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.clone()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let unknown = || ErrorData::invalid_params(format!("there is no tool called {}", request.name), None);
        let tool = calls::named(&request.name).ok_or_else(unknown)?;
        let arguments: serde_json::Value = request.arguments.unwrap_or_default().into();
        let field = |name: &str| Some(context.meta.get(name).or(arguments.get(name))?.as_str()?.to_owned());
        let call = memlamp_hosts::HOOKS.iter().find_map(|host| host.mcp_call(&field));
        let (tool_use_id, session) = call.map_or((None, None), |call| (Some(call.id), call.session));
        let agent = Agent { tool_use_id, session, environment: memlamp_hosts::session_environment() };
        let outcome = tokio::task::spawn_blocking(move || calls::make(tool, arguments, agent)).await;
        // As a result and not a protocol error, a refusal reaches the model, which can act on it.
        let result = match outcome.unwrap_or_else(|panic| Err(panic.into())) {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(replies::failure(&error))]),
        };
        Ok(result.into())
    }
}
