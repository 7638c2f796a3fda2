//! The list of conversations, and one conversation with all that a person can do in it.

use askama::Template;
use axum::{extract::State, response::Redirect};
use serde::Deserialize;
use vera_proto::{
    Conversation, ConversationRef, Feedback, GetConversationRequest, Listed, Party, Recipient, RecordFeedbackRequest,
    Row, Stage, TakeOverRequest, TurnRef,
};

use super::{
    chat::{self, Exchange},
    inbox::Job,
    lists::{Browsing, Choice, Controls, Item},
    page::{Form, Frame, Page, link, render},
    playground,
    words::{self, Badge, Who, badge},
};
use crate::{Shared, error::ApiError, extract::Query};

pub const LIST: &str = "/console/conversations";
pub const ONE: &str = "/console/conversation";
const TURNS: u32 = 40;
const EXCERPT: usize = 200;
const CHOICES: [Choice; 5] = [
    ("All", "", Listed::Conversations),
    ("Replied", "replied", Listed::RepliedConversations),
    ("Accepted", "accepted", Listed::AcceptedConversations),
    ("Opted out", "opted_out", Listed::OptedOutConversations),
    ("With a person", "taken_over", Listed::TakenOverConversations),
];

/// A page of a conversation. Ids are any text, so they travel in the query rather than the path.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Which {
    id: String,
    merchant: String,
    customer: String,
    /// Empty for the latest turns.
    before: String,
}

impl Which {
    pub fn of(reference: Option<&ConversationRef>) -> Self {
        let ConversationRef { id, recipient } = reference.cloned().unwrap_or_default();
        let Recipient { merchant_id: merchant, customer_id: customer } = recipient.unwrap_or_default();
        Self { id, merchant, customer, before: String::new() }
    }

    fn reference(&self) -> Option<ConversationRef> {
        let recipient = Recipient { merchant_id: self.merchant.clone(), customer_id: self.customer.clone() };
        Some(ConversationRef { id: self.id.clone(), recipient: Some(recipient) })
    }

    /// The address of the page, or with a `suffix` of one of its forms.
    pub fn address(&self, suffix: &str) -> String {
        let Self { id, merchant, customer, before } = self;
        link(
            &format!("{ONE}{suffix}"),
            &[("id", id), ("merchant", merchant), ("customer", customer), ("before", before)],
        )
    }

    fn back_at(&self, anchor: &str) -> Redirect {
        Redirect::to(&format!("{}#{anchor}", self.address("")))
    }
}

#[derive(Template)]
#[template(path = "conversations.html")]
struct ListPage {
    frame: Frame,
    items: Vec<Item>,
    controls: Controls,
}

#[derive(Template)]
#[template(path = "conversation.html")]
struct ChatPage {
    frame: Frame,
    which: Which,
    who: Who,
    party: Party,
    topic: String,
    badges: Vec<Badge>,
    exchanges: Vec<Exchange>,
    jobs: Vec<Job>,
    /// The addresses of the other pages of a long conversation.
    earlier: Option<String>,
    latest: String,
    links: Vec<(&'static str, String)>,
    /// Makes a form that is sent twice send one message.
    nonce: u64,
}

#[derive(Deserialize)]
pub struct Takeover {
    taken_over: bool,
}

#[derive(Deserialize)]
pub struct Message {
    text: String,
    nonce: u64,
}

#[derive(Deserialize)]
pub struct Rating {
    turn: u32,
    thumbs_up: bool,
}

pub async fn list(State(gateway): State<Shared>, frame: Frame, Query(browsing): Query<Browsing>) -> Page {
    let (rows, controls) = gateway.browse(LIST, &CHOICES, browsing).await?;
    render(ListPage { frame, items: rows.into_iter().map(item).collect(), controls })
}

fn item(row: Row) -> Item {
    let (party, head) = (row.party.unwrap_or_default(), row.conversation.unwrap_or_default());
    let last = head.thread.as_ref().and_then(|thread| thread.recent.last());
    Item {
        href: Which::of(head.reference.as_ref()).address(""),
        who: Who::of(&party),
        topic: words::topic(&head.kind),
        excerpt: last.map(|line| line.text.chars().take(EXCERPT).collect()).unwrap_or_default(),
        when: words::moment(&head.updated_at),
        badges: badges(&head, &party),
    }
}

/// How far the conversation got, and who has it now.
fn badges(head: &Conversation, party: &Party) -> Vec<Badge> {
    let stage = head.thread.as_ref().and_then(|thread| thread.dialogue.as_ref()).map(|dialogue| dialogue.stage());
    let outcome = match stage {
        _ if party.opted_out => Some(badge("Opted out", "bad")),
        _ if head.accepted => Some(badge("Accepted", "good")),
        Some(Stage::Closed) => Some(badge("Closed", "plain")),
        _ => head.replied.then(|| badge("Replied", "info")),
    };
    party.taken_over.then(|| badge("With a person", "warn")).into_iter().chain(outcome).collect()
}

pub async fn show(State(gateway): State<Shared>, frame: Frame, Query(which): Query<Which>) -> Page {
    let (context, before) = (&gateway.services.context, which.before.parse().unwrap_or_default());
    let request = GetConversationRequest { conversation: which.reference(), before, limit: TURNS };
    let transcript = context.get_conversation(request).await?.into_inner();
    let head = transcript.conversation.unwrap_or_default();
    let background = context.get_background(head.reference.clone().unwrap_or_default()).await?.into_inner();
    let (party, exchanges) = (background.party.unwrap_or_default(), chat::exchanges(transcript.turns));

    let latest = || Which::of(head.reference.as_ref());
    let first = exchanges.first().map(|first| first.number).filter(|number| *number > 1);
    let which = Which { before: which.before, ..latest() };
    let mut links = vec![("All of this merchant's conversations", link(LIST, &[("q", &which.merchant)]))];
    if !head.follows.is_empty() {
        links.push(("The conversation before this one", Which { id: head.follows.clone(), ..latest() }.address("")));
    }
    if !head.trigger_id.is_empty() {
        links.push(("Try this trigger in the playground", link(playground::CHAT, &[("trigger", &head.trigger_id)])));
    }
    render(ChatPage {
        frame,
        who: Who::of(&party),
        topic: words::topic(&head.kind),
        badges: badges(&head, &party),
        jobs: background.tasks.into_iter().map(|task| Job::new(task, &party)).collect(),
        earlier: first.map(|first| Which { before: first.to_string(), ..latest() }.address("")),
        latest: latest().address(""),
        nonce: fastrand::u64(..),
        which,
        party,
        exchanges,
        links,
    })
}

pub async fn take_over(
    State(gateway): State<Shared>,
    Query(which): Query<Which>,
    Form(Takeover { taken_over }): Form<Takeover>,
) -> Result<Redirect, ApiError> {
    gateway.services.context.take_over(TakeOverRequest { conversation: which.reference(), taken_over }).await?;
    Ok(which.back_at("end"))
}

pub async fn say(
    State(gateway): State<Shared>,
    Query(which): Query<Which>,
    Form(message): Form<Message>,
) -> Result<Redirect, ApiError> {
    let text = message.text.trim().replace("\r\n", "\n");
    // A form that was gone back to and rewritten is a new message.
    let retry_key = xxhash_rust::xxh3::xxh3_64_with_seed(text.as_bytes(), message.nonce);
    gateway.say(which.reference(), text, retry_key).await?;
    Ok(Which { before: String::new(), ..which }.back_at("end"))
}

pub async fn rate(
    State(gateway): State<Shared>,
    Query(which): Query<Which>,
    Form(Rating { turn: number, thumbs_up }): Form<Rating>,
) -> Result<Redirect, ApiError> {
    let (turn, feedback) = (Some(TurnRef { conversation: which.reference(), number }), Some(Feedback { thumbs_up }));
    gateway.services.context.record_feedback(RecordFeedbackRequest { turn, feedback }).await?;
    Ok(which.back_at(&format!("turn-{number}")))
}
