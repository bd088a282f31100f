//! The `quarterdeck` binary, run as a person would run it.
#![cfg(test)]

mod ack;
mod cloudfleet;
mod commands;
mod config;
mod pixie;
mod process;
mod reloading;
mod secrets;
mod store;
