//! Copies the day's rates and scores to MLflow, as one run for each arm. It only reads the stored counters, so MLflow
//! being down costs nothing but the points that it misses.

use std::time::Duration;

use vera_runtime::{Shutdown, deadline, mlflow::Mlflow};

use crate::{Shared, experiments::Report};

const EXPERIMENT: &str = "online";

pub async fn run(gateway: Shared, shutdown: Shutdown) {
    let Some(mlflow) = Mlflow::new(&gateway.settings.mlflow) else { return };
    let mut logged = None;
    while shutdown.pause(Duration::from_secs(gateway.settings.mlflow_interval_seconds.get().into())).await {
        let Ok(Ok(report)) = deadline::within(gateway.settings.deadline(), gateway.experiments(1)).await else {
            tracing::warn!("could not read the counters for MLflow");
            continue;
        };
        if logged.as_ref() == Some(&report) {
            continue;
        }
        tokio::select! {
            outcome = log(&mlflow, &report) => match outcome {
                Ok(()) => logged = Some(report),
                Err(error) => tracing::warn!(%error, "could not log to MLflow"),
            },
            () = shutdown.begun() => {}
        }
    }
}

async fn log(mlflow: &Mlflow, report: &Report) -> Result<(), vera_runtime::mlflow::Error> {
    for arm in &report.arms {
        let measures = arm.measures.iter().map(|(name, estimate)| (name.clone(), estimate.value));
        let metrics: Vec<_> = measures.chain([("sent".to_owned(), arm.sent as f64)]).collect();
        mlflow.extend_run(EXPERIMENT, &arm.name, &metrics).await?;
    }
    Ok(())
}
