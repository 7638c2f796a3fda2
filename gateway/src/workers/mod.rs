//! Background work. It may use the machine's clock, and no request ever waits for it.

mod honeypot;
mod mlflow;
pub mod scoring;
pub mod spend;
pub mod tally;

use std::time::Duration;

use tokio::sync::mpsc;
use vera_proto::Nothing;
use vera_runtime::{Shutdown, deadline};

use crate::Shared;

const TALLY_INTERVAL: Duration = Duration::from_secs(1);
const FIRST_SWEEP: Duration = Duration::from_mins(10);
const SWEEP_INTERVAL: Duration = Duration::from_hours(6);

pub fn start(gateway: &Shared, queued: mpsc::Receiver<scoring::Job>, shutdown: &Shutdown) {
    shutdown.spawn(scoring::run(gateway.clone(), queued, shutdown.clone()));
    shutdown.spawn(keep_counts(gateway.clone(), shutdown.clone()));
    shutdown.spawn(honeypot::keep_gauge(gateway.clone(), shutdown.clone()));
    shutdown.spawn(mlflow::run(gateway.clone(), shutdown.clone()));
    shutdown.spawn(keep_retention(gateway.clone(), shutdown.clone()));
}

async fn keep_counts(gateway: Shared, shutdown: Shutdown) {
    loop {
        gateway.flush_tally().await;
        gateway.refresh_spend().await;
        if !shutdown.pause(TALLY_INTERVAL).await {
            return gateway.flush_tally().await;
        }
    }
}

async fn keep_retention(gateway: Shared, shutdown: Shutdown) {
    let mut pause = FIRST_SWEEP;
    while shutdown.pause(pause).await {
        pause = SWEEP_INTERVAL;
        let context = &gateway.services.context;
        tokio::select! {
            swept = deadline::within(SWEEP_INTERVAL, context.sweep(Nothing {})) => match swept {
                Ok(Ok(erased)) => tracing::info!(erased = ?erased.get_ref(), "swept what had outlived retention"),
                failure => tracing::warn!(?failure, "could not sweep"),
            },
            () = shutdown.begun() => {}
        }
    }
}

/// Gives a worker's call a deadline, and logs its failure.
pub async fn attempt<T>(
    what: &str,
    budget: Duration,
    call: impl Future<Output = Result<tonic::Response<T>, tonic::Status>>,
) -> Option<T> {
    let outcome =
        deadline::within(budget, call).await.unwrap_or_else(|_| Err(tonic::Status::deadline_exceeded("timed out")));
    outcome
        .map(tonic::Response::into_inner)
        .inspect_err(|status| tracing::warn!(cause = status.message(), "could not {what}"))
        .ok()
}
