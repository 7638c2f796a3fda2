//! Keeps the gauge of active honeypot sessions. Every gateway reports the same shared count.

use std::{sync::LazyLock, time::Duration};

use vera_proto::Nothing;
use vera_runtime::{Shutdown, metrics::Gauges};

use super::attempt;
use crate::Shared;

const INTERVAL: Duration = Duration::from_secs(15);

static ACTIVE: LazyLock<Gauges<0>> =
    LazyLock::new(|| Gauges::new("scamshield_active_sessions", "Scam sessions written to in the last hour", []));

pub async fn keep_gauge(gateway: Shared, shutdown: Shutdown) {
    loop {
        let context = &gateway.services.context;
        let count = context.count_active_honeypots(Nothing {});
        if let Some(active) = attempt("count the honeypot's sessions", gateway.settings.deadline(), count).await {
            ACTIVE.with([]).set(active.count.into());
        }
        if !shutdown.pause(INTERVAL).await {
            return;
        }
    }
}
