//! Copies text that has yet to be fetched.

use js_sys::futures::{JsFuture, future_to_promise};
use js_sys::{Array, Object, Promise, Reflect};
use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{ClipboardItem, HtmlDocument, HtmlElement, HtmlTextAreaElement};

/// Call it within the click, as Safari allows no later write: the browser is handed a promise of the text.
/// Resolves to whether it was copied. If no text comes, the clipboard stays as it was.
pub fn copy(text: impl Future<Output = Option<String>> + 'static) -> impl Future<Output = bool> {
    let text = future_to_promise(async { text.await.map(JsValue::from).ok_or(JsValue::NULL) });
    let written = write(&text).map(JsFuture::from);
    async move {
        let Some(text) = text.await.ok().and_then(|text| text.as_string()) else { return false };
        if let Ok(written) = written
            && written.await.is_ok()
        {
            return true;
        }
        through_selection(&text) == Ok(true)
    }
}

/// Fails where there is no `ClipboardItem`, as on a plain-http origin.
fn write(text: &Promise) -> Result<Promise, JsValue> {
    let forms = Object::new();
    Reflect::set(&forms, &"text/plain".into(), text)?;
    let item = ClipboardItem::new_with_record_from_str_to_str_promise(&forms)?;
    let clipboard = window().navigator().clipboard();
    if clipboard.is_undefined() { Err(JsValue::NULL) } else { Ok(clipboard.write(&Array::of1(&item))) }
}

/// Most browsers allow this for a few seconds after a click. From a text area, no markup is copied along.
fn through_selection(text: &str) -> Result<bool, JsValue> {
    let focused = document().active_element();
    let area: HtmlTextAreaElement = document().create_element("textarea")?.unchecked_into();
    area.set_class_name("copied-from");
    area.set_read_only(true);
    area.set_value(text);
    document().body().ok_or(JsValue::NULL)?.append_child(&area)?;
    area.select();
    // While a dialog is open the area is inert, and something else would be copied.
    let is_selected = area.focus().is_ok() && document().active_element().as_ref() == Some(area.as_ref());
    let copied = is_selected && document().unchecked_into::<HtmlDocument>().exec_command("copy") == Ok(true);
    area.remove();
    focused.inspect(|element| _ = element.unchecked_ref::<HtmlElement>().focus());
    Ok(copied)
}
