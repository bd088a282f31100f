//! One function for each command.

mod accounts;
mod check;
mod init;
mod simulate;

pub use accounts::{create_token, recover_admin};
use anyhow::Result;
pub use check::check;
pub use init::init;
use quarterdeck_providers::Environment;
pub use simulate::{demo, sandbox};

use crate::cli::{ConfigArg, ServeArgs};
use crate::config::Config;
use crate::{logging, run};

pub async fn serve(args: ServeArgs) -> Result<()> {
    logging::start(args.serving.log_format, "info");
    run::run(load(&args.file)?, args.serving, false, run::stop_signal()?).await
}

fn load(file: &ConfigArg) -> Result<Config> {
    Config::load(file.config.as_deref(), &Environment::of_process())
}
