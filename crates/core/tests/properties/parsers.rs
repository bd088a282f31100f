//! No text makes a parser panic, and what is read can be written and read again.
//!
//! Address ranges, maintenance windows and the like are parsed by an action's rules, and are tried through those.

use std::time::Duration;

use fastrand::Rng;
use quarterdeck_core::api::pairing_code;
use quarterdeck_core::difference::alike;
use quarterdeck_core::document::{at, is_below, last_key, put, take};
use quarterdeck_core::kubernetes::node::capacity_in_words;
use quarterdeck_core::label::{Selector, parse_label, write_label};
use quarterdeck_core::lifecycle::day;
use quarterdeck_core::quantity::{ONE, duration, percentage, quantity};
use quarterdeck_core::secret::{redact, without_plain_secrets};
use quarterdeck_core::task::{Fault, Origin, Symptom, Task};
use quarterdeck_core::text::{fold, pasted_id, pointer};
use quarterdeck_core::time::{Time, second_of_day, typed_second_of_day};
use quarterdeck_core::version::{Minor, Version};
use serde_json::{Value, json};

use crate::failing_seeds;
use crate::noise::{self, pick, text_like};

#[track_caller]
fn holds(round: impl Fn(&mut Rng)) {
    assert_eq!(failing_seeds(1000, round), [0; 0], "the seeds that fail");
}

#[test]
fn versions() {
    holds(|rng| {
        let texts =
            [(); 2].map(|()| text_like(rng, &["1.35", "v1.9.10", "1.35.7-aliyun.12", "v1.30.4+k3s1"]));
        let [one, other] = texts.each_ref().map(|text| Version::parse(text));
        assert_eq!(
            one.cmp(&other),
            one.map(Version::sort_key).cmp(&other.map(Version::sort_key)),
            "{texts:?}"
        );
        if let Some(version @ Version { patch, build, .. }) = one {
            assert_eq!(Version::parse(&format!("v{}.{patch}-x.{build}", version.line())), one);
            assert_eq!(version.line().to_string().parse(), Ok(version.line()));
        }
        assert!(texts[0].parse::<Minor>().ok().is_none_or(|minor| one.map(Version::line) == Some(minor)));
    });
}

#[test]
fn moments() {
    holds(|rng| {
        let read = |text: String| serde_json::from_value::<Time>(text.into()).ok();
        let millis = if rng.bool() { noise::integer(rng) } else { rng.i64(0..1 << 48) };
        let made = Time::from_millis(millis) + Duration::from_secs(noise::integer(rng).unsigned_abs());
        let typed = read(text_like(rng, &["2027-01-01T02:01:39.539Z", "9999-12-31T23:59:60+00:00"]));
        for time in [Time::from_millis(millis), made].into_iter().chain(typed) {
            assert_eq!(read(time.to_string()), Some(time));
        }
        let date = text_like(rng, &["2028-02-29", "1970-01-01"]);
        assert!(
            day(&date).is_none_or(|start| start.to_string() == format!("{date}T00:00:00.000Z")),
            "{date:?}"
        );
    });
}

#[test]
fn times_of_day() {
    holds(|rng| {
        let text = text_like(rng, &["00:00:00", "23:59:59", "12:30:60", "3:05"]);
        if let Some(at) = second_of_day(&text) {
            assert_eq!(format!("{:02}:{:02}:{:02}", at / 3600, at / 60 % 60, at % 60), text);
            assert_eq!(typed_second_of_day(&text), Some(at));
        }
        assert!(typed_second_of_day(&text) < Some(86_400), "{text:?}");
    });
}

#[test]
fn quantities_and_durations() {
    holds(|rng| {
        let text = text_like(rng, &["300Mi", "0.5", "100m", "12e2", "7.5%", "1h30m", "1.5µs"]);
        if let Some(amount) = quantity(&text) {
            assert_eq!(quantity(&format!("{amount}n")), Some(amount), "{text:?}");
            assert!(
                capacity_in_words(&json!({"status": {"capacity": {"cpu": text, "memory": text}}})).is_some()
            );
        }
        assert!(duration(&text).is_none_or(|span| duration(&format!("{span}ns")) == Some(span)), "{text:?}");
        assert!(percentage(&text) <= Some(100 * ONE), "{text:?}");

        let (number, more) = (u128::from(rng.u32(..)), u128::from(rng.u16(..)));
        let (suffix, unit) =
            pick(rng, &[("", 1_u128), ("k", 1000), ("e3", 1000), ("Mi", 1 << 20), ("Ei", 1 << 60)]);
        assert_eq!(quantity(&format!("{number}{suffix}")), Some(number * unit * ONE));
        assert_eq!(duration(&format!("{number}m{more}s")), Some((number * 60 + more) * ONE));
    });
}

#[test]
fn pointers() {
    holds(|rng| {
        let (mut document, value) = (noise::value(rng, 3), noise::value(rng, 1));
        let (parent, key) = (pointer("", &noise::key(rng)), noise::key(rng));
        let path = pointer(&parent, &key);
        assert!(last_key(&path) == key && is_below(&path, &parent), "{path:?}");

        put(&mut document, &path, value.clone());
        assert_eq!(*at(&document, &path), value);
        assert_eq!(take(&mut document, &path), Some(value));
        assert_eq!(document.pointer(&path), None);

        let stray = text_like(rng, &[path.as_str()]);
        take(&mut document, &stray);
        put(&mut document, &stray, Value::Null);
    });
}

#[test]
fn labels() {
    holds(|rng| {
        let text = text_like(rng, &["env=prod", " команда = a=b ", "env=a,env=b,,team=c"]);
        if let Ok((name, value)) = parse_label(&text) {
            assert_eq!(parse_label(&write_label(&name, &value)), Ok((name, value)));
        }
        if let Ok(selector) = Selector::parse(text.split(',')) {
            assert_eq!(Selector::parse(selector.written().join(",").split(',')), Ok(selector));
        }
    });
}

#[test]
fn pairing_codes_and_search_words() {
    holds(|rng| {
        let text =
            text_like(rng, &["bcdf ghjk", "Node (i-bp1a2b3c4d5e6f) at 10.0.0.4.", "Straße ΟΔΟΣ 10.0.0.4"]);
        if let Ok(code) = pairing_code(&text) {
            assert_eq!(pairing_code(&code), Ok(code.clone()));
        }
        assert!(pasted_id(&text).is_none_or(|id| text.contains(id) && pasted_id(id) == Some(id)), "{text:?}");
        assert_eq!(fold(&text.to_uppercase()), fold(&text), "{text:?}");
    });
}

#[test]
fn redaction() {
    holds(|rng| {
        let original = noise::value(rng, 3);
        let mut document = original.clone();
        let taken = redact(&mut document);
        assert!(alike(&document, &document), "{document}");
        for (path, value) in taken {
            *document.pointer_mut(&path).unwrap() = value;
        }
        assert_eq!(document, original);

        let (before, after) = (noise::text(rng), noise::text(rng));
        for secret in ["https://me:hunter2@proxy:3128", "px-dep-hunter2"] {
            let shown = without_plain_secrets(&format!("{before} {secret} {after}"));
            assert!(!shown.contains("hunter2"), "{shown:?}");
        }
    });
}

#[test]
fn providers_errors() {
    holds(|rng| {
        let message =
            text_like(rng, &["OperationDenied.NoStock: 3 left", "ПРЕВЫШЕНА КВОТА", "配额不足：需要8核"]);
        let mut fault = Fault::new(pick(rng, &["provider_failed", "invalid", "throttled"]), message);
        fault.diagnose();
        assert!(fault.class.is_some());

        let task = Task::new(String::new(), Origin::Provider, "fleet.scale", String::new(), Time::default());
        assert!(Symptom::of(&Task { error: Some(fault), cluster_name: noise::text(rng), ..task }).is_some());
    });
}
