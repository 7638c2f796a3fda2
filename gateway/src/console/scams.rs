//! The honeypot's conversations, and the identifiers that scammers gave away in them.

use askama::Template;
use axum::{extract::State, response::Redirect};
use serde::Deserialize;
use vera_domain::numbers;
use vera_proto::{HoneypotSession, IndexedIdentifier, ListIdentifiersRequest, Listed, Listing, Named};

use super::{
    lists::{Browsing, Choice, Controls, Item},
    page::{Form, Frame, Page, link, render},
    words::{self, Badge, Who, badge},
};
use crate::{Gateway, Shared, error::ApiError, extract::Query};

pub const LIST: &str = "/console/scams";
pub const ONE: &str = "/console/scam";
const IDENTIFIERS: &str = "identifiers";
const CHOICES: [Choice<Option<Listed>>; 3] = [
    ("Scams", "", Some(Listed::Scams)),
    ("Identifiers", IDENTIFIERS, None),
    ("Not flagged", "innocent", Some(Listed::Innocents)),
];
const SIGHTINGS_A_PAGE: u32 = 50;
const SESSIONS_LINKED: usize = 5;

#[derive(Template)]
#[template(path = "scams.html")]
struct ListPage {
    frame: Frame,
    items: Vec<Item>,
    /// Set on their tab, in place of the items.
    identifiers: Option<Vec<Sighted>>,
    controls: Controls,
}

struct Sighted {
    kind: String,
    value: String,
    about: String,
    /// The addresses of the latest conversations that gave it.
    sessions: Vec<String>,
}

#[derive(Template)]
#[template(path = "scam.html")]
struct ChatPage {
    frame: Frame,
    who: Who,
    badges: Vec<Badge>,
    session: HoneypotSession,
    signs: Vec<&'static str>,
    /// Each one's kind, its value, and the address that looks it up.
    identifiers: Vec<(String, String, String)>,
}

#[derive(Deserialize)]
pub struct Which {
    id: String,
}

#[derive(Deserialize)]
pub struct Review {
    id: String,
    scam: bool,
}

pub async fn list(State(gateway): State<Shared>, frame: Frame, Query(browsing): Query<Browsing>) -> Page {
    let (mut listing, identifiers) = match browsing.chosen(&CHOICES) {
        Some(listed) => (gateway.listing(listed, &browsing).await?, None),
        None => {
            let (identifiers, next) = gateway.identifiers(&browsing).await?;
            (Listing { next: next.into(), ..Listing::default() }, Some(identifiers))
        }
    };
    let items = listing.rows.drain(..).filter_map(|row| row.session).map(item).collect();
    render(ListPage { frame, items, identifiers, controls: Controls::new(LIST, &CHOICES, browsing, &listing) })
}

impl Gateway {
    /// A page of the index or the entries that were searched for, and the cursor of the next page.
    async fn identifiers(&self, browsing: &Browsing) -> Result<(Vec<Sighted>, String), ApiError> {
        let values = if browsing.q.trim().is_empty() { Vec::new() } else { self.spellings(&browsing.q).await? };
        let after = String::from_utf8_lossy(&browsing.position()?).into_owned();
        let request = ListIdentifiersRequest { values, after, limit: SIGHTINGS_A_PAGE };
        let page = self.services.context.list_identifiers(request).await?.into_inner();
        Ok((page.identifiers.into_iter().map(sighted).collect(), page.next))
    }
}

fn sighted(entry: IndexedIdentifier) -> Sighted {
    let identifier = entry.identifier.unwrap_or_default();
    let types = entry.scam_types.iter().map(|kind| words::spelt(kind));
    let seen =
        [words::several(entry.sessions, "conversation"), format!("Last seen {}", words::moment(&entry.last_seen))];
    Sighted {
        kind: words::spelt(&identifier.kind().name()),
        value: identifier.value,
        about: words::joined(types.chain(seen)),
        sessions: entry.session_ids.iter().take(SESSIONS_LINKED).map(|id| address(id)).collect(),
    }
}

fn item(session: HoneypotSession) -> Item {
    Item {
        topic: words::several(session.turns.len() as u32, "message"),
        excerpt: session.turns.first().map(|turn| turn.message.clone()).unwrap_or_default(),
        when: session.turns.last().map(|turn| words::moment(&turn.at)).unwrap_or_default(),
        badges: badges(&session),
        ..Item::leading_to(address(&session.id), who(&session))
    }
}

fn address(id: &str) -> String {
    link(ONE, &[("id", id)])
}

fn who(session: &HoneypotSession) -> Who {
    let finding = session.finding.clone().unwrap_or_default();
    let name = match finding.scam_type.as_str() {
        _ if !finding.scam => "No scam found".into(),
        "" | "other" => "Scam".into(),
        kind => format!("{} scam", words::spelt(kind)),
    };
    // A model is never certain, and rounding must not say so.
    Who::new(name, format!("{} likely to be a scam", numbers::percent(finding.confidence.min(0.99))))
}

fn badges(session: &HoneypotSession) -> Vec<Badge> {
    let found = session.identifiers().len() as u32;
    let reviewed = session.reviewed_as_scam.map(|scam| match scam {
        true => badge("Confirmed scam", "bad"),
        false => badge("Cleared", "good"),
    });
    reviewed.into_iter().chain((found > 0).then(|| badge(words::several(found, "identifier"), "warn"))).collect()
}

pub async fn show(State(gateway): State<Shared>, frame: Frame, Query(Which { id }): Query<Which>) -> Page {
    let session = gateway.load_honeypot(&id).await?;
    let identifiers = session.identifiers().iter().map(|found| {
        let look_up = link(LIST, &[("show", IDENTIFIERS), ("q", &found.value)]);
        (words::spelt(&found.kind().name()), found.value.clone(), look_up)
    });
    render(ChatPage {
        frame,
        who: who(&session),
        badges: badges(&session),
        signs: session.finding.iter().flat_map(|finding| finding.signs()).map(words::scam_sign).collect(),
        identifiers: identifiers.collect(),
        session,
    })
}

pub async fn review(State(gateway): State<Shared>, Form(review): Form<Review>) -> Result<Redirect, ApiError> {
    gateway.review_honeypot(&review.id, review.scam).await?;
    Ok(Redirect::to(&address(&review.id)))
}
