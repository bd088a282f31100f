//! One thing that can be done to a resource: its form, its rules, when it is allowed, and its plan.

use serde_json::Value;

use crate::IN_BROWSER;
use crate::facts::Facts;
use crate::form::{Field, FieldError, Submission};
use crate::plan::Draft;
use crate::resource::Kind;

/// The console is sent an action's fields and notes with its form, and only runs its rules and cautions.
/// So in its build the other functions are left out of the table, and with that out of the download.
#[derive(Clone, Copy)]
pub struct Action {
    /// `KIND.VERB`.
    pub name: &'static str,
    /// What the action is aimed at: the resource itself, or the parent of a new one.
    pub target: Kind,
    /// The words on its button.
    pub label: &'static str,
    pub style: Style,
    /// Whether it has a button. One that has none is for scripts.
    pub offered: bool,
    /// The provider's lists that its rules and its plan depend on.
    pub catalogs: &'static [&'static str],
    /// Lists that only help to fill in the form.
    pub suggestions: &'static [&'static str],
    pub fields: fn(&Facts) -> Vec<Field>,
    /// What to know before filling in the form, such as how much of a quota is used.
    pub notes: fn(&Facts) -> Vec<String>,
    /// Makes null of whatever else in the input means nothing, before it is checked.
    pub tidy: fn(&mut Value),
    /// Rules across fields, run once each field is right by itself.
    pub rules: fn(&Submission, &Facts) -> Vec<FieldError>,
    /// The ids of the objects in the cluster that a plan for this input must know of.
    pub seeks: fn(&Submission, &Facts) -> Vec<String>,
    /// Rules that need those objects, and so run in the server alone, after the others.
    pub vet: fn(&Submission, &Facts) -> Vec<FieldError>,
    /// What is allowed but unwise. Shown beside the field, and in the plan.
    pub cautions: fn(&Submission, &Facts) -> Vec<FieldError>,
    /// Decides both whether the button is enabled and whether the server agrees.
    pub availability: fn(&Facts) -> Availability,
    /// Of several connections that could do it, one for which this holds is chosen.
    pub prefers: fn(&Facts) -> bool,
    /// Given input that passed the checks, though perhaps against earlier facts.
    pub plan: fn(&Submission, &Facts) -> Draft,
}

impl Action {
    pub const fn new(name: &'static str, target: Kind, label: &'static str, style: Style) -> Self {
        Self {
            name,
            target,
            label,
            style,
            offered: true,
            catalogs: &[],
            suggestions: &[],
            fields: |_| vec![],
            notes: |_| vec![],
            tidy: |_| {},
            rules: |_, _| vec![],
            seeks: |_, _| vec![],
            vet: |_, _| vec![],
            cautions: |_, _| vec![],
            availability: |_| Availability::Now,
            prefers: |_| true,
            plan: |_, _| Draft::default(),
        }
    }

    pub const fn api_only(self) -> Self {
        Self { offered: false, ..self }
    }

    pub const fn catalogs(self, catalogs: &'static [&'static str]) -> Self {
        Self { catalogs, ..self }
    }

    pub const fn suggestions(self, suggestions: &'static [&'static str]) -> Self {
        Self { suggestions, ..self }
    }

    pub const fn rules(self, rules: fn(&Submission, &Facts) -> Vec<FieldError>) -> Self {
        Self { rules, ..self }
    }

    pub const fn cautions(self, cautions: fn(&Submission, &Facts) -> Vec<FieldError>) -> Self {
        Self { cautions, ..self }
    }

    pub const fn fields(self, fields: fn(&Facts) -> Vec<Field>) -> Self {
        if IN_BROWSER { self } else { Self { fields, ..self } }
    }

    pub const fn tidy(self, tidy: fn(&mut Value)) -> Self {
        if IN_BROWSER { self } else { Self { tidy, ..self } }
    }

    pub const fn seeks(self, seeks: fn(&Submission, &Facts) -> Vec<String>) -> Self {
        if IN_BROWSER { self } else { Self { seeks, ..self } }
    }

    pub const fn vet(self, vet: fn(&Submission, &Facts) -> Vec<FieldError>) -> Self {
        if IN_BROWSER { self } else { Self { vet, ..self } }
    }

    pub const fn notes(self, notes: fn(&Facts) -> Vec<String>) -> Self {
        if IN_BROWSER { self } else { Self { notes, ..self } }
    }

    pub const fn availability(self, availability: fn(&Facts) -> Availability) -> Self {
        if IN_BROWSER { self } else { Self { availability, ..self } }
    }

    pub const fn prefers(self, prefers: fn(&Facts) -> bool) -> Self {
        if IN_BROWSER { self } else { Self { prefers, ..self } }
    }

    pub const fn plan(self, plan: fn(&Submission, &Facts) -> Draft) -> Self {
        if IN_BROWSER { self } else { Self { plan, ..self } }
    }

    /// Whether it is made through the cluster's Kubernetes API, and not through its provider.
    pub fn is_inside(&self) -> bool {
        Kind::names_inside(self.name)
    }

    /// The kind of resource that its name begins with, if it begins with one.
    pub fn kind(&self) -> Option<Kind> {
        self.name.split('.').next()?.parse().ok()
    }
}

/// What an action's input is, and what comes of it.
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
    /// The action's own arguments. It changes nothing, and its plan's one step gives a file.
    Download,
    /// A download that gives access to the cluster, and so is guarded as a kubeconfig is.
    Grant,
}

impl Style {
    pub fn gives_file(self) -> bool {
        matches!(self, Self::Download | Self::Grant)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Availability {
    Now,
    /// A passing state is in the way: the change can be planned, and waits. It follows "because".
    Later(String),
    /// A lasting state forbids it.
    Never(String),
}

impl Availability {
    pub fn never_if(forbidden: bool, reason: &str) -> Self {
        if forbidden { Self::Never(reason.to_owned()) } else { Self::Now }
    }

    /// The first lasting obstacle, or else the first passing one.
    pub fn worst<const N: usize>(all: [Self; N]) -> Self {
        let lasting = all.iter().find(|one| matches!(one, Self::Never(_)));
        lasting.or_else(|| all.iter().find(|one| matches!(one, Self::Later(_)))).cloned().unwrap_or(Self::Now)
    }
}
