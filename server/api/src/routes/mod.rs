//! The whole API. A route is added together with its OpenAPI description, so the two cannot differ.

mod alerts;
mod approvals;
mod audit;
mod changes;
mod clusters;
mod connections;
mod events;
mod export;
mod faults;
mod fleets;
mod gaps;
mod guards;
mod health;
mod items;
mod labels;
mod openapi;
mod overview;
mod people;
mod rollouts;
mod screens;
mod session;
mod sso;
mod support;
mod tasks;
mod tokens;
mod viziers;
mod wall;

use axum::routing::get;
use axum::{Router, middleware};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;

fn described() -> OpenApiRouter<App> {
    let v1 = OpenApiRouter::new()
        .routes(routes!(session::get_session, session::sign_in, session::sign_out))
        .routes(routes!(sso::get_methods))
        .routes(routes!(session::inspect_link))
        .routes(routes!(session::redeem_link))
        .routes(routes!(session::change_password))
        .routes(routes!(overview::get_overview))
        .routes(routes!(overview::search_everything))
        .routes(routes!(connections::list_connections))
        .routes(routes!(connections::list_removed_connections))
        .routes(routes!(connections::refresh_connection))
        .routes(routes!(connections::forget_missing_clusters))
        .routes(routes!(clusters::list_clusters))
        .routes(routes!(clusters::get_cluster))
        .routes(routes!(clusters::list_cluster_fleets))
        .routes(routes!(clusters::list_cluster_nodes))
        .routes(routes!(clusters::download_kubeconfig))
        .routes(routes!(labels::list_labels, labels::change_labels))
        .routes(routes!(fleets::list_fleets))
        .routes(routes!(fleets::get_fleet))
        .routes(routes!(fleets::list_fleet_nodes))
        .routes(routes!(viziers::list_viziers))
        .routes(routes!(viziers::list_cluster_viziers))
        .routes(routes!(items::list_items))
        .routes(routes!(items::get_item))
        .routes(routes!(changes::get_form))
        .routes(routes!(changes::create_plan))
        .routes(routes!(changes::apply_plan))
        .routes(routes!(changes::download_plan))
        .routes(routes!(tasks::list_tasks))
        .routes(routes!(tasks::get_histogram))
        .routes(routes!(tasks::list_task_kinds))
        .routes(routes!(export::export_csv))
        .routes(routes!(export::export_json))
        .routes(routes!(tasks::get_task))
        .routes(routes!(tasks::cancel_task))
        .routes(routes!(tasks::resume_task))
        .routes(routes!(approvals::list_requests))
        .routes(routes!(approvals::approve_task))
        .routes(routes!(approvals::reject_task))
        .routes(routes!(guards::list_guards, guards::set_guard))
        .routes(routes!(guards::lift_guard))
        .routes(routes!(rollouts::list_versions))
        .routes(routes!(rollouts::list_rollouts, rollouts::draft_rollout))
        .routes(routes!(rollouts::get_rollout))
        .routes(routes!(rollouts::start_rollout))
        .routes(routes!(rollouts::pause_rollout))
        .routes(routes!(rollouts::resume_rollout))
        .routes(routes!(rollouts::cancel_rollout))
        .routes(routes!(alerts::list_webhooks))
        .routes(routes!(alerts::test_webhook))
        .routes(routes!(alerts::list_alerts))
        .routes(routes!(gaps::list_gaps))
        .routes(routes!(support::get_context))
        .routes(routes!(support::get_report))
        .routes(routes!(support::add_note))
        .routes(routes!(support::remove_note))
        .routes(routes!(faults::list_faults))
        .routes(routes!(faults::acknowledge_fault, faults::withdraw_acknowledgement))
        .routes(routes!(wall::get_wall))
        .routes(routes!(wall::ask_for_code))
        .routes(routes!(screens::list_screens, screens::add_screen))
        .routes(routes!(screens::change_screen, screens::revoke_screen))
        .routes(routes!(people::list_people, people::invite_person))
        .routes(routes!(people::change_access, people::remove_person))
        .routes(routes!(people::reset_password))
        .routes(routes!(people::readmit_person))
        .routes(routes!(people::list_handouts))
        .routes(routes!(tokens::list_tokens, tokens::create_token))
        .routes(routes!(tokens::revoke_token))
        .routes(routes!(audit::list_audit_entries))
        .routes(routes!(events::stream_events))
        .routes(routes!(openapi::get_openapi));
    OpenApiRouter::new().nest("/api/v1", v1)
}

pub(crate) fn router() -> Router<App> {
    Router::from(described())
        .route_layer(middleware::from_fn(openapi::refuse_unknown_parameters))
        .route("/sso/start", get(sso::start))
        .route("/sso/callback", get(sso::finish))
        .route("/healthz", get(health::is_alive))
        .route("/readyz", get(health::is_ready))
        .route("/metrics", get(health::get_metrics))
}
