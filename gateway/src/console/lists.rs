//! What every list shares: its search, its tabs and its pages.

use serde::Deserialize;
use vera_proto::{BrowseRequest, Listed, Row};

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
pub type Choice = (&'static str, &'static str, Listed);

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
    /// Whether an empty page means only that nothing matched.
    pub fn is_narrowed(&self) -> bool {
        let Browsing { q, show, cursor, .. } = &self.browsing;
        !q.is_empty() || !show.is_empty() || !cursor.is_empty() || self.cut_short
    }
}

impl Gateway {
    /// One page of the chosen list, or of the first.
    pub(super) async fn browse(
        &self,
        path: &'static str,
        choices: &[Choice],
        browsing: Browsing,
    ) -> Result<(Vec<Row>, Controls), ApiError> {
        extract::limit_text("the search", &browsing.q, LONGEST_QUERY)?;
        let chosen = choices.iter().find(|(_, name, _)| *name == browsing.show).or(choices.first());
        let request = BrowseRequest {
            listed: chosen.map(|(.., listed)| *listed).unwrap_or_default().into(),
            query: browsing.q.clone(),
            cursor: hex::decode(&browsing.cursor).map_err(|_| ApiError::invalid("this address is damaged"))?.into(),
            merchant_id: browsing.merchant.clone(),
        };
        let listing = self.services.context().browse(request).await?.into_inner();
        let address = |show: &str, cursor: &str| {
            link(path, &[("merchant", &browsing.merchant), ("show", show), ("q", &browsing.q), ("cursor", cursor)])
        };
        let tab =
            |choice: &Choice| Tab { label: choice.0, href: address(choice.1, ""), current: Some(choice) == chosen };
        let controls = Controls {
            path,
            tabs: choices.iter().filter(|_| choices.len() > 1).map(tab).collect(),
            here: address(&browsing.show, &browsing.cursor),
            first: (!browsing.cursor.is_empty()).then(|| address(&browsing.show, "")),
            next: (!listing.next.is_empty()).then(|| address(&browsing.show, &hex::encode(&listing.next))),
            cut_short: listing.cut_short,
            browsing,
        };
        Ok((listing.rows, controls))
    }
}
