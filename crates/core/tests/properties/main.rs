//! Seeded noise for each parser, and for each provider's forms, planners and pages.
//!
//! `QUARTERDECK_TEST_ROUNDS` sets how many seeds each parser and each action gets.

#![cfg(test)]

mod actions;
mod estate;
mod noise;
mod parsers;

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

/// Enough to tell one fault from several.
const MOST_FAILURES: usize = 3;

/// The first seeds with which `round` panics.
fn failing_seeds(usual_rounds: u64, round: impl Fn(&mut Rng)) -> Vec<u64> {
    let rounds = std::env::var("QUARTERDECK_TEST_ROUNDS").map_or(usual_rounds, |text| text.parse().unwrap());
    let fails = |seed: &u64| catch_unwind(AssertUnwindSafe(|| round(&mut Rng::with_seed(*seed)))).is_err();
    (0..rounds).filter(fails).take(MOST_FAILURES).collect()
}
