//! Adding a screen, which the API and the demo share.

use quarterdeck_core::api::{IssuedScreen, NewScreen, Screen, WallScope};
use quarterdeck_core::label::Selector;
use quarterdeck_store::{Entry, Store, digest, new_id, new_secret, now};

use crate::problem::Result;
use crate::{ApiError, Site, accounts, pairing};

/// `maker_id` is the person or token that asks; `configured` are the connections' names.
pub async fn add_screen(
    store: &Store,
    site: &Site,
    by: &Entry,
    maker_id: Option<&str>,
    request: NewScreen,
    configured: &[String],
) -> Result<IssuedScreen> {
    let mut screen = Screen {
        id: new_id("w"),
        name: accounts::checked_name(&request.name)?,
        scope: checked_scope(request.scope, configured)?,
        by_link: request.code.is_none(),
        created_by: by.actor.clone(),
        created_at: now(),
        heard_at: None,
        address: None,
    };
    let (mut writer, secret_hash, url) = match &request.code {
        Some(code) => {
            let (writer, waiting) =
                pairing::claim(accounts::write_as(store, maker_id).await?, by, code).await?;
            (screen.heard_at, screen.address) = (Some(now()), Some(waiting.address));
            (writer, waiting.secret_hash, None)
        }
        None => {
            let secret = new_secret();
            (accounts::write_as(store, maker_id).await?, digest(&secret), Some(site.wall_link(&secret)))
        }
    };
    writer.add_screen(&screen, &secret_hash, maker_id).await?;
    let how = screen
        .address
        .as_ref()
        .map_or("Made a link for a screen".to_owned(), |at| format!("Paired a screen at {at}"));
    writer
        .audit(by.about("screen.create", &screen.name, format!("{how}: {}", describe(&screen.scope))))
        .await?;
    writer.commit().await?;
    Ok(IssuedScreen { screen, url })
}

/// In one form however it was written, so that screens with the same scope share a picture.
pub(crate) fn checked_scope(scope: WallScope, configured: &[String]) -> Result<WallScope> {
    let selector = Selector::parse(scope.labels.iter().map(String::as_str));
    let labels = selector.map_err(|message| ApiError::invalid("/scope/labels", message))?.written();
    let connections = accounts::connections("/scope/connections", scope.connections, configured)?;
    Ok(WallScope { connections, labels, ..scope })
}

pub(crate) fn describe(scope: &WallScope) -> String {
    let mut words = scope.connections.as_ref().map_or("all connections".to_owned(), |names| names.join(", "));
    if !scope.labels.is_empty() {
        words += &format!(", labelled {}", scope.labels.join(", "));
    }
    words + if scope.hide_names { ", names hidden" } else { ", names shown" }
}
