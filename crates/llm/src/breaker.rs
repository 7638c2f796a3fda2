//! Leaves a failing model alone, so that requests do not each wait to find out.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::time::Instant;

const FAILURES_TO_OPEN: u32 = 5;
const REST: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Breaker(Mutex<State>);

#[derive(Default)]
struct State {
    failures_in_a_row: u32,
    open_until: Option<Instant>,
}

impl Breaker {
    /// Whether a call may go. After each rest, one does, as a probe.
    pub fn admits(&self, now: Instant) -> bool {
        let mut state = self.state();
        match state.open_until {
            Some(until) if now < until => false,
            Some(_) => {
                state.open_until = Some(now + REST);
                true
            }
            None => true,
        }
    }

    pub fn is_resting(&self, now: Instant) -> bool {
        self.state().open_until.is_some_and(|until| now < until)
    }

    /// Returns whether this closed the breaker.
    pub fn succeed(&self) -> bool {
        std::mem::take(&mut *self.state()).open_until.is_some()
    }

    /// Returns whether this opened the breaker.
    pub fn fail(&self, now: Instant) -> bool {
        let mut state = self.state();
        state.failures_in_a_row = state.failures_in_a_row.saturating_add(1);
        state.failures_in_a_row >= FAILURES_TO_OPEN && state.open_until.replace(now + REST).is_none()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_a_rest_one_probe_decides() {
        let (breaker, start) = (Breaker::default(), Instant::now());
        assert_eq!([(); 6].map(|()| breaker.fail(start)), [false, false, false, false, true, false]);
        assert!(!breaker.admits(start + REST / 2));
        assert_eq!([(); 2].map(|()| breaker.admits(start + REST)), [true, false]);
        assert!(breaker.succeed());
        assert!(breaker.admits(start + REST));
    }
}
