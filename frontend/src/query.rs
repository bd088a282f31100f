//! Something that a page reads from the server and keeps fresh.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::{Arc, LazyLock};

use leptos::prelude::*;
use leptos::task::spawn_local;
use quarterdeck_core::api::{Collection, Problem};
use quarterdeck_core::time::Time;
use serde::de::DeserializeOwned;

use crate::api::{Method, Outcome, Reply, Request};
use crate::{clock, live};

static READ_AT: LazyLock<ArcRwSignal<Option<Time>>> = LazyLock::new(Default::default);

/// When anything was last read.
pub fn read_at() -> Option<Time> {
    READ_AT.get()
}

/// A thin typed shell over [`Source`], whose code is downloaded once.
pub struct Query<T> {
    pub source: Source,
    kind: PhantomData<fn() -> T>,
}

impl<T> Clone for Query<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Query<T> {}

impl<T: DeserializeOwned + Send + Sync + 'static> Query<T> {
    /// Reads `path` now, and again whenever it or one of the collections changes. An empty path is not read.
    pub fn live(follows: &'static [Collection], path: impl Fn() -> String + Send + Sync + 'static) -> Self {
        Self { source: Source::new(Some(follows), Box::new(path), Self::decode), kind: PhantomData }
    }

    /// Keeps the first answer for each path, so that nothing moves under a form.
    pub fn once(path: impl Fn() -> String + Send + Sync + 'static) -> Self {
        Self { source: Source::new(None, Box::new(path), Self::decode), kind: PhantomData }
    }

    fn decode(reply: &Reply) -> Outcome<Data> {
        Ok(Arc::new(reply.json::<T>()?))
    }
}

impl Query<String> {
    /// As [`Self::once`], for an answer that is not JSON.
    pub fn text(path: impl Fn() -> String + Send + Sync + 'static) -> Self {
        let source = Source::new(None, Box::new(path), |reply| Ok(Arc::new(reply.text.clone())));
        Self { source, kind: PhantomData }
    }
}

impl<T: Send + Sync + 'static> Query<T> {
    pub fn get(self) -> Option<Arc<T>> {
        self.source.data()?.downcast().ok()
    }

    /// Something made from the data; its default while there is none.
    pub fn map<U: Default>(self, make: impl FnOnce(&T) -> U) -> U {
        self.get().map(|data| make(&data)).unwrap_or_default()
    }
}

type Data = Arc<dyn Any + Send + Sync>;

#[derive(Default)]
struct Answer {
    path: String,
    data: Option<Data>,
    read_at: Time,
    problem: Option<Box<Problem>>,
}

#[derive(Default)]
struct Flight {
    path: String,
    /// Whether something changed after this read set out.
    again: bool,
}

#[derive(Clone, Copy)]
pub struct Source {
    path: Memo<String>,
    answer: RwSignal<Answer>,
    flight: StoredValue<Flight>,
    decode: fn(&Reply) -> Outcome<Data>,
}

impl Source {
    fn new(
        follows: Option<&'static [Collection]>,
        path: Box<dyn Fn() -> String + Send + Sync>,
        decode: fn(&Reply) -> Outcome<Data>,
    ) -> Self {
        let path = Memo::new(move |_| path());
        let source = Self { path, answer: RwSignal::default(), flight: StoredValue::default(), decode };
        Effect::new(move || {
            live::follow(follows.unwrap_or_default());
            let path = path.get();
            let held = source.answer.with_untracked(|answer| answer.path == path && answer.data.is_some());
            if follows.is_some() || !held {
                source.read();
            }
        });
        source
    }

    fn data(self) -> Option<Data> {
        self.answer.with(|answer| answer.data.clone())
    }

    pub fn has_data(self) -> bool {
        self.data().is_some()
    }

    /// Whether a read has ended, well or badly.
    pub fn has_answered(self) -> bool {
        self.has_data() || self.problem().is_some()
    }

    /// Why the last read failed. Any data is then from [`Self::read_at`].
    pub fn problem(self) -> Option<Box<Problem>> {
        self.answer.with(|answer| answer.problem.clone())
    }

    pub fn read_at(self) -> Time {
        self.answer.with(|answer| answer.read_at)
    }

    /// Whether what is held answers an earlier path.
    pub fn is_behind(self) -> bool {
        let path = self.path.get();
        !path.is_empty() && self.answer.with(|answer| answer.path != path)
    }

    /// Drops what is held, and reads again.
    pub fn start_over(self) {
        self.answer.set(Answer::default());
        self.read();
    }

    fn read(self) {
        let Some(path) = self.path.try_get_untracked().filter(|path| !path.is_empty()) else { return };
        let again = self.flight.with_value(|flight| flight.path == path);
        self.flight.set_value(Flight { path: path.clone(), again });
        if again {
            return;
        }
        spawn_local(async move {
            let outcome = Request::new(Method::GET, &path).send().await;
            let own = |flight: &mut Flight| (flight.path == path).then(|| std::mem::take(flight));
            let Some(flight) = self.flight.try_update_value(own).flatten() else { return };
            // The page may have gone back to a question whose answer it still holds.
            if self.path.try_get_untracked().as_ref() != Some(&path) {
                return;
            }
            self.settle(path, outcome.and_then(|reply| (self.decode)(&reply)));
            if flight.again {
                self.read();
            }
        });
    }

    fn settle(self, path: String, outcome: Outcome<Data>) {
        let now = untrack(clock::now);
        if outcome.is_ok() {
            READ_AT.set(Some(now));
        }
        self.answer.update(|answer| match outcome {
            Ok(data) => *answer = Answer { path, data: Some(data), read_at: now, problem: None },
            // Old data is better than none, unless it answers another question or is no longer ours to see.
            Err(problem) if answer.path == path && !matches!(problem.status, 403 | 404) => {
                answer.problem = Some(problem);
            }
            Err(problem) => *answer = Answer { path, problem: Some(problem), ..Answer::default() },
        });
    }
}
