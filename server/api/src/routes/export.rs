//! Every task of a search as CSV or JSON, streamed a page at a time.

use axum::Extension;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use quarterdeck_core::api::MAX_LIMIT;
use quarterdeck_core::task::Task;
use quarterdeck_engine::Caller;
use quarterdeck_store::Paging;

use super::tasks::TaskParams;
use crate::extract::{Params, SearchParams, Words};
use crate::problem::Result;
use crate::{ApiError, App};

type Cell = fn(&Task) -> Option<String>;

const COLUMNS: &[(&str, Cell)] = &[
    ("id", |it| Some(it.id.clone())),
    ("provider_id", |it| it.provider_id.clone()),
    ("connection", |it| Some(it.connection.clone())),
    ("cluster", |it| it.cluster.clone()),
    ("cluster_name", |it| Some(it.cluster_name.clone())),
    ("kind", |it| Some(it.kind.clone())),
    ("title", |it| Some(it.title.clone())),
    ("state", |it| Some(it.state.to_string())),
    ("provider_status", |it| it.provider_status.clone()),
    ("origin", |it| Some(it.origin.to_string())),
    ("actor", |it| it.actor.clone()),
    ("started_at", |it| Some(it.started_at.to_string())),
    ("ended_at", |it| Some(it.ended_at?.to_string())),
    ("error", |it| Some(it.error.as_ref()?.message.clone())),
    ("error_class", |it| Some(it.error.as_ref()?.class?.to_string())),
    ("request_id", |it| it.error.as_ref()?.request_id.clone()),
    ("ticket", |it| it.ticket.clone()),
    ("reason", |it| it.reason.clone()),
    ("parent", |it| it.parent.clone()),
];

/// Every matching task, newest first, each followed by the provider's tasks that it caused
#[utoipa::path(
    get,
    path = "/tasks.csv",
    params(SearchParams, TaskParams),
    responses((status = OK, body = String, content_type = "text/csv"))
)]
pub async fn export_csv(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Words(words): Words,
    Params(params): Params<TaskParams>,
) -> Result<Response> {
    let names: Vec<&str> = COLUMNS.iter().map(|(name, _)| *name).collect();
    // The byte order mark makes spreadsheets read the file as UTF-8.
    let header = format!("\u{feff}{}\r\n", names.join(","));
    let rows = pages(app, caller, params, words).await?.map(|page| csv_rows(&page?));
    Ok(file("tasks.csv", "text/csv; charset=utf-8", header, rows, ""))
}

/// Every matching task, newest first
#[utoipa::path(
    get,
    path = "/tasks.json",
    params(SearchParams, TaskParams),
    responses((status = OK, body = Vec<Task>))
)]
pub async fn export_json(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Words(words): Words,
    Params(params): Params<TaskParams>,
) -> Result<Response> {
    let mut separator = "\n";
    let items = pages(app, caller, params, words).await?.map(move |page| {
        let mut text = Vec::new();
        for task in page? {
            text.extend(std::mem::replace(&mut separator, ",\n").bytes());
            serde_json::to_writer(&mut text, &task).map_err(ApiError::internal)?;
        }
        Ok(text)
    });
    Ok(file("tasks.json", "application/json", "[".to_owned(), items, "\n]\n"))
}

/// No connection to the database is held between pages, so a slow reader holds nothing up.
async fn pages(
    app: App,
    caller: Caller,
    params: TaskParams,
    words: String,
) -> Result<impl Stream<Item = Result<Vec<Task>>>> {
    let (connection, filter) = params.split(words)?;
    let viewpoint = app.engine.viewpoint(&caller.actor.access).await?.only(connection.as_deref());
    let filter = viewpoint.confine(filter);
    Ok(stream::try_unfold(Some(Paging::first(MAX_LIMIT)), move |paging| {
        let (app, filter) = (app.clone(), filter.clone());
        async move {
            let Some(paging) = paging else { return Ok(None) };
            let page = app.store().read().await?.task_batch(&filter, &paging).await?;
            Ok(Some((page.items, page.next.map(|cursor| Paging { cursor: Some(cursor), ..paging }))))
        }
    }))
}

/// A failure on the way breaks the transfer off, so that part of a file cannot pass for all of it.
fn file(
    name: &str,
    media_type: &str,
    start: String,
    middle: impl Stream<Item = Result<Vec<u8>>> + Send + 'static,
    end: &str,
) -> Response {
    let middle = middle.try_filter(|bytes| std::future::ready(!bytes.is_empty()));
    let parts = stream::iter([Ok(start.into_bytes())]).chain(middle).chain(stream::iter([Ok(end.into())]));
    let disposition = format!("attachment; filename=\"{name}\"");
    ([(CONTENT_TYPE, media_type.to_owned()), (CONTENT_DISPOSITION, disposition)], Body::from_stream(parts))
        .into_response()
}

fn csv_rows(tasks: &[Task]) -> Result<Vec<u8>> {
    // Quoting every cell keeps it whole in a spreadsheet that splits on semicolons too.
    let mut builder = csv::WriterBuilder::new();
    let mut writer = builder
        .terminator(csv::Terminator::CRLF)
        .quote_style(csv::QuoteStyle::Always)
        .from_writer(Vec::new());
    for task in tasks.iter().flat_map(|task| [task].into_iter().chain(&task.children)) {
        let cells = COLUMNS.iter().map(|(_, cell)| as_text(cell(task).unwrap_or_default()));
        writer.write_record(cells).map_err(ApiError::internal)?;
    }
    writer.into_inner().map_err(ApiError::internal)
}

/// A spreadsheet would run a cell that starts like a formula. East Asian ones take the full-width signs too.
fn as_text(cell: String) -> String {
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{cell}") } else { cell }
}
