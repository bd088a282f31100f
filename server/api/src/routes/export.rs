//! Tasks as CSV, streamed a page at a time.

use axum::Extension;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};
use quarterdeck_core::api::MAX_LIMIT;
use quarterdeck_core::task::Task;
use quarterdeck_engine::Caller;
use quarterdeck_store::{Paging, TaskFilter};

use super::tasks::TaskParams;
use crate::extract::{Params, SearchParams, Words};
use crate::problem::Result;
use crate::{ApiError, App};

/// The byte order mark makes spreadsheets read the file as UTF-8.
const HEADER: &str = "\u{feff}id,provider_id,connection,cluster,cluster_name,kind,title,state,provider_status,origin,\
                      actor,started_at,ended_at,error\r\n";

/// Every matching task, newest first
#[utoipa::path(
    get,
    path = "/tasks.csv",
    params(SearchParams, TaskParams),
    responses((status = OK, body = String, content_type = "text/csv"))
)]
pub async fn export_tasks(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Words(words): Words,
    Params(params): Params<TaskParams>,
) -> Result<impl IntoResponse> {
    let (connection, filter) = params.split(words)?;
    let connection_ids =
        app.engine.viewpoint(&caller.actor.access).await?.only(connection.as_deref()).scope();
    let filter = TaskFilter { connection_ids, ..filter };
    let pages = stream::try_unfold(Some(Paging::first(MAX_LIMIT)), move |paging| {
        let (app, filter) = (app.clone(), filter.clone());
        async move {
            let Some(paging) = paging else { return Result::Ok(None) };
            let page = app.store().read().await?.tasks(&filter, &paging).await?;
            Ok(Some((rows(page.items)?, page.next.map(|cursor| Paging { cursor: Some(cursor), ..paging }))))
        }
    });
    let body = Body::from_stream(stream::iter([Ok(HEADER.into())]).chain(pages));
    Ok((
        [
            (CONTENT_TYPE, "text/csv; charset=utf-8"),
            (CONTENT_DISPOSITION, "attachment; filename=\"tasks.csv\""),
        ],
        body,
    ))
}

fn rows(tasks: Vec<Task>) -> Result<Vec<u8>> {
    // Quoting every cell keeps it whole in a spreadsheet that splits on semicolons too.
    let mut builder = csv::WriterBuilder::new();
    let mut writer = builder
        .terminator(csv::Terminator::CRLF)
        .quote_style(csv::QuoteStyle::Always)
        .from_writer(Vec::new());
    for task in tasks {
        let cells = [
            Some(task.id),
            task.provider_id,
            Some(task.connection),
            task.cluster,
            Some(task.cluster_name),
            Some(task.kind),
            Some(task.title),
            Some(task.state.to_string()),
            task.provider_status,
            Some(task.origin.to_string()),
            task.actor,
            Some(task.started_at.to_string()),
            task.ended_at.map(|time| time.to_string()),
            task.error.map(|error| error.message),
        ];
        writer
            .write_record(cells.map(|cell| as_text(cell.unwrap_or_default())))
            .map_err(ApiError::internal)?;
    }
    writer.into_inner().map_err(ApiError::internal)
}

/// A spreadsheet would run a cell that starts like a formula.
fn as_text(cell: String) -> String {
    if cell.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell }
}
