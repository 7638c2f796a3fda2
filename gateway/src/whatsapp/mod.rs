//! The WhatsApp Cloud API as a channel: the workers that empty the outbox and the inbox.

mod graph;
pub mod webhook;

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

pub use graph::Graph;
use tonic::{Code, Response, Status};
use vera_domain::opt_out;
use vera_proto::{DeliveryStatus, Events, Intent, Named, Outgoing, Preference, Queue, Received, job::Work};
use vera_runtime::{Shutdown, deadline, metrics::Counters};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    Gateway, Shared,
    connections::{
        QuietHours,
        queue::{self, Next, Pace},
    },
    flows::reply::Reply,
    workers::attempt,
};

/// The longest pauses between tries, in seconds: after Meta's refusal, and after a failure of our own.
const REFUSED_PAUSE: u32 = 300;
const FAILED_PAUSE: u32 = 15;

static SENDS: LazyLock<Counters<1>> = LazyLock::new(|| {
    Counters::new("vera_whatsapp_sends", "Tries at sending, by the status that each left", ["status"])
});

pub struct WhatsApp {
    pub graph: Graph,
    pub phone_id: String,
    pub app_secret: String,
    pub verify_token: String,
    pub opener_gap: Duration,
    pub quiet_hours: QuietHours,
}

pub fn start(gateway: &Shared, whatsapp: &Arc<WhatsApp>, shutdown: &Shutdown) {
    let openers = Pace { gap: whatsapp.opener_gap, quiet_hours: whatsapp.quiet_hours };
    for (queue, pace) in [(Queue::Openers, openers), (Queue::Answers, Pace::default()), (Queue::Inbox, Pace::default())]
    {
        let whatsapp = whatsapp.clone();
        let handle = move |gateway: Shared, work| {
            let whatsapp = whatsapp.clone();
            async move {
                let next = match work {
                    Work::Outgoing(outgoing) => gateway.deliver(&whatsapp.graph, outgoing).await,
                    Work::Received(message) => gateway.hear(message).await,
                    _ => Ok(Next::Done),
                };
                next.unwrap_or_else(|early| early)
            }
        };
        shutdown.spawn(queue::work(gateway.clone(), queue, pace, shutdown.clone(), handle));
    }
}

impl Gateway {
    async fn deliver(&self, graph: &Graph, outgoing: Outgoing) -> Result<Next, Next> {
        let dispatch = self.step(self.services.context.start_delivery(outgoing)).await?;
        let status = match dispatch.delivery.as_ref().map_or(DeliveryStatus::Unknown, |delivery| delivery.status()) {
            DeliveryStatus::Queued => return Ok(Next::Wait(dispatch.wait_seconds)),
            DeliveryStatus::Sending => {
                let report = graph.send(&dispatch, self.settings.deadline()).await;
                let (status, events) = (report.status(), Events { reports: vec![report], ..Events::default() });
                self.step(self.services.context.record_events(events)).await?;
                status
            }
            settled => settled,
        };
        SENDS.add([status.name().into()], 1);
        Ok(if status == DeliveryStatus::Queued { Next::Retry(REFUSED_PAUSE) } else { Next::Done })
    }

    /// Every step is safe to repeat, so a message is answered once however often this is cut short.
    async fn hear(&self, message: Received) -> Result<Next, Next> {
        let conversation = self.step(self.services.context.route_message(message.clone())).await?;
        let (recipient, is_start) = (conversation.recipient.unwrap_or_default(), opt_out::is_opt_in(&message.text));
        let reply = Reply {
            now: message.at,
            conversation_id: conversation.id,
            claimed: recipient.clone(),
            from_customer: recipient.is_customer(),
            text: message.text,
            retry_key: xxh3_64(message.id.as_bytes()),
            deliver: true,
        };
        let turn = deadline::within(self.settings.deadline(), self.reply(reply)).await.ok().and_then(Result::ok);
        let intent = turn.ok_or(Next::Failed(FAILED_PAUSE))?.intent();
        if is_start || matches!(intent, Intent::OptOut | Intent::OptIn) {
            let (user, stop, recipient) = (message.user, intent == Intent::OptOut, Some(recipient));
            let preferences = vec![Preference { user, at: message.at, stop, marketing_only: false, recipient }];
            self.step(self.services.context.record_events(Events { preferences, ..Events::default() })).await?;
        }
        Ok(Next::Done)
    }

    /// One call of a job. The context service ends a job by finding it erased or overtaken.
    async fn step<T>(&self, call: impl Future<Output = Result<Response<T>, Status>>) -> Result<T, Next> {
        let call = async {
            match call.await {
                Err(status) if matches!(status.code(), Code::NotFound | Code::FailedPrecondition) => {
                    Ok(Response::new(None))
                }
                answer => answer.map(|answer| answer.map(Some)),
            }
        };
        let answer = attempt("work on a WhatsApp message", self.settings.deadline(), call).await;
        answer.ok_or(Next::Failed(FAILED_PAUSE))?.ok_or(Next::Done)
    }
}
