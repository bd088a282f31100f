//! What people write: a change's reason and ticket, and notes.

use crate::prelude::*;

#[tokio::test]
async fn a_change_keeps_its_reason_and_ticket_and_the_provider_hears_of_neither() {
    let world = World::new().await;
    let api = world.serve().await;
    let plan = api.plan("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;
    let path = format!("/plans/{}/apply", id(&plan));
    let refusal = api.post(&path, json!({"ticket": "7".repeat(101)})).await.expect(422);
    assert_eq!(refusal["errors"][0]["path"], "/ticket");

    let task =
        api.post(&path, json!({"reason": " Чёрная пятница\r\n", "ticket": "SUP-4711"})).await.expect(202);
    let task = api.outcome(&task, "succeeded").await;
    assert_eq!([&task["reason"], &task["ticket"]], ["Чёрная пятница", "SUP-4711"]);
    for words in ["sup-4711", "ПЯТНИЦА"] {
        assert_eq!(column(&api.get(&format!("/tasks?q={words}")).await, "id"), [id(&task)]);
    }
    assert_eq!(world.writes(), ["POST resize"]);
    assert!(!says(&world.sandbox.writes()[0].body, "4711"));
}

async fn notes_outlast_the_engines_writes_and_can_be_found_and_removed(backend: Backend) {
    let Some(mut world) = World::on(backend).await else { return };
    world.connections += &connection("other", "staging", "");
    let api = world.serve().await;
    world.sandbox.magnum().hold_operations();
    let task = api.start("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;
    let (support, operator) =
        (api.as_role("support", Value::Null).await, api.as_role("operator", Value::Null).await);
    let (notes, context) = (format!("/tasks/{}/notes", id(&task)), format!("/tasks/{}/context", id(&task)));
    let first = support.post(&notes, json!({"text": "Клиент ждёт\nsee ZD-99182"})).await.expect(201);
    let second = support.post(&notes, json!({"text": "<b>two</b> \u{0}"})).await.expect(201);
    world.sandbox.magnum().release_operations();
    api.outcome(&task, "succeeded").await;
    assert_eq!(api.get(&context).await["notes"], json!([first, second]));
    assert_eq!(first["author"], "token:support");
    assert_eq!(column(&api.get("/tasks?q=zd-99182").await, "id"), [id(&task)]);

    let remove = async |client: &Client, note: &Value| {
        client.call(Method::DELETE, &format!("/notes/{}", id(note)), json!({})).await.status
    };
    let outsider = api.as_role("admin", json!(["other"])).await;
    assert_eq!([remove(&operator, &first).await, remove(&outsider, &first).await], [403, 404]);
    assert_eq!([remove(&support, &first).await, remove(&api, &second).await], [204, 204]);
    assert_eq!(api.get(&context).await["notes"], json!([]));
    assert_eq!(api.get("/tasks?q=zd-99182").await["total"], 0);
    assert!(!world.store.dump().await.unwrap().contains("Клиент"));
    let audit = api.get("/audit?q=note.").await;
    assert_eq!(column(&audit, "action"), ["note.delete", "note.delete", "note.create", "note.create"]);
}

on_both_databases!(notes_outlast_the_engines_writes_and_can_be_found_and_removed);

#[tokio::test]
async fn a_note_is_neither_blank_nor_endless_and_keeps_no_secret() {
    let world = World::new().await;
    let api = world.serve().await;
    let task = api.change("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;
    let notes = format!("/tasks/{}/notes", id(&task));
    for text in [" \n".to_owned(), "ж".repeat(4001)] {
        assert_eq!(api.post(&notes, json!({"text": text})).await.expect(422)["errors"][0]["path"], "/text");
    }
    let pasted = format!("curl -H 'Authorization: Bearer {}' failed; OS_PASSWORD=marker-77", world.token);
    let note = api.post(&notes, json!({"text": pasted})).await.expect(201);
    assert_eq!(note["text"], "curl -H 'Authorization: Bearer [redacted]' failed; OS_PASSWORD=[redacted]");
    assert!(!world.store.dump().await.unwrap().contains("marker-77"));
}
