//! An alert as a Slack message, in which nobody's text is markup: <https://docs.slack.dev/messaging/formatting-message-text>.

use quarterdeck_core::api::{Alert, AlertStatus};
use serde_json::{Value, json};

pub(super) fn message(alert: &Alert) -> Value {
    let status = if alert.status == AlertStatus::Resolved { "Resolved: " } else { "" };
    let place = alert.connection.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
    let words = format!("{status}{}{place}\n{}", alert.title, alert.detail);
    let words = words.trim_end();
    json!({
        // For notifications, and for the services that take Slack's webhooks but not its blocks.
        "text": format!("{}\n{}", inert(words), alert.url),
        "mrkdwn": false,
        "unfurl_links": false,
        "blocks": [
            {"type": "section", "text": {"type": "plain_text", "text": escaped(words), "emoji": false}},
            {"type": "context", "elements": [{"type": "mrkdwn", "text": format!("<{}|Open in Quarterdeck>", alert.url)}]},
        ],
    })
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Other services read mentions and Markdown's links whatever they are told. A space of no width breaks both.
fn inert(text: &str) -> String {
    escaped(text).replace('@', "@\u{200b}").replace("](", "]\u{200b}(").replace("://", ":\u{200b}//")
}
