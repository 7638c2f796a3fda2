//! What every list shares: its search, its tabs and its pages.

use serde::Deserialize;
use vera_proto::{BrowseRequest, Listed, Listing, Row};

use super::{
    page::link,
    words::{Badge, Who},
};
use crate::{Gateway, error::ApiError, extract};

const LONGEST_QUERY: usize = 256;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Browsing {
    pub q: String,
    /// The tab.
    pub show: String,
    pub merchant: String,
    cursor: String,
}

impl Browsing {
    /// What the current tab lists. An unknown tab is the first.
    pub fn chosen<T: Copy + Default>(&self, choices: &[Choice<T>]) -> T {
        let chosen = choices.iter().find(|(_, name, _)| *name == self.show).or(choices.first());
        chosen.map(|(.., listed)| *listed).unwrap_or_default()
    }

    pub fn position(&self) -> Result<Vec<u8>, ApiError> {
        hex::decode(&self.cursor).map_err(|_| ApiError::invalid("this address is damaged"))
    }
}

/// One line of a list, which leads to a page.
pub struct Item {
    pub href: String,
    pub who: Who,
    pub topic: String,
    pub excerpt: String,
    pub when: String,
    pub badges: Vec<Badge>,
}

impl Item {
    pub fn leading_to(href: String, who: Who) -> Self {
        Self { href, who, topic: String::new(), excerpt: String::new(), when: String::new(), badges: Vec::new() }
    }
}

pub struct Tab {
    pub label: &'static str,
    pub href: String,
    pub current: bool,
}

/// Its label, its name in an address, and what it lists.
pub type Choice<T = Listed> = (&'static str, &'static str, T);

/// The controls above and below a list.
pub struct Controls {
    pub path: &'static str,
    pub browsing: Browsing,
    pub tabs: Vec<Tab>,
    /// The address of this page, and of its neighbours where it has them.
    pub here: String,
    pub first: Option<String>,
    pub next: Option<String>,
    pub cut_short: bool,
}

impl Controls {
    pub fn new<T>(path: &'static str, choices: &[Choice<T>], browsing: Browsing, listing: &Listing) -> Self {
        let address = |show: &str, cursor: &str| {
            link(path, &[("merchant", &browsing.merchant), ("show", show), ("q", &browsing.q), ("cursor", cursor)])
        };
        let tab =
            |(label, name, _): &Choice<T>| Tab { label, href: address(name, ""), current: *name == browsing.show };
        Self {
            path,
            tabs: choices.iter().filter(|_| choices.len() > 1).map(tab).collect(),
            here: address(&browsing.show, &browsing.cursor),
            first: (!browsing.cursor.is_empty()).then(|| address(&browsing.show, "")),
            next: (!listing.next.is_empty()).then(|| address(&browsing.show, &hex::encode(&listing.next))),
            cut_short: listing.cut_short,
            browsing,
        }
    }

    /// Whether an empty page means only that nothing matched.
    pub fn is_narrowed(&self) -> bool {
        let Browsing { q, show, cursor, .. } = &self.browsing;
        !q.is_empty() || !show.is_empty() || !cursor.is_empty() || self.cut_short
    }
}

impl Gateway {
    /// One page of the chosen list.
    pub(super) async fn browse(
        &self,
        path: &'static str,
        choices: &[Choice],
        browsing: Browsing,
    ) -> Result<(Vec<Row>, Controls), ApiError> {
        let listing = self.listing(browsing.chosen(choices), &browsing).await?;
        let controls = Controls::new(path, choices, browsing, &listing);
        Ok((listing.rows, controls))
    }

    pub(super) async fn listing(&self, listed: Listed, browsing: &Browsing) -> Result<Listing, ApiError> {
        extract::limit_text("the search", &browsing.q, LONGEST_QUERY)?;
        let request = BrowseRequest {
            listed: listed.into(),
            query: browsing.q.clone(),
            cursor: browsing.position()?.into(),
            merchant_id: browsing.merchant.clone(),
        };
        Ok(self.services.context.browse(request).await?.into_inner())
    }
}
