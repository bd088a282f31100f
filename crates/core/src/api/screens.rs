//! Wall screens: what each may show, and how it gets its credential.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::time::Time;

/// A screen's credential lasts this long after it was last used.
pub const SCREEN_LIFETIME: Duration = Duration::from_secs(90 * 24 * 60 * 60);
/// A screen that has not been heard from for this long is not showing its wall.
pub const SCREEN_SILENCE: Duration = Duration::from_secs(2 * 60);

/// What a wall shows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct WallScope {
    /// Names of connections; null means all of them.
    pub connections: Option<Vec<String>>,
    /// Each is `name=value`. A cluster needs one of the values of each name.
    pub labels: Vec<String>,
    /// Leaves out every name, and all text that people or providers wrote.
    pub hide_names: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Screen {
    pub id: String,
    pub name: String,
    pub scope: WallScope,
    /// Whether its credential is a link, and not a cookie from pairing.
    pub by_link: bool,
    pub created_by: String,
    pub created_at: Time,
    /// To within a minute.
    pub heard_at: Option<Time>,
    /// The network address that it was last heard from.
    pub address: Option<String>,
}

impl Screen {
    pub fn expires_at(&self) -> Time {
        self.heard_at.unwrap_or(self.created_at) + SCREEN_LIFETIME
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct NewScreen {
    pub name: String,
    #[serde(default)]
    pub scope: WallScope,
    /// The code that the screen shows. Without one, a link is made.
    pub code: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct IssuedScreen {
    pub screen: Screen,
    /// Shown only this once; null for a screen that was paired by its code.
    pub url: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct ScreenChange {
    pub name: String,
    pub scope: WallScope,
    /// The screen as the form saw it. If its name or scope has changed since, this is refused.
    pub base: Option<Screen>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Pairing {
    /// What the screen is to show, such as `BCDF-GHJK`; null once it has been paired.
    pub code: Option<String>,
}

/// Consonants only, so that no code spells a word and none is mistaken for a digit.
pub const CODE_LETTERS: &[u8; 20] = b"BCDFGHJKLMNPQRSTVWXZ";
pub const CODE_LENGTH: usize = 8;

/// A pairing code as screens show it, from however a person typed it.
pub fn pairing_code(typed: &str) -> Result<String, String> {
    let mut code: String = typed.chars().filter(|c| c.is_alphanumeric()).collect();
    code.make_ascii_uppercase();
    if code.len() != CODE_LENGTH || !code.bytes().all(|letter| CODE_LETTERS.contains(&letter)) {
        return Err(format!("A code is {CODE_LENGTH} consonants, such as BCDF-GHJK."));
    }
    code.insert(CODE_LENGTH / 2, '-');
    Ok(code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_is_read_however_it_is_spaced() {
        for typed in ["BCDF-GHJK", "bcdfghjk", " bcdf ghjk\n", "BCDF–GHJK"] {
            assert_eq!(pairing_code(typed).as_deref(), Ok("BCDF-GHJK"));
        }
        for typed in ["", "BCDF-GHJ", "BCDF-GHJA", "BCD配GH"] {
            assert!(pairing_code(typed).is_err(), "{typed}");
        }
    }
}
