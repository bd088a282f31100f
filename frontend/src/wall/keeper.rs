//! Signs to `public/wall.js`, which replaces the page when it must.

use leptos::prelude::window;
use web_sys::Event;

/// Without this every second, the page is taken to have stopped.
pub fn alive() {
    tell("wall-alive");
}

/// The server may have been upgraded.
pub fn check() {
    tell("wall-check");
}

pub fn broken() {
    tell("wall-broken");
}

/// Timers go on after a panic, so the signs of life might too.
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        console_error_panic_hook::hook(panic);
        broken();
    }));
}

fn tell(sign: &str) {
    _ = Event::new(sign).and_then(|event| window().dispatch_event(&event));
}
