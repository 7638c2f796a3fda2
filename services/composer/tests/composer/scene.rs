//! A made-up clinic to write messages for.

use std::sync::LazyLock;

use futures_util::FutureExt;
use serde_json::{Value, json};
use tonic::Request;
use vera_composer::{Composer, Settings};
use vera_domain::{dates, text};
use vera_proto::{
    Case, Cases, Document, Draft, History, OpenRequest, Opening, Proposal, Recipient,
    composer_service_server::ComposerService,
};

pub static COMPOSER: LazyLock<Composer> = LazyLock::new(|| composer(&Settings::default()).unwrap());

/// A Sunday afternoon in India.
const NOW: &str = "2026-06-07T09:30:00Z";

pub fn composer(settings: &Settings) -> Result<Composer, vera_composer::Error> {
    Composer::new(settings)
}

#[derive(Clone, Debug)]
pub struct Scene {
    /// The four contexts, by scope.
    pub contexts: Value,
    pub case: Case,
    pub plain: bool,
}

impl Scene {
    pub fn owner(kind: &str, payload: Value) -> Self {
        let contexts = json!({
            "category": {
                "slug": "dentists",
                "voice": {"vocab_taboo": ["guaranteed", "pain free (unless true)"]},
                "offer_catalog": [{"title": "Flat 10% off"}, {"title": "Night Guard @ ₹2,150"}],
                "peer_stats": {"scope": "town_clinics_2026", "avg_calls_30d": 37, "avg_views_30d": 1730, "avg_ctr": 0.031},
                "digest": [{
                    "id": "d1", "kind": "research", "title": "Sealants help in early caries", "source": "Molar Letters, p.7",
                    "summary": "A trial found 44% fewer fillings in children. Adults saw no change.",
                    "patient_segment": "school_children",
                }],
                "seasonal_beats": [{"month_range": "Oct-Dec", "note": "wedding peak — whitening rises"}],
                "trend_signals": [{"query": "braces mumbai", "delta_yoy": 0.83}, {"query": "night guard", "delta_yoy": 0.47}],
            },
            "merchant": {
                "category_slug": "dentists",
                "identity": {
                    "name": "Lotus Dental", "city": "Nashik", "locality": "College Road", "verified": true,
                    "languages": ["en"], "owner_first_name": "Nalini",
                },
                "subscription": {"status": "active", "plan": "Pro", "days_remaining": 263},
                "performance": {
                    "window_days": 30, "views": 91_357, "calls": 19, "ctr": 0.0673,
                    "delta_7d": {"views_pct": 0.0917, "calls_pct": 0.033},
                },
                "offers": [
                    {"title": "Cleaning @ ₹449 (Mon-Wed)", "status": "active"},
                    {"title": "Whitening @ ₹1,899", "status": "expired"},
                ],
                "customer_aggregate": {"total_unique_ytd": 8_641, "lapsed_180d_plus": 733, "school_children_count": 587},
                "review_themes": [{"theme": "gentle_care", "sentiment": "pos", "occurrences_30d": 659}],
            },
            "customer": {
                "identity": {"name": "Kabir", "language_pref": "english"},
                "relationship": {"last_visit": "2026-01-09", "visits_total": 6},
                "consent": {"scope": ["recall_reminders"]},
            },
            "trigger": {"kind": kind, "payload": payload},
        });
        let recipient = Recipient { merchant_id: "m1".into(), customer_id: String::new() };
        let case = Case { recipient: Some(recipient), history: Some(History::default()), ..Case::default() };
        Self { contexts, case, plain: false }
    }

    pub fn customer(kind: &str, payload: Value) -> Self {
        let mut scene = Self::owner(kind, payload);
        scene.case.recipient.as_mut().unwrap().customer_id = "c1".into();
        scene
    }

    /// Sets the field at a path such as "merchant.identity.name".
    pub fn with(mut self, path: &str, value: Value) -> Self {
        *path.split('.').fold(&mut self.contexts, |object, field| &mut object[field]) = value;
        self
    }

    /// As if this body had just been sent.
    pub fn after(mut self, body: &str) -> Self {
        let history = self.case.history.as_mut().unwrap();
        history.openers += 1;
        history.bodies.push(text::fingerprint(body));
        self
    }

    pub fn request(&self) -> OpenRequest {
        let document = |scope: &str| {
            let payload = self.contexts[scope].to_string();
            let digest = u64::from(text::fingerprint(&payload)) << 32 | payload.len() as u64;
            Document { id: scope.into(), version: 1, digest, payload: payload.into() }
        };
        let [merchant, customer, trigger] = ["merchant", "customer", "trigger"].map(|scope| Some(document(scope)));
        let cases = Cases {
            now: dates::parse_instant(NOW).unwrap().as_second(),
            categories: vec![document("category")],
            items: vec![Case { category: Some(0), merchant, customer, trigger, ..self.case.clone() }],
            ..Cases::default()
        };
        OpenRequest { cases: Some(cases), plain: self.plain }
    }

    pub fn opening_from(&self, composer: &Composer) -> Opening {
        let answer = composer.open(Request::new(self.request())).now_or_never().expect("no model is configured");
        answer.unwrap().into_inner().openings.remove(0)
    }

    pub fn opening(&self) -> Opening {
        self.opening_from(&COMPOSER)
    }

    pub fn draft(&self) -> Draft {
        let opening = self.opening();
        opening.drafts.into_iter().next().unwrap_or_else(|| panic!("held back: {}", opening.held_back))
    }

    pub fn proposal(&self) -> Proposal {
        self.draft().dialogue.unwrap().proposal.unwrap()
    }

    #[track_caller]
    pub fn says(self, phrases: &[&str]) -> Self {
        let body = self.draft().body;
        assert!(phrases.iter().all(|phrase| body.contains(phrase)), "{phrases:?} not all in: {body}");
        self
    }

    #[track_caller]
    pub fn omits(self, phrases: &[&str]) -> Self {
        let body = self.draft().body;
        assert!(!phrases.iter().any(|phrase| body.contains(phrase)), "one of {phrases:?} is in: {body}");
        self
    }
}
