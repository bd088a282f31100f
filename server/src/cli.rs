//! The commands and their flags.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand, ValueEnum};
use quarterdeck_core::access::Role;
use quarterdeck_core::api::DEFAULT_TOKEN_DAYS;
use quarterdeck_sandbox::Sandbox;

use crate::config::{Listen, PublicUrl};

/// A console for managed Kubernetes clusters.
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the console
    Serve(ServeArgs),
    /// Run the console on simulated providers, with a temporary store
    Demo(DemoArgs),
    /// Run only the simulated providers, and write a config for `serve`
    Sandbox(SandboxArgs),
    /// Write a config from the credentials found on this machine
    Init(ConfigArg),
    /// Validate the config, log in to each connection, and say what is wrong
    Check(ConfigArg),
    /// Copy the SQLite store to a file, even while it is served
    Backup(BackupArgs),
    /// Put a backup in the config's database, which must be empty
    Restore(BackupArgs),
    /// Move the SQLite store to an empty PostgreSQL database
    Move(MoveArgs),
    /// API tokens
    #[command(subcommand)]
    Token(TokenCommand),
    /// Recovery
    #[command(subcommand)]
    Admin(AdminCommand),
    /// Print the script that completes commands in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
pub enum TokenCommand {
    /// Make an API token, and print only that
    Create(TokenArgs),
}

#[derive(Subcommand)]
pub enum AdminCommand {
    /// Make someone an admin, and print a one-time link with which they set a password
    Recover(RecoverArgs),
    /// Pause all waiting changes and rollouts in a database that was restored by other means
    Hold(ConfigArg),
}

#[derive(Args)]
pub struct ConfigArg {
    /// The config file [default: quarterdeck.toml]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

#[derive(Args)]
pub struct ServingArgs {
    /// The address to listen on [default: 127.0.0.1:8080]
    #[arg(long, value_name = "ADDR")]
    pub listen: Option<Listen>,
    /// The address that browsers use; required off loopback
    #[arg(long, value_name = "URL")]
    pub public_url: Option<PublicUrl>,
    /// How the log, on standard error, is written [default: text on a terminal, otherwise json]
    #[arg(long, value_name = "FORMAT")]
    pub log_format: Option<LogFormat>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Args)]
pub struct ServeArgs {
    #[command(flatten)]
    pub file: ConfigArg,
    #[command(flatten)]
    pub serving: ServingArgs,
}

#[derive(Args)]
pub struct EstateArgs {
    /// How many clusters to simulate, in total
    #[arg(long, value_name = "N", default_value_t = 34, value_parser = clap::value_parser!(u32).range(..=100_000))]
    pub clusters: u32,
    /// How many past tasks to invent besides the ready-made ones [default: 200 for demo, 0 for sandbox]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=10_000_000))]
    pub tasks: Option<u32>,
    /// Simulate only this provider; may be repeated
    #[arg(long = "provider", value_name = "NAME", value_parser = PossibleValuesParser::new(Sandbox::PROVIDERS))]
    pub providers: Vec<String>,
    /// Keep the store in this empty PostgreSQL database, and not in a file
    #[arg(long, value_name = "URL")]
    pub database: Option<String>,
}

#[derive(Args)]
pub struct DemoArgs {
    #[command(flatten)]
    pub estate: EstateArgs,
    #[command(flatten)]
    pub serving: ServingArgs,
}

#[derive(Args)]
pub struct SandboxArgs {
    /// Where to write quarterdeck.toml and the simulated credentials
    #[arg(long)]
    pub dir: PathBuf,
    #[command(flatten)]
    pub estate: EstateArgs,
}

#[derive(Args)]
pub struct TokenArgs {
    /// What the audit log calls it
    #[arg(long)]
    pub name: String,
    /// viewer, support, operator or admin
    #[arg(long)]
    pub role: Role,
    /// Limit it to this connection; may be repeated
    #[arg(long = "connection", value_name = "NAME")]
    pub connections: Vec<String>,
    /// Days until it expires
    #[arg(long, value_name = "DAYS", default_value_t = DEFAULT_TOKEN_DAYS)]
    pub expires_in_days: u32,
    #[command(flatten)]
    pub file: ConfigArg,
}

#[derive(Args)]
pub struct RecoverArgs {
    /// The account; it is made if it does not exist
    #[arg(long)]
    pub name: String,
    #[command(flatten)]
    pub file: ConfigArg,
}

#[derive(Args)]
pub struct BackupArgs {
    /// The backup
    #[arg(value_name = "FILE")]
    pub backup: PathBuf,
    #[command(flatten)]
    pub file: ConfigArg,
}

#[derive(Args)]
pub struct MoveArgs {
    /// The database; its password can come from PGPASSWORD or ~/.pgpass
    #[arg(long, value_name = "URL")]
    pub to: String,
    #[command(flatten)]
    pub file: ConfigArg,
}
