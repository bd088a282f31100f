//! `token create` and `admin recover`. Both work on the store, whether or not a server is running.

use anyhow::Result;
use quarterdeck_api::{Site, accounts};
use quarterdeck_core::api::NewToken;

use super::load;
use crate::cli::{RecoverArgs, TokenArgs};
use crate::run::say;

pub async fn create_token(args: TokenArgs) -> Result<()> {
    let config = load(&args.file)?;
    let configured: Vec<String> =
        config.connections.iter().map(|connection| connection.settings().name.clone()).collect();
    let request = NewToken {
        name: args.name,
        role: args.role,
        connections: Some(args.connections).filter(|names| !names.is_empty()),
        expires_in_days: Some(args.expires_in_days),
    };
    let store = config.open_store().await?;
    let issued = accounts::create_token(&store, &accounts::command_line(), None, request, &configured).await;
    store.close().await;
    say(issued?.secret);
    Ok(())
}

pub async fn recover_admin(args: RecoverArgs) -> Result<()> {
    let config = load(&args.file)?;
    let site = Site::at(config.site_url(config.listen.0.port())?);
    let store = config.open_store().await?;
    let link = accounts::recover_admin(&store, &site, &args.name).await;
    store.close().await;
    let link = link?;
    eprintln!(
        "{} is an admin. This link sets their password, once, until {}:",
        link.person.name, link.expires_at
    );
    say(link.url);
    Ok(())
}
