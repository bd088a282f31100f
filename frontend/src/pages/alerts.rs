//! The webhooks, and what has been sent to them.

use leptos::prelude::*;
use quarterdeck_core::api::{AlertStatus, Collection, Delivery, DeliveryState, Page, Webhook, WebhookFormat};

use crate::api::Request;
use crate::query::Query;
use crate::route::adjust;
use crate::ui::{
    Action, Buttons, Cell, Column, Confirmation, Empty, Form, Head, Icon, Look, Notice, Row, Shape, Status,
    Table, Tone, all, card, dialog, list_path, loaded, nothing, page, paged_table, watch,
};
use crate::{live, router};

/// A webhook's name need not be fit for an overlay's `on`.
const TEST: &str = "test";

type OfWebhook = Column<Webhook>;
type OfMessage = Column<Delivery>;

const WEBHOOKS: &[OfWebhook] = &[
    OfWebhook::new("Name", |it| Cell::Stack(vec![Cell::text(&it.name), Cell::dim(&it.host)])),
    OfWebhook::new("Form", |it| {
        Cell::text(if it.format == WebhookFormat::Slack { "Slack" } else { "Signed JSON" })
    })
    .minor(),
    OfWebhook::new("Connections", |it| tags(it.connections.clone())).minor(),
    OfWebhook::new("Kinds", |it| {
        tags(it.kinds.as_ref().map(|kinds| kinds.iter().map(|it| it.to_string()).collect()))
    })
    .wide(),
    OfWebhook::new("Undelivered", |it| Cell::number(Some(it.waiting))).number().minor(),
    OfWebhook::new("", |it| {
        Cell::Actions(
            it.name.clone(),
            vec![Action::new("Send a test", adjust(&[(TEST, &it.name)]), Look::Button)],
        )
    }),
];

const MESSAGES: &[OfMessage] = &[
    OfMessage::new("Message", |Delivery { alert, .. }| {
        let resolved = if alert.status == AlertStatus::Resolved { "Resolved: " } else { "" };
        Cell::Stack(vec![Cell::Text(format!("{resolved}{}", alert.title)), Cell::dim(&alert.detail)])
    }),
    OfMessage::new("Delivery", |it| {
        let (tone, icon) = match it.state {
            DeliveryState::Waiting if it.tries > 0 => (Tone::Warn, Icon::Clock),
            DeliveryState::Waiting => (Tone::Neutral, Icon::Clock),
            DeliveryState::Delivered => (Tone::Good, Icon::Done),
            DeliveryState::Dropped => (Tone::Bad, Icon::Failed),
        };
        Cell::Stack(vec![Cell::Status(Status::new(tone, icon, it.state.as_str())), Cell::note(&it.error)])
    }),
    OfMessage::new("To", |it| Cell::text(&it.webhook)).minor(),
    OfMessage::new("Tries", |it| Cell::number(Some(it.tries.into()))).number().wide(),
    OfMessage::new("Made", |it| Cell::Relative(it.alert.at)).minor(),
];

pub fn view() -> AnyView {
    let webhooks = Query::<Page<Webhook>>::live(&[Collection::Alerts], || "/webhooks".to_owned());
    let body = move || {
        let rows = move || {
            webhooks.map(|page| page.items.iter().map(|it| Row::of(&it.name, it, WEBHOOKS)).collect())
        };
        let text =
            "Add a [webhooks.NAME] table to the config file, and restart. docs/alerts.md has its keys.";
        let table = Table::new("Webhooks", WEBHOOKS)
            .view(Signal::derive(rows), Empty::new(Icon::Bell, "No webhooks", text).into());
        let messages = Query::<Page<Delivery>>::live(&[Collection::Alerts], || list_path("/alerts", &[]));
        let empty = || Empty::new(Icon::Clock, "No messages", "Those of the last two weeks show here.");
        all([
            card("Webhooks", nothing(), table),
            paged_table("Messages", messages, |it| &it.alert.id, MESSAGES, empty),
        ])
    };
    let head = || Head::new("Alerts", "One message for each fault, and one for its recovery.");
    let testing = watch(|| router::param(TEST), |name| if name.is_empty() { nothing() } else { test(name) });
    page(head, vec![loaded(webhooks.source, body), testing])
}

fn tags(words: Option<Vec<String>>) -> Cell {
    words.map_or(Cell::dim("All"), |words| Cell::Line(words.into_iter().map(Cell::Tag).collect()))
}

fn test(name: String) -> AnyView {
    let close = Callback::new(|()| router::replace(&adjust(&[(TEST, "")])));
    let segment: String = js_sys::encode_uri_component(&name).into();
    let confirmation = Confirmation {
        title: format!("Send a test to {name}?"),
        lines: vec!["It says that it is a test, and who asked for it.".to_owned()],
        verb: "Send",
        danger: false,
        request: Request::post(format!("/webhooks/{segment}/test")),
    };
    let (title, outcome) = (confirmation.title.clone(), RwSignal::new(None::<Option<String>>));
    let body = watch(
        move || outcome.get(),
        move |sent| match sent {
            None => confirmation.clone().form_leading(close, move |reply| {
                outcome.set(Some(reply.json::<Delivery>()?.error));
                live::refresh();
                Ok(())
            }),
            Some(error) => {
                let notice = match error {
                    None => Notice::new(Tone::Good, "The webhook took it"),
                    Some(error) => Notice::new(Tone::Bad, "It was not delivered").say(Some(&error)),
                };
                Form::unchecked().view(notice.view(), Buttons::new("Done"), move || close.run(()))
            }
        },
    );
    dialog(Shape::Centred, title.into(), Some(close), body)
}
