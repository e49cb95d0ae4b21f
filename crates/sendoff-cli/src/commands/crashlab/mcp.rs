//! `sendoff crashlab mcp`. A tool takes a config's path and nothing that could stand for a command or a URL.

use std::path::PathBuf;

use miette::IntoDiagnostic;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use sendoff_crashlab::{Error, Report, Scenario, Status, config, demo};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::Mutex;

struct Server {
    allow_remote: bool,
    /// Two runs at once would reset each other's state.
    turn: Mutex<()>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Run {
    #[serde(alias = "config", alias = "path")]
    config_path: PathBuf,
    #[serde(default)]
    only: Vec<Scenario>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Explain {
    report: Value,
}

pub async fn serve(allow_remote: bool) -> miette::Result<()> {
    let server =
        Server { allow_remote, turn: Mutex::default() }.serve(rmcp::transport::stdio()).await;
    server.into_diagnostic()?.waiting().await.map(drop).into_diagnostic()
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("sendoff-crashlab", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let result = match &*request.name {
            "run_crash_lab" => match context.ct.run_until_cancelled(self.run(arguments)).await {
                Some(result) => result,
                None => return Err(ErrorData::internal_error("the run was cancelled", None)),
            },
            "run_demo" => demo::run().await.map(|demo| json!(demo)),
            "explain_report" => explain(arguments),
            "list_scenarios" => {
                let entry = |scenario: Scenario| json!({ "id": scenario, "description": scenario.description() });
                Ok(json!({ "scenarios": Scenario::ALL.map(entry) }))
            }
            _ => return Err(ErrorData::invalid_params("unknown tool", None)),
        };
        let failed = |error: Error| {
            CallToolResult::structured_error(json!({ "error": error.problem, "help": error.help }))
        };
        Ok(result.map_or_else(failed, CallToolResult::structured).into())
    }
}

impl Server {
    async fn run(&self, arguments: Value) -> Result<Value, Error> {
        let Run { config_path, only } = read(arguments)?;
        let _turn = self.turn.lock().await;
        Ok(json!(config::load(&config_path, self.allow_remote)?.only(only).run().await?))
    }
}

fn explain(arguments: Value) -> Result<Value, Error> {
    let report: Report = match read::<Explain>(arguments)?.report {
        Value::String(text) => serde_json::from_str(&text).map_err(unfit)?,
        report => read(report)?,
    };
    let report = Report::of(report.scenarios);
    let with = |status| {
        report.scenarios.iter().filter(|outcome| outcome.status == status).collect::<Vec<_>>()
    };
    Ok(json!({
        "summary": report.summary,
        "failures": with(Status::Fail),
        "not_tested": with(Status::NotTested),
        "text": report.to_string(),
    }))
}

fn read<T: DeserializeOwned>(arguments: Value) -> Result<T, Error> {
    serde_json::from_value(arguments).map_err(unfit)
}

fn unfit(error: serde_json::Error) -> Error {
    Error {
        problem: format!("the arguments do not fit: {error}"),
        help: "follow the tool's input schema".into(),
        is_misuse: true,
    }
}

fn tools() -> Vec<Tool> {
    let tool = |name, description, properties: Value, required: &[&str]| {
        let schema = json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false });
        let changes = name == "run_crash_lab";
        Tool::new(name, description, schema.as_object().cloned().unwrap_or_default())
            .with_annotations(ToolAnnotations::new().read_only(!changes).destructive(changes))
    };
    let run = json!({
        "config_path": { "type": "string", "description": "The path of a crashlab.toml" },
        "only": { "type": "array", "items": { "type": "string", "enum": Scenario::ALL } },
    });
    vec![
        tool(
            "run_crash_lab",
            "Test the running webhook handler that a crashlab.toml describes against duplicates, races and reordering. \
             It runs that file's `reset`, which wipes the handler's data. Each failure has the expected and actual state, \
             the likely cause and the fix.",
            run,
            &["config_path"],
        ),
        tool(
            "run_demo",
            "Run the scenarios against a built-in broken handler and a fixed one.",
            json!({}),
            &[],
        ),
        tool(
            "explain_report",
            "Give the failures of a report, each with its likely cause and fix, and what was not tested.",
            json!({ "report": { "type": "object", "description": "What run_crash_lab or `run --json` gave" } }),
            &["report"],
        ),
        tool(
            "list_scenarios",
            "List the scenarios, with what each sends and when it passes.",
            json!({}),
            &[],
        ),
    ]
}
