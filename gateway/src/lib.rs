//! The HTTP gateway: how does this request map onto the services? It keeps no state of its own.

mod connections;
mod console;
mod error;
mod experiments;
mod extract;
mod flows;
mod layers;
mod routes;
mod services;
mod settings;
mod whatsapp;
mod workers;

use std::{sync::Arc, time::Instant};

use axum::Router;
pub use connections::{ConnectionSettings, Connections};
use jiff::Timestamp;
pub use services::Services;
pub use settings::Settings;
use tokio::sync::Semaphore;
use vera_runtime::{Shutdown, clock};
pub use whatsapp::webhook::read as read_webhook;
use workers::{scoring::ScoreQueue, spend::Spend, tally::Tally};

/// What every route, flow and worker shares.
struct Gateway {
    settings: Settings,
    services: Services,
    started: Instant,
    started_at: Timestamp,
    /// The room for requests, which overload uses up.
    capacity: Semaphore,
    /// Requests that must finish even if their caller hangs up.
    requests: Shutdown,
    scores: ScoreQueue,
    tally: Tally,
    spend: Spend,
}

type Shared = Arc<Gateway>;

/// Starts the workers and gives the routes. Stop `requests` before `workers`, which finish what requests left them.
pub fn start(settings: Settings, services: Services, requests: &Shutdown, workers: &Shutdown) -> Router {
    let (scores, queued) = ScoreQueue::new();
    let gateway = Arc::new(Gateway {
        spend: Spend::new(settings.llm_daily_cap),
        capacity: Semaphore::new(settings.max_requests.get().into()),
        settings,
        services,
        started: Instant::now(),
        started_at: clock::now(),
        requests: requests.clone(),
        scores,
        tally: Tally::default(),
    });
    workers::start(&gateway, queued, workers);
    connections::start(&gateway, workers);
    routes::router(gateway)
}
