//! Whole openers and replies in the demo world, through the composer and the guardrail.

use std::sync::LazyLock;

use futures_util::FutureExt;
use serde_json::Value;
use tonic::Request;
use vera_composer::{Composer, Settings};
use vera_domain::{dates, text};
use vera_proto::{
    Action, Candidate, Case, Cases, Document, Draft, Inbound, OpenRequest, Recipient, RespondRequest, Suspect,
    composer_service_server::ComposerService,
};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    parsers::{CHECKER, SCREEN},
    seeds::world,
};

static COMPOSER: LazyLock<Composer> = LazyLock::new(|| Composer::new(&Settings::default()).unwrap());
static OPENED: LazyLock<Vec<Cases>> = LazyLock::new(|| world("triggers").map(open).collect());

/// A trigger's JSON, whose opener gets a yes.
pub fn openers(input: &str) {
    if let Ok(trigger) = serde_json::from_str(input) {
        hear(&mut open(&trigger), "yes");
    }
}

/// A letter that picks the opener, then a reply on each line.
pub fn replies(input: &str) {
    let mut letters = input.chars();
    let mut cases = OPENED[letters.next().unwrap_or_default() as usize % OPENED.len()].clone();
    letters.as_str().splitn(4, '\n').for_each(|message| hear(&mut cases, message));
}

fn open(trigger: &Value) -> Cases {
    let find = |list: &str, field: &str, id: &Value| world(list).find(|item| item[field] == *id);
    let merchant = find("merchants", "merchant_id", &trigger["merchant_id"]);
    let category = merchant.and_then(|merchant| find("categories", "slug", &merchant["category_slug"]));
    let [merchant_id, customer_id] =
        ["merchant_id", "customer_id"].map(|field| trigger[field].as_str().unwrap_or_default().into());
    let case = Case {
        recipient: Some(Recipient { merchant_id, customer_id }),
        category: Some(0),
        merchant: merchant.map(document),
        customer: find("customers", "customer_id", &trigger["customer_id"]).map(document),
        trigger: Some(document(trigger)),
        ..Case::default()
    };
    let mut cases = Cases {
        now: dates::parse_instant("2026-04-26T10:30:00Z").unwrap().as_second(),
        categories: category.map(document).into_iter().collect(),
        items: vec![case],
        ..Cases::default()
    };
    let request = Request::new(OpenRequest { cases: Some(cases.clone()), plain: false });
    let opening = COMPOSER.open(request).now_or_never().unwrap().unwrap().into_inner().openings.remove(0);
    assert_eq!(opening.drafts.is_empty(), !opening.held_back.is_empty());
    send(&mut cases, opening.drafts, text::OPENER_LIMIT);
    cases
}

fn document(context: &Value) -> Document {
    let payload = context.to_string();
    Document { digest: xxh3_64(payload.as_bytes()), payload: payload.into(), ..Document::default() }
}

fn hear(cases: &mut Cases, message: &str) {
    cases.items[0].inbound = Some(Inbound { text: message.into() });
    let screenings = vec![SCREEN.screen(&Suspect { text: message.into(), ..Suspect::default() })];
    let request = Request::new(RespondRequest { cases: Some(cases.clone()), screenings, plain: false });
    let next = COMPOSER.respond(request).now_or_never().unwrap().unwrap().into_inner().moves.remove(0);
    assert_eq!(next.action() == Action::Send, !next.drafts.is_empty());
    assert_eq!(next.action() == Action::Wait, next.wait_seconds > 0);
    send(cases, next.drafts, text::REPLY_LIMIT);
}

/// The best draft fits and is new. It is checked, then kept as the context service would keep it.
fn send(cases: &mut Cases, drafts: Vec<Draft>, limit: usize) {
    let Some(Draft { body, dialogue, .. }) = drafts.into_iter().next() else { return };
    assert!((1..=limit).contains(&body.chars().count()), "{body}");
    CHECKER.draft(cases, &cases.items[0], &Candidate { body: body.clone(), llm: false }, false);
    let sent = &mut cases.items[0].history.get_or_insert_default().bodies;
    assert!(!sent.contains(&text::fingerprint(&body)), "said twice: {body}");
    sent.push(text::fingerprint(&body));
    cases.items[0].thread.get_or_insert_default().dialogue = dialogue;
}
