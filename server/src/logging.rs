//! The log: structured, on standard error, filtered by `QUARTERDECK_LOG`.

use std::io::IsTerminal;

use tracing_subscriber::EnvFilter;

use crate::cli::LogFormat;

/// `default` is the filter to use when the variable is not set.
pub fn start(format: Option<LogFormat>, default: &str) {
    let filter = EnvFilter::try_from_env("QUARTERDECK_LOG").unwrap_or_else(|_| EnvFilter::new(default));
    // kube logs each failed call as an error, and a private endpoint fails at every try. We say it once, in our words.
    let filter = "kube_client=off".parse().into_iter().fold(filter, EnvFilter::add_directive);
    let terminal = std::io::stderr().is_terminal();
    let log =
        tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).with_ansi(terminal);
    match format.unwrap_or(if terminal { LogFormat::Text } else { LogFormat::Json }) {
        LogFormat::Text => log.init(),
        LogFormat::Json => log.json().flatten_event(true).with_span_list(false).init(),
    }
}
