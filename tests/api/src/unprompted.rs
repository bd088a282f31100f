//! That sync invents nothing: with nobody else at work, there is nothing to observe.

use quarterdeck_core::task::Origin;
use quarterdeck_store::{Location, Store, TaskFilter};

/// A task that a test stored by itself does not say between which reads it happened, and is passed over.
pub(crate) fn observed_nothing(location: &Location) {
    let read = async {
        let filter = TaskFilter { origins: vec![Origin::Observed], ..TaskFilter::default() };
        // Some tests end with the database broken.
        Store::open(location).await.ok()?.read().await.ok()?.task_records(&filter).await.ok()
    };
    // This is called while a test's runtime is running, so it needs a thread and a runtime of its own.
    let run = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(read);
    let records = std::thread::scope(|scope| scope.spawn(run).join().unwrap()).unwrap_or_default();
    let invented = records.iter().map(|record| &record.detail).filter(|detail| detail.not_before.is_some());
    let invented =
        Vec::from_iter(invented.map(|it| format!("{}: {}", it.task.title, serde_json::json!(it.changes))));
    assert!(invented.is_empty(), "nobody else changed anything, yet sync observed {invented:#?}");
}
