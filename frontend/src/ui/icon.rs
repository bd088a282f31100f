//! Line icons on a grid of 16.

use leptos::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Icon {
    Overview,
    Cluster,
    Fleet,
    Node,
    Shelf,
    Telemetry,
    Task,
    Connection,
    People,
    Person,
    Key,
    Audit,
    Search,
    Menu,
    More,
    Close,
    Plus,
    Copy,
    Tick,
    Download,
    Refresh,
    Chevron,
    Arrow,
    SignOut,
    Sun,
    Moon,
    Screen,
    Done,
    Failed,
    Warning,
    Info,
    Unknown,
    Working,
    Clock,
    Paused,
    Off,
    Globe,
    Eye,
    Lock,
    Upgrade,
    Inbox,
    Bell,
}

pub fn icon(icon: Icon) -> AnyView {
    let (ringed, strokes) = drawing(icon);
    let ring = if ringed { "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5z" } else { "" };
    let class = if icon == Icon::Working { "icon spin" } else { "icon" };
    view! { <svg class=class viewBox="0 0 16 16" aria-hidden="true"><path d=format!("{ring}{strokes}") /></svg> }
        .into_any()
}

/// Whether the icon stands in a ring, and its strokes.
fn drawing(icon: Icon) -> (bool, &'static str) {
    match icon {
        Icon::Overview => {
            (false, "M2.5 2.5h4.25v6H2.5zM9.25 2.5h4.25V5H9.25zM9.25 7.5h4.25v6H9.25zM2.5 11h4.25v2.5H2.5z")
        }
        Icon::Telemetry => (false, "M2.5 2.5v11h11M5.75 11V8M8.75 11V4.5M11.75 11V6.5"),
        Icon::Cluster => (false, "M8 1.75l5.5 3v6.5l-5.5 3l-5.5-3v-6.5zM2.75 5L8 8l5.25-3M8 8v6"),
        Icon::Fleet => (false, "M8 2l6 3l-6 3l-6-3zM2 8l6 3l6-3M2 11l6 3l6-3"),
        Icon::Node => (false, "M2.5 3h11v4h-11zM2.5 9h11v4h-11zM5 5h.01M5 11h.01"),
        Icon::Shelf => (false, "M2 3h12v3H2zM3 6v7h10V6M6.5 8.75h3"),
        Icon::Task => (false, "M1.5 8h3l2-5l3 10l2-5h3"),
        Icon::Connection => {
            (false, "M4.75 12.5a3 3 0 0 1-.4-5.97a3.9 3.9 0 0 1 7.55.53a2.75 2.75 0 0 1-.4 5.44z")
        }
        Icon::People => (
            false,
            "M6 3a2.25 2.25 0 1 0 0 4.5A2.25 2.25 0 0 0 6 3zM1.75 13c.4-2 2-3 4.25-3s3.85 1 4.25 3M10.5 3.2a2.2 2.2 0 0 1 0 4.1M12.25 10.3c1.1.5 1.8 1.4 2 2.7",
        ),
        Icon::Person => (
            false,
            "M8 2.5a2.6 2.6 0 1 0 0 5.2a2.6 2.6 0 0 0 0-5.2zM3 13.5c.5-2.2 2.4-3.3 5-3.3s4.5 1.1 5 3.3",
        ),
        Icon::Key => {
            (false, "M5.25 8a2.75 2.75 0 1 0 0 5.5a2.75 2.75 0 0 0 0-5.5zM7.25 8.75l6-6M11.25 4.75l2 2")
        }
        Icon::Audit => (false, "M3.5 2h9v12h-9zM6 5.25h4M6 8h4M6 10.75h2"),
        Icon::Search => (false, "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9zM10.4 10.4l3.1 3.1"),
        Icon::Menu => (false, "M2.5 4h11M2.5 8h11M2.5 12h11"),
        Icon::More => (false, "M3 7.75h.5v.5H3zM7.75 7.75h.5v.5h-.5zM12.5 7.75h.5v.5h-.5z"),
        Icon::Close => (false, "M4 4l8 8M12 4l-8 8"),
        Icon::Plus => (false, "M8 3.5v9M3.5 8h9"),
        Icon::Copy => (false, "M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1"),
        Icon::Tick => (false, "M3.5 8.5l3 3l6-7"),
        Icon::Download => (false, "M8 2.5V10M5 7.25l3 3l3-3M3 13.5h10"),
        Icon::Refresh => (false, "M13.25 9a5.3 5.3 0 1 1-1.2-4.5L13.5 6M13.5 2.75V6h-3.25"),
        Icon::Chevron => (false, "M6.25 4l4 4l-4 4"),
        Icon::Arrow => (false, "M3 8h10M9.5 4.5L13 8l-3.5 3.5"),
        Icon::SignOut => (false, "M6.5 2.5H3v11h3.5M7 8h7M11.25 5.25L14 8l-2.75 2.75"),
        Icon::Sun => (
            false,
            "M8 5.5a2.5 2.5 0 1 0 0 5a2.5 2.5 0 0 0 0-5zM8 1.75v1M8 13.25v1M1.75 8h1M13.25 8h1M3.6 3.6l.7.7M11.7 11.7l.7.7M3.6 12.4l.7-.7M11.7 4.3l.7-.7",
        ),
        Icon::Moon => (false, "M13.5 9.6A5.75 5.75 0 1 1 6.4 2.5a5.4 5.4 0 0 0 7.1 7.1z"),
        Icon::Screen => (false, "M2 3h12v8H2zM5.5 13.5h5"),
        Icon::Done => (true, "M5.4 8.2l1.8 1.8l3.4-3.8"),
        Icon::Failed => (true, "M6 6l4 4M10 6l-4 4"),
        Icon::Warning => (false, "M8 2.25l6.25 11H1.75zM8 6.75V9M8 11.1v.01"),
        Icon::Info => (true, "M8 7.5V11M8 5.1v.01"),
        Icon::Unknown => (true, "M6.3 6.4a1.75 1.75 0 1 1 2.6 1.6c-.6.3-.9.6-.9 1M8 11.1v.01"),
        Icon::Working => (false, "M8 2a6 6 0 1 1-6 6"),
        Icon::Clock => (true, "M8 4.75V8l2.2 1.4"),
        Icon::Paused => (true, "M6.5 6v4M9.5 6v4"),
        Icon::Off => (true, "M5.5 8h5"),
        Icon::Globe => (true, "M2 8h12M8 2c-3.4 3-3.4 9 0 12c3.4-3 3.4-9 0-12"),
        Icon::Lock => (false, "M3.5 7.25h9v6.25h-9zM5.25 7.25V5a2.75 2.75 0 0 1 5.5 0v2.25"),
        Icon::Upgrade => (true, "M8 11V5.25M5.5 7.5L8 5l2.5 2.5"),
        Icon::Inbox => (false, "M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.75h3l1-1.75H14"),
        Icon::Bell => (false, "M2.75 11.5h10.5L12 9.5v-3a4 4 0 0 0-8 0v3zM6.75 13.75h2.5"),
        Icon::Eye => (false, "M1.5 8c3-5.6 10-5.6 13 0c-3 5.6-10 5.6-13 0zM8 6.4a1.6 1.6 0 1 0 .01 0"),
    }
}
