//! One function for each command.

mod accounts;
mod check;
mod init;
mod simulate;
mod store;

pub use accounts::{create_token, recover_admin};
use anyhow::Result;
pub use check::check;
use clap::CommandFactory;
use clap_complete::Shell;
pub use init::init;
use quarterdeck_providers::Environment;
pub use simulate::{demo, sandbox};
pub use store::{back_up, hold, move_store, restore};

use crate::cli::{Cli, ConfigArg, ServeArgs};
use crate::config::Config;
use crate::{logging, run};

pub async fn serve(args: ServeArgs) -> Result<()> {
    logging::start(args.serving.log_format, "info");
    run::run(load(&args.file)?, Environment::of_process(), args.serving, false, run::stop_signal()?).await
}

pub fn completions(shell: Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "quarterdeck", &mut script);
    run::say(String::from_utf8(script)?);
    Ok(())
}

fn load(file: &ConfigArg) -> Result<Config> {
    Config::load(file.config.as_deref(), &Environment::of_process())
}
