//! What this crate knows about each provider, as tables. The one place where they are registered.

#[cfg(feature = "server")]
use crate::api::Section;
use crate::facts::Facts;
use crate::form::{Field, FieldError, Submission};
#[cfg(feature = "server")]
use crate::plan::Draft;
use crate::resource::Kind;
#[cfg(feature = "server")]
use crate::resource::Reading;

static PROVIDERS: &[&Provider] = &[&crate::magnum::PROVIDER];

pub fn provider(name: &str) -> Option<&'static Provider> {
    PROVIDERS.iter().copied().find(|provider| provider.name == name)
}

pub fn providers() -> &'static [&'static Provider] {
    PROVIDERS
}

pub struct Provider {
    /// As written in the config file and the API.
    pub name: &'static str,
    pub title: &'static str,
    /// The provider's own word for a fleet, in lower case.
    pub fleet_word: &'static str,
    /// A connection to this provider, as it would stand in the config file.
    pub example_config: &'static str,
    pub actions: &'static [Action],
    /// Takes out of a document what it only inherited, which a copy should inherit afresh.
    pub drop_inherited: fn(&mut serde_json::Value),
    /// What a cluster's or a fleet's page says beyond the common summary.
    #[cfg(feature = "server")]
    pub describe: fn(&Reading) -> Vec<Section>,
    /// What to tell a person before a kubeconfig is made, or why there can be none.
    #[cfg(feature = "server")]
    pub kubeconfig: fn(&Facts) -> Result<Vec<String>, String>,
}

impl Provider {
    pub fn action(&self, name: &str) -> Option<&'static Action> {
        self.actions.iter().find(|action| action.name == name)
    }
}

/// One thing that can be done to a resource.
pub struct Action {
    /// `KIND.VERB`.
    pub name: &'static str,
    /// What the action is aimed at: the resource itself, or the parent of a new one.
    pub target: Kind,
    /// The words on its button.
    pub label: &'static str,
    pub style: Style,
    /// The provider's lists that its rules and its plan depend on.
    pub catalogs: &'static [&'static str],
    /// Lists that only help to fill in the form.
    pub suggestions: &'static [&'static str],
    pub fields: fn(&Facts) -> Vec<Field>,
    /// Rules across fields, run once each field is right by itself.
    pub rules: fn(&Submission, &Facts) -> Vec<FieldError>,
    /// Decides both whether the button is enabled and whether the server agrees.
    #[cfg(feature = "server")]
    pub availability: fn(&Facts) -> Availability,
    /// Given only input that passed the checks.
    #[cfg(feature = "server")]
    pub plan: fn(&Submission, &Facts) -> Draft,
}

/// What an action's input is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// The provider's request body.
    Create,
    /// A JSON merge patch of the document: only what changes, with null to clear.
    Edit,
    /// The action's own arguments.
    Command,
    /// None.
    Delete,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Availability {
    Now,
    /// A passing state is in the way: the change can be planned, and waits.
    Later(String),
    /// A lasting state forbids it.
    Never(String),
}
