//! All that reaches outside this deployment: WhatsApp, the scheduler that feeds it, and the task webhook. Each is off
//! until it is configured, and works from a queue in the context service, so any number of gateways can share it.

pub mod queue;
mod quiet_hours;
mod scheduler;
mod settings;
mod task_webhook;

use std::sync::Arc;

use hmac::{Hmac, KeyInit, Mac};
pub use quiet_hours::QuietHours;
pub use settings::ConnectionSettings;
use sha2::Sha256;
use vera_proto::Queue;
use vera_runtime::Shutdown;

use self::{queue::Bells, task_webhook::TaskWebhook};
use crate::{
    Shared,
    whatsapp::{self, WhatsApp},
};

/// The default is connected to nothing.
#[derive(Clone, Default)]
pub struct Connections {
    pub(crate) whatsapp: Option<Arc<WhatsApp>>,
    task_webhook: Option<Arc<TaskWebhook>>,
    scheduler: bool,
    bells: Arc<Bells>,
}

impl Connections {
    pub(crate) fn delivers(&self) -> bool {
        self.whatsapp.is_some()
    }

    pub(crate) fn schedules(&self) -> bool {
        self.scheduler
    }

    pub(crate) fn announces(&self) -> bool {
        self.task_webhook.is_some()
    }

    /// Tells this gateway's worker that a commit has added a job, if it has.
    pub(crate) fn wake(&self, queue: Queue, added: bool) {
        if added {
            self.bells.of(queue).notify_one();
        }
    }
}

pub fn start(gateway: &Shared, shutdown: &Shutdown) {
    let connections = &gateway.settings.connections;
    if let Some(whatsapp) = &connections.whatsapp {
        whatsapp::start(gateway, whatsapp, shutdown);
        if connections.scheduler {
            shutdown.spawn(scheduler::run(gateway.clone(), whatsapp.quiet_hours, shutdown.clone()));
        }
    }
    if let Some(webhook) = &connections.task_webhook {
        task_webhook::start(gateway, webhook, shutdown);
    }
}

/// `sha256=` and the HMAC in hex: how Meta signs its webhooks, and how we sign ours.
pub fn signature(secret: &str, parts: &[&[u8]]) -> Option<String> {
    let mut mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).ok()?;
    parts.iter().for_each(|part| mac.update(part));
    Some(format!("sha256={}", hex::encode(mac.finalize().into_bytes())))
}
