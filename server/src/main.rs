//! The `quarterdeck` command: reads the config, joins the parts, and embeds the console.

mod cli;
mod commands;
mod config;
mod logging;
mod reload;
mod run;

use std::ffi::c_long;
use std::process::ExitCode;

use clap::Parser;

use crate::cli::{AdminCommand, Cli, Command, TokenCommand};

/// glibc keeps the largest listing that each thread has ever held. This gives it back.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How long freed memory is kept. At the default of a second, one listing's is still resident during the next.
const PURGE_DELAY_MS: c_long = 25;

#[tokio::main]
async fn main() -> ExitCode {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, PURGE_DELAY_MS);
    let outcome = match Cli::parse().command {
        Command::Serve(args) => commands::serve(args).await,
        Command::Demo(args) => commands::demo(args).await,
        Command::Sandbox(args) => commands::sandbox(args).await,
        Command::Init(args) => commands::init(&args),
        Command::Check(args) => commands::check(&args).await,
        Command::Backup(args) => commands::back_up(&args).await,
        Command::Restore(args) => commands::restore(&args).await,
        Command::Move(args) => commands::move_store(&args).await,
        Command::Admin(AdminCommand::Hold(args)) => commands::hold(&args).await,
        Command::Completions { shell } => commands::completions(shell),
        Command::Token(TokenCommand::Create(args)) => commands::create_token(args).await,
        Command::Admin(AdminCommand::Recover(args)) => commands::recover_admin(args).await,
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("quarterdeck: {error}");
    ExitCode::FAILURE
}
