//! Bounds the memory that a provider's replies can take. Parsed, dense JSON is eighty times the size of its text.

use serde_json::Value;

use crate::Error;

const MAX_MIB: usize = 256;
/// What serde_json allocates for an object, and for each member or element, besides their text.
const OBJECT: usize = 640;
const MEMBER: usize = 64;

/// Asked before a body is parsed.
pub(crate) fn require_parsable(service: &str, body: &[u8]) -> Result<(), Error> {
    let weight = |byte: &u8| match byte {
        b'{' => OBJECT,
        b',' | b'[' => MEMBER,
        _ => 1,
    };
    if body.iter().map(weight).sum::<usize>() > MAX_MIB << 20 {
        return Err(Error::provider(format!(
            "{service}'s reply is too large to read: it would take over {MAX_MIB} MiB."
        )));
    }
    Ok(())
}

/// The memory that the pages of one list have taken so far.
#[derive(Default)]
pub(crate) struct Weight(usize);

impl Weight {
    /// `list` is whose list of what, as in "Magnum's list of clusters".
    pub fn add<'a>(
        &mut self,
        list: impl std::fmt::Display,
        entries: impl IntoIterator<Item = &'a Value>,
    ) -> Result<(), Error> {
        self.0 += entries.into_iter().map(of).sum::<usize>();
        if self.0 > MAX_MIB << 20 {
            return Err(Error::provider(format!("{list} does not end within {MAX_MIB} MiB.")));
        }
        Ok(())
    }
}

fn of(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(entries) => entries.iter().map(|entry| MEMBER + of(entry)).sum(),
        Value::Object(members) => {
            OBJECT + members.iter().map(|(key, value)| MEMBER + key.len() + of(value)).sum::<usize>()
        }
        _ => 0,
    }
}
