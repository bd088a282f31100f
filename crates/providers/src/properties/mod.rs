//! Seeded noise for redaction and for the files that people hand us. Nothing here makes a request.
//!
//! `QUARTERDECK_TEST_ROUNDS` sets how many seeds each test gets.

mod files;
#[path = "../../../core/tests/properties/noise.rs"]
mod noise;
mod redaction;

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

/// It is in every secret, and in nothing else.
const MARKER: &str = "Marker7Marker7";

fn with_each_seed(usual_rounds: u64, round: impl Fn(&mut Rng)) {
    let rounds = std::env::var("QUARTERDECK_TEST_ROUNDS").map_or(usual_rounds, |text| text.parse().unwrap());
    let fails = |seed: &u64| catch_unwind(AssertUnwindSafe(|| round(&mut Rng::with_seed(*seed)))).is_err();
    assert_eq!(Vec::from_iter((0..rounds).filter(fails).take(3)), [0; 0], "these seeds fail");
}
