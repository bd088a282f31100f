//! API tokens.

use quarterdeck_core::api::{Collection, Page, Token};

use crate::paging::{Counting, Key, Listing};
use crate::sql::{json, parse, sql};
use crate::{Paging, Reader, Result, Writer, digest, new_secret};

impl Reader {
    /// Newest first.
    pub async fn tokens(&mut self, paging: &Paging) -> Result<Page<Token>> {
        let (source, keys) = (sql!(" FROM tokens WHERE 1 = 1"), vec![Key::Text("id")]);
        let listing = Listing { columns: "body", source, keys, descending: true, counting: Counting::All };
        listing.page(self, paging, |row| parse(row, 0)).await
    }

    pub async fn token(&mut self, id: &str) -> Result<Option<Token>> {
        sql!("SELECT body FROM tokens WHERE id = ?", id).body(self).await
    }

    pub async fn token_by_secret(&mut self, secret: &str) -> Result<Option<Token>> {
        sql!("SELECT body FROM tokens WHERE secret_hash = ?", digest(secret)).body(self).await
    }
}

impl Writer {
    /// Returns the token's secret. `maker_id` is the person or token that makes it.
    pub async fn issue_token(&mut self, token: &Token, maker_id: Option<&str>) -> Result<String> {
        let secret = format!("qd_{}", new_secret());
        let insert = sql!(
            "INSERT INTO tokens (id, secret_hash, maker_id, body) VALUES (?, ?, ?, ?)",
            &token.id,
            digest(&secret),
            maker_id,
            json(token)?,
        );
        insert.run(self).await?;
        self.announce("", Collection::Accounts).await?;
        Ok(secret)
    }

    /// Does nothing to a token that has been revoked meanwhile.
    pub async fn update_token(&mut self, token: &Token) -> Result<()> {
        sql!("UPDATE tokens SET body = ? WHERE id = ?", json(token)?, &token.id).run(self).await.map(drop)
    }

    pub async fn revoke_token(&mut self, id: &str) -> Result<()> {
        sql!("DELETE FROM tokens WHERE id = ?", id).run(self).await?;
        self.revoke_made_by(id).await
    }

    /// Ends the tokens and links that a person or a token made, and those that these made in turn.
    pub async fn revoke_made_by(&mut self, maker_id: &str) -> Result<()> {
        let mut makers = vec![maker_id.to_owned()];
        while let Some(maker) = makers.pop() {
            sql!("DELETE FROM links WHERE maker_id = ?", &maker).run(self).await?;
            makers
                .extend(sql!("DELETE FROM tokens WHERE maker_id = ? RETURNING id", maker).texts(self).await?);
        }
        self.announce("", Collection::Accounts).await
    }
}
