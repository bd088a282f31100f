//! Small things that only the browser can do.

use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, Element, HtmlDocument, HtmlElement, Url};

/// Focuses the first match inside `root`, and returns whether there was one.
pub fn focus_first(root: &Element, selector: &str) -> bool {
    let found = root.query_selector(selector).ok().flatten();
    found.is_some_and(|element| element.unchecked_into::<HtmlElement>().focus().is_ok())
}

pub fn focus_main() {
    let options = web_sys::FocusOptions::new();
    options.set_prevent_scroll(true);
    if let Some(main) = document().get_element_by_id("main") {
        _ = main.unchecked_into::<HtmlElement>().focus_with_options(&options);
    }
}

/// Copies an element's text. The Clipboard API is absent on plain-http origins, and this is not.
pub fn copy_text_of(element: &Element) -> Result<bool, JsValue> {
    let selection = window().get_selection()?.ok_or(JsValue::NULL)?;
    selection.select_all_children(element)?;
    let copied = document().unchecked_into::<HtmlDocument>().exec_command("copy")?;
    if copied {
        selection.remove_all_ranges()?;
    }
    Ok(copied)
}

pub fn save_file(name: &str, text: &str) -> Result<(), JsValue> {
    let bytes = js_sys::Array::of1(&text.into());
    let kind = web_sys::BlobPropertyBag::new();
    // Without a type, browsers add ".txt" to the name.
    kind.set_type("application/octet-stream");
    let url = Url::create_object_url_with_blob(&Blob::new_with_str_sequence_and_options(&bytes, &kind)?)?;
    let link = document().create_element("a")?;
    link.set_attribute("href", &url)?;
    link.set_attribute("download", name)?;
    link.unchecked_into::<HtmlElement>().click();
    Url::revoke_object_url(&url)
}

/// `system`, `light` or `dark`, as `public/boot.js` set it before the first paint.
pub fn theme() -> String {
    document().document_element().and_then(|root| root.get_attribute("data-theme")).unwrap_or_default()
}

pub fn set_theme(theme: &str) -> Result<(), JsValue> {
    document().document_element().ok_or(JsValue::NULL)?.set_attribute("data-theme", theme)?;
    window().local_storage()?.ok_or(JsValue::NULL)?.set_item("theme", theme)
}
