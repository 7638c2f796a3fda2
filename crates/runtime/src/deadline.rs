//! One deadline for a request, which every hop below it inherits.

use std::time::Duration;

use tokio::time::{Instant, error::Elapsed, timeout_at};

tokio::task_local! {
    static DEADLINE: Instant;
}

/// Runs `work` for at most `budget`, or until the enclosing deadline if that comes first.
// Not an `async fn`, which would hold `work` twice and copy it once more.
pub fn within<T>(budget: Duration, work: impl Future<Output = T>) -> impl Future<Output = Result<T, Elapsed>> {
    let deadline = Instant::now() + remaining().map_or(budget, |left| left.min(budget));
    DEADLINE.scope(deadline, timeout_at(deadline, work))
}

/// The time left, when the current task has a deadline.
pub fn remaining() -> Option<Duration> {
    DEADLINE.try_with(|deadline| deadline.saturating_duration_since(Instant::now())).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_inner_budget_cannot_outlast_the_outer_one() {
        let minute = Duration::from_secs(60);
        let left = within(minute, async { within(minute * 10, async { remaining() }).await }).await.unwrap().unwrap();
        assert!(left.unwrap() <= minute);
        assert_eq!(remaining(), None);
    }
}
