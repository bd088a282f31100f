//! Lets the first page be drawn before the work that it can do without.

use std::sync::LazyLock;
use std::time::Duration;

use leptos::prelude::*;

/// About as long as a slow machine takes to read a page's data and draw it.
pub const HEAD_START: Duration = Duration::from_millis(300);

static IS_OVER: LazyLock<ArcRwSignal<bool>> = LazyLock::new(Default::default);

pub fn begin() {
    set_timeout(|| IS_OVER.set(true), HEAD_START);
}

/// Awaited by what is not the page's content and costs a request, or the browser's zones, which are slow to load.
pub fn is_over() -> bool {
    IS_OVER.get()
}
