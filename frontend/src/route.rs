//! Every address in the console: parsed here, and made here.

use std::fmt;

use quarterdeck_core::resource::Kind;

#[derive(Clone, Debug, PartialEq)]
pub enum Route {
    Overview,
    Clusters,
    NewCluster,
    Cluster(String, Tab),
    Fleets,
    Fleet(String, Tab),
    Viziers,
    Tasks,
    Task(String),
    Approvals,
    Faults,
    Versions,
    Rollouts,
    Rollout(String),
    Guards,
    Connections,
    /// By its id or its name.
    Connection(String, Tab),
    /// An item or a node.
    Item(String, Tab),
    People,
    Tokens,
    Screens,
    Alerts,
    Audit,
    Account,
    Welcome,
    Missing,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tab {
    Summary,
    Fleets,
    Nodes,
    Tasks,
    Document,
    Shelf(Kind),
}

const FIXED: [(Route, &str); 19] = [
    (Route::Overview, "/"),
    (Route::Clusters, "/clusters"),
    (Route::NewCluster, "/clusters/new"),
    (Route::Fleets, "/fleets"),
    (Route::Viziers, "/viziers"),
    (Route::Tasks, "/tasks"),
    (Route::Approvals, "/approvals"),
    (Route::Versions, "/versions"),
    (Route::Rollouts, "/rollouts"),
    (Route::Guards, "/guards"),
    (Route::Alerts, "/alerts"),
    (Route::Faults, "/faults"),
    (Route::Connections, "/connections"),
    (Route::People, "/people"),
    (Route::Tokens, "/tokens"),
    (Route::Screens, "/screens"),
    (Route::Audit, "/audit"),
    (Route::Account, "/account"),
    (Route::Welcome, "/welcome"),
];

/// It is a page of its own, outside the console.
pub const WALL: &str = "/wall";
/// The signed-in person's, even in a browser that is paired.
pub const OWN_WALL: &str = "/wall?as=person";
/// The server sends the browser on from here to the identity provider.
pub const SSO: &str = "/sso/start";

const TABS: [(Tab, &str); 5] = [
    (Tab::Summary, ""),
    (Tab::Fleets, "/fleets"),
    (Tab::Nodes, "/nodes"),
    (Tab::Tasks, "/tasks"),
    (Tab::Document, "/document"),
];

impl Route {
    pub fn cluster(id: &str) -> Self {
        Self::Cluster(id.to_owned(), Tab::Summary)
    }

    pub fn fleet(id: &str) -> Self {
        Self::Fleet(id.to_owned(), Tab::Summary)
    }

    pub fn item(id: &str) -> Self {
        Self::Item(id.to_owned(), Tab::Summary)
    }

    /// A cluster's Pixie tab.
    pub fn pixie(cluster: &str) -> Self {
        Self::Cluster(cluster.to_owned(), Tab::Shelf(Kind::Vizier))
    }

    /// The page of a cluster, a fleet, a node or an item.
    pub fn of(kind: Kind, id: &str) -> Self {
        match kind {
            Kind::Cluster => Self::cluster(id),
            Kind::Fleet => Self::fleet(id),
            _ => Self::item(id),
        }
    }

    /// The list of all, for a name that an address cannot hold.
    pub fn connection(called: &str) -> Self {
        if is_id(called) { Self::Connection(called.to_owned(), Tab::Summary) } else { Self::Connections }
    }

    pub fn parse(path: &str) -> Self {
        let path = path.trim_end_matches('/');
        let fixed = FIXED.into_iter().find(|(_, known)| known.trim_end_matches('/') == path);
        fixed.map(|(route, _)| route).or_else(|| Self::parse_item(path)).unwrap_or(Self::Missing)
    }

    fn parse_item(path: &str) -> Option<Self> {
        let (kind, rest) = path.strip_prefix('/')?.split_once('/')?;
        let (id, suffix) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let id = is_id(id).then(|| id.to_owned())?;
        let shelf =
            || suffix.strip_prefix('/')?.parse().ok().filter(|kind| is_shelved(*kind)).map(Tab::Shelf);
        match (kind, TABS.iter().find(|(_, known)| *known == suffix).map(|(tab, _)| *tab).or_else(shelf)?) {
            ("connections", tab @ (Tab::Summary | Tab::Shelf(_))) => Some(Self::Connection(id, tab)),
            ("items", tab @ (Tab::Summary | Tab::Document)) => Some(Self::Item(id, tab)),
            ("clusters", tab) => Some(Self::Cluster(id, tab)),
            ("fleets", tab @ (Tab::Summary | Tab::Nodes | Tab::Tasks | Tab::Document)) => {
                Some(Self::Fleet(id, tab))
            }
            ("rollouts", Tab::Summary) => Some(Self::Rollout(id)),
            ("tasks", Tab::Summary) => Some(Self::Task(id)),
            _ => None,
        }
    }

    pub fn href(&self) -> String {
        let suffix = match self.tab() {
            Tab::Shelf(kind) => format!("/{kind}"),
            own => TABS.iter().find(|(tab, _)| *tab == own).map_or("", |(_, suffix)| suffix).to_owned(),
        };
        match self {
            Self::Connection(id, _) => format!("/connections/{id}{suffix}"),
            Self::Item(id, _) => format!("/items/{id}{suffix}"),
            Self::Cluster(id, _) => format!("/clusters/{id}{suffix}"),
            Self::Fleet(id, _) => format!("/fleets/{id}{suffix}"),
            Self::Rollout(id) => format!("/rollouts/{id}"),
            Self::Task(id) => format!("/tasks/{id}"),
            _ => FIXED.iter().find(|(route, _)| route == self).map_or("/", |(_, path)| path).to_owned(),
        }
    }

    pub fn with(&self, params: &[(&str, &str)]) -> String {
        with_params(&self.href(), params)
    }

    pub fn tab(&self) -> Tab {
        match self {
            Self::Cluster(_, tab) | Self::Fleet(_, tab) | Self::Connection(_, tab) | Self::Item(_, tab) => {
                *tab
            }
            _ => Tab::Summary,
        }
    }

    /// The route without its tab: moving between tabs keeps the page.
    pub fn page(self) -> Self {
        match self {
            Self::Cluster(id, _) => Self::cluster(&id),
            Self::Fleet(id, _) => Self::fleet(&id),
            Self::Connection(id, _) => Self::connection(&id),
            Self::Item(id, _) => Self::item(&id),
            other => other,
        }
    }
}

/// Whether resources of this kind are items.
pub fn is_shelved(kind: Kind) -> bool {
    !matches!(kind, Kind::Connection | Kind::Cluster | Kind::Fleet | Kind::Node | Kind::Shelf | Kind::Task)
        && (kind == Kind::Vizier || !kind.is_inside())
}

/// Ids from the address bar go into the API's paths, so they must not be able to leave their segment.
fn is_id(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}

/// A link that changes these parameters and keeps the others. An empty value removes one.
pub fn adjust(params: &[(&str, &str)]) -> String {
    format!("?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(params).finish())
}

/// `path` with those of `params` that have a value.
pub fn with_params(path: &str, params: &[(&str, &str)]) -> String {
    let given: Vec<_> = params.iter().copied().filter(|(_, value)| !value.is_empty()).collect();
    if given.is_empty() { path.to_owned() } else { format!("{path}{}", adjust(&given)) }
}

/// A panel or dialog that is open over a page: `?do=fleet.scale&on=ID`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overlay {
    pub name: String,
    pub on: String,
    /// The id of the resource that a new one is copied from.
    pub like: String,
    /// Where a new one goes, until another region is chosen.
    pub region: String,
    /// The id of the change that has just paused, resumed or cancelled the task in view.
    pub steering: String,
}

impl Overlay {
    pub fn link(name: &str, on: &str) -> String {
        Self { name: name.to_owned(), on: on.to_owned(), ..Self::default() }.href()
    }

    pub fn href(&self) -> String {
        let Self { name, on, like, region, steering } = self;
        adjust(&[("do", name), ("on", on), ("like", like), ("in", region), ("steering", steering)])
    }
}

/// A path and its parameters.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Address {
    path: String,
    params: Vec<(String, String)>,
}

impl Address {
    /// Where a link leads from here. One that starts with `?` was made by [`adjust`].
    pub fn follow(&self, href: &str) -> Self {
        let (path, query) = href.split_once('?').unwrap_or((href, ""));
        let mut next =
            if path.is_empty() { self.clone() } else { Self { path: path.into(), params: vec![] } };
        for (name, value) in form_urlencoded::parse(query.as_bytes()) {
            next.params.retain(|(known, _)| *known != name);
            if !value.is_empty() {
                next.params.push((name.into_owned(), value.into_owned()));
            }
        }
        next
    }

    pub fn route(&self) -> Route {
        Route::parse(&self.path)
    }

    /// A parameter's value; empty if it is absent.
    pub fn param(&self, name: &str) -> &str {
        self.params.iter().find(|(known, _)| known == name).map_or("", |(_, value)| value)
    }

    pub fn overlay(&self) -> Overlay {
        let id = |name| Some(self.param(name)).filter(|id| is_id(id)).unwrap_or_default().to_owned();
        Overlay {
            name: self.param("do").to_owned(),
            on: id("on"),
            like: id("like"),
            region: self.param("in").to_owned(),
            steering: id("steering"),
        }
    }

    /// Whether going to `other` would close a form that is open here.
    pub fn closes_form(&self, other: &Self) -> bool {
        self.path != other.path || self.overlay() != other.overlay()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let params: Vec<_> =
            self.params.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        f.write_str(&with_params(&self.path, &params))
    }
}

#[cfg(test)]
mod tests;
