//! The console: a single-page application over `/api/v1`.
//!
//! It names no provider, and cannot name a provider's credential: forms and wording come from the
//! tables in `quarterdeck_core`. Pages turn what they read into plain values (`ui::Cell`, `ui::Action`,
//! `ui::Notice`), and only a value that differs is drawn again, which is what keeps focus and scroll
//! through live updates.

mod age;
mod api;
mod browser;
mod change;
mod clipboard;
mod clock;
mod live;
mod pages;
mod parts;
mod query;
mod route;
mod router;
mod scroll;
mod session;
mod shell;
mod startup;
mod ui;
mod wall;
mod wording;

#[wasm_bindgen::prelude::wasm_bindgen(start)]
fn start() {
    if let Some(root) = wall::root() {
        return wall::start(root);
    }
    console_error_panic_hook::set_once();
    leptos::mount::mount_to_body(|| {
        startup::begin();
        clock::start();
        router::start();
        live::start();
        shell::app()
    });
}
