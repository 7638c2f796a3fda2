//! Trying Vera on real contexts. The conversation lives in the page's form, so nothing is stored or counted.

use askama::Template;
use axum::extract::State;
use prost::Message as _;
use serde::Deserialize;
use vera_domain::dates;
use vera_proto::{
    Conversation, ConversationRef, Inbound, Listed, Named, NotedTurn, Party, Recipient, Rehearsal, RehearsedTurn, Row,
    Skip, Turn,
};
use vera_runtime::clock;

use super::{
    chat::{self, Exchange},
    lists::{Browsing, Controls, Item},
    page::{Form, Frame, Page, link, render},
    words::{self, Who},
};
use crate::{
    Gateway, Shared,
    error::ApiError,
    extract::{self, Query},
};

pub const MERCHANTS: &str = "/console/playground";
pub const TRIGGERS: &str = "/console/playground/triggers";
pub const CHAT: &str = "/console/playground/chat";
const MOST_TURNS: usize = 40;
const LONGEST_MESSAGE: usize = 4096;

#[derive(Template)]
#[template(path = "merchants.html")]
struct MerchantsPage {
    frame: Frame,
    items: Vec<Item>,
    controls: Controls,
}

#[derive(Template)]
#[template(path = "triggers.html")]
struct TriggersPage {
    frame: Frame,
    /// Absent when every merchant's triggers are listed.
    merchant: Option<Who>,
    write_first: String,
    items: Vec<Item>,
    controls: Controls,
}

#[derive(Template)]
#[template(path = "rehearsal.html")]
struct ChatPage {
    frame: Frame,
    who: Who,
    exchanges: Vec<Exchange>,
    /// Why a real tick would send nothing.
    skipped: Option<String>,
    /// The rehearsal, unless it cannot go on.
    state: Option<String>,
    clock: String,
    again: String,
    triggers: String,
}

/// A trigger, or else a merchant whose owner writes first.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Start {
    trigger: String,
    merchant: String,
}

#[derive(Deserialize)]
pub struct Said {
    state: String,
    text: String,
}

pub async fn merchants(State(gateway): State<Shared>, frame: Frame, Query(browsing): Query<Browsing>) -> Page {
    let (rows, controls) = gateway.browse(MERCHANTS, &[("", "", Listed::Merchants)], browsing).await?;
    let pick = |row: Row| {
        let party = row.party.unwrap_or_default();
        let merchant_id = party.recipient.as_ref().map_or("", |recipient| &recipient.merchant_id);
        Item::leading_to(link(TRIGGERS, &[("merchant", merchant_id)]), Who::of(&party))
    };
    render(MerchantsPage { frame, items: rows.into_iter().map(pick).collect(), controls })
}

pub async fn triggers(State(gateway): State<Shared>, frame: Frame, Query(browsing): Query<Browsing>) -> Page {
    let owner = Recipient { merchant_id: browsing.merchant.clone(), ..Recipient::default() };
    let write_first = link(CHAT, &[("merchant", &owner.merchant_id)]);
    let merchant = if owner.merchant_id.is_empty() { None } else { Some(Who::of(&gateway.party(Some(owner)).await?)) };
    let (rows, controls) = gateway.browse(TRIGGERS, &[("", "", Listed::Triggers)], browsing).await?;
    let pick = |row: Row| {
        let (party, head) = (row.party.unwrap_or_default(), row.conversation.unwrap_or_default());
        let to_customer = party.recipient.as_ref().is_some_and(Recipient::is_customer);
        let to = format!("To {}{}", if to_customer { "" } else { "the owner of " }, Who::of(&party).name);
        let who = Who::new(words::spelt(if head.kind.is_empty() { "trigger" } else { &head.kind }), to);
        Item { when: head.trigger_id.clone(), ..Item::leading_to(link(CHAT, &[("trigger", &head.trigger_id)]), who) }
    };
    render(TriggersPage { frame, merchant, write_first, items: rows.into_iter().map(pick).collect(), controls })
}

pub async fn open(State(gateway): State<Shared>, frame: Frame, Query(start): Query<Start>) -> Page {
    let recipient = Some(Recipient { merchant_id: start.merchant, ..Recipient::default() });
    let mut rehearsal =
        Rehearsal { now: clock::now().as_second(), recipient, trigger_id: start.trigger, turns: Vec::new() };
    if rehearsal.trigger_id.is_empty() {
        return gateway.show(frame, rehearsal, None).await;
    }
    let mut loaded = gateway.services.context.rehearse_opener(rehearsal.clone()).await?.into_inner();
    let (cases, mut skipped) = (loaded.cases.unwrap_or_default(), loaded.skipped.pop());
    if let Some(case) = cases.items.first() {
        (rehearsal.now, rehearsal.recipient) = (cases.now, case.recipient.clone());
        match gateway.preview(cases).await? {
            Ok(opener) => {
                let Conversation { reference, thread, .. } = opener.conversation.unwrap_or_default();
                rehearsal.recipient = reference.and_then(|reference| reference.recipient);
                let dialogue = thread.and_then(|thread| thread.dialogue);
                rehearsal.turns.push(RehearsedTurn { turn: opener.turn, dialogue, ..RehearsedTurn::default() });
            }
            Err(skip) => skipped = Some(skip),
        }
    }
    gateway.show(frame, rehearsal, skipped).await
}

pub async fn reply(State(gateway): State<Shared>, frame: Frame, Form(said): Form<Said>) -> Page {
    extract::limit_text("the message", &said.text, LONGEST_MESSAGE)?;
    let rehearsal = hex::decode(&said.state).ok().and_then(|bytes| Rehearsal::decode(bytes.as_slice()).ok());
    let rehearsal = rehearsal.filter(|rehearsal| rehearsal.turns.len() < MOST_TURNS);
    let mut rehearsal = rehearsal.ok_or_else(|| ApiError::invalid("this chat cannot go on; start it again"))?;
    rehearsal.now = dates::from_seconds(rehearsal.now.saturating_add(60)).as_second();

    let mut cases = gateway.services.context.rehearse_reply(rehearsal.clone()).await?.into_inner();
    cases.items.iter_mut().for_each(|case| case.inbound = Some(Inbound { text: said.text.clone() }));
    let next = gateway.decide(cases, Conversation::default()).await?;
    let turn = next.turn.map(|turn| Turn { number: rehearsal.turns.len() as u32 + 1, ..turn });
    rehearsal.turns.push(RehearsedTurn { turn, dialogue: next.dialogue, language: next.language, task: next.task });
    gateway.show(frame, rehearsal, None).await
}

impl Gateway {
    async fn party(&self, recipient: Option<Recipient>) -> Result<Party, ApiError> {
        let background = self.services.context.get_background(ConversationRef { id: String::new(), recipient }).await?;
        Ok(background.into_inner().party.unwrap_or_default())
    }

    async fn show(&self, frame: Frame, rehearsal: Rehearsal, skipped: Option<Skip>) -> Page {
        let noted = |played: &RehearsedTurn| NotedTurn { turn: played.turn.clone(), ..NotedTurn::default() };
        let mut exchanges = chat::exchanges(rehearsal.turns.iter().map(noted));
        for (exchange, played) in exchanges.iter_mut().zip(&rehearsal.turns) {
            let task = played.task.as_ref().map(|task| words::task_kind(task.kind()));
            exchange.task = task.map(|kind| format!("Would leave a task in the inbox: {kind}"));
        }
        let goes_on = rehearsal.turns.len() < MOST_TURNS && (skipped.is_none() || !rehearsal.turns.is_empty());
        let merchant_id = rehearsal.recipient.as_ref().map_or("", |recipient| &recipient.merchant_id);
        render(ChatPage {
            frame,
            who: Who::of(&self.party(rehearsal.recipient.clone()).await?),
            exchanges,
            skipped: skipped.map(|skip| words::joined([words::skip_reason(&skip.reason().name()), skip.detail])),
            state: goes_on.then(|| hex::encode(rehearsal.encode_to_vec())),
            clock: words::moment(&rehearsal.now),
            again: link(CHAT, &[("trigger", &rehearsal.trigger_id), ("merchant", merchant_id)]),
            triggers: link(TRIGGERS, &[("merchant", merchant_id)]),
        })
    }
}
