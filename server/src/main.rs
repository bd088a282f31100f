//! The `quarterdeck` command: reads the config, joins the parts, and embeds the console.

mod cli;
mod commands;
mod config;
mod logging;
mod run;

use std::process::ExitCode;

use clap::Parser;

use crate::cli::{AdminCommand, Cli, Command, TokenCommand};

#[tokio::main]
async fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Serve(args) => commands::serve(args).await,
        Command::Demo(args) => commands::demo(args).await,
        Command::Sandbox(args) => commands::sandbox(args).await,
        Command::Init(args) => commands::init(&args),
        Command::Check(args) => commands::check(&args).await,
        Command::Token(TokenCommand::Create(args)) => commands::create_token(args).await,
        Command::Admin(AdminCommand::Recover(args)) => commands::recover_admin(args).await,
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("quarterdeck: {error}");
    ExitCode::FAILURE
}
