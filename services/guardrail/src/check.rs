//! Runs every model-free check on a draft or on a free text.

use std::{cell::LazyCell, ops::Deref, sync::Arc};

use tonic::Status;
use vera_domain::{Category, Json, Loose, Situation, dates, text::fingerprint};
use vera_proto::{Candidate, Case, Cases, CheckTextRequest, Document, TaskKind, Verdict};
use vera_runtime::{cache::DerivedCache, situation};

use crate::{
    findings::Findings,
    grounding::{self, Audience, Evidence, Grounds, Index, Origin},
    reading::{self, Reading, cues},
    rules::{self, Limits, Taboos},
};

/// Below this a writer's confidence is flagged.
const LOW_CONFIDENCE: f64 = 0.3;
/// From this a writer is expected to cite something.
const HIGH_CONFIDENCE: f64 = 0.7;
/// Each claim is looked for in all the evidence, so the text that is read is bounded. A longer one fails on its length.
const LONGEST_TEXT: usize = 16 << 10;

/// A smaller context is indexed anew each time, which costs no more than keeping every one.
const CACHED_FROM: usize = 4 << 10;

struct Trade {
    index: Arc<Index>,
    taboos: Taboos,
}

pub struct Checker {
    trades: DerivedCache<Trade>,
    records: DerivedCache<Index>,
}

impl Default for Checker {
    fn default() -> Self {
        reading::warm_up();
        grounding::warm_up();
        Self { trades: DerivedCache::new(4 << 20), records: DerivedCache::new(2 << 20) }
    }
}

impl Checker {
    /// One draft against the contexts and the conversation of its case.
    pub fn draft(&self, cases: &Cases, case: &Case, draft: &Candidate, to_owner: bool) -> Verdict {
        self.trades.enter(cases.epoch);
        self.records.enter(cases.epoch);
        let situation = situation::of(cases, case);
        let trade = situation::category(cases, case).map(|category| self.trade(category, &situation));
        let contexts = [
            (&case.trigger, &situation.trigger),
            (&case.customer, &situation.customer),
            (&case.merchant, &situation.merchant),
        ];
        let documents = LazyCell::new(|| {
            let records = contexts.iter().filter_map(|(document, value)| Some(self.record(document.as_ref()?, value)));
            records.chain(trade.as_ref().map(|trade| trade.index.clone())).collect::<Vec<_>>()
        });

        let body = reading::unmasked(bounded(&draft.body));
        let text = Reading::of(&body);
        let to_customer = case.is_for_customer() && !to_owner;
        let closed_tasks: Vec<TaskKind> = case.thread.iter().flat_map(|thread| thread.closed_tasks()).collect();
        let against = |documents: &dyn Deref<Target = Vec<Arc<Index>>>| {
            let grounds = Grounds {
                text: &text,
                evidence: Evidence { documents, today: (!case.replay).then(|| dates::day_in_india(situation.now)) },
                audience: if to_customer { Audience::Customer } else { Audience::Owner },
                closed_tasks: Some(&closed_tasks),
                replay: case.replay,
            };
            let limits = if case.inbound.is_some() { Limits::Reply } else { Limits::Opener };
            examine(&body, &grounds, limits, trade.as_ref().map(|trade| &trade.taboos))
        };
        let mut findings = against(&documents);
        // The conversation cannot be cached, so it is read only for a draft that the contexts alone do not support.
        if let Some(said) = (!findings.passed()).then(|| conversation(case, &situation, to_customer)) {
            findings = against(&LazyCell::new(|| documents.iter().cloned().chain([Arc::new(said)]).collect()));
        }
        if trade.is_none() && contexts.iter().all(|(_, value)| value.members().is_empty()) {
            warn_of_no_evidence(&mut findings);
        }
        rules::check_language(&text, &situation, case, to_customer, draft.llm, &mut findings);
        if case.history.as_ref().is_some_and(|history| history.bodies.contains(&fingerprint(&draft.body))) {
            findings.error("repetition", 0..0, "this recipient has had the same message");
        }
        findings.verdict()
    }

    /// Any text against any JSON.
    pub fn text(&self, request: &CheckTextRequest) -> Result<Verdict, Status> {
        let evidence: Json = match request.evidence.trim_ascii() {
            [] => Json::Null,
            json => serde_json::from_slice(json)
                .map_err(|error| Status::invalid_argument(format!("the evidence is not JSON: {error}")))?,
        };
        let index = Index::of(&evidence);
        let (today, is_empty, documents) = (index.today, index.values == 0, &&vec![Arc::new(index)]);
        let body = reading::unmasked(bounded(&request.text));
        let grounds = Grounds {
            text: &Reading::of(&body),
            evidence: Evidence { documents, today },
            audience: Audience::Unknown,
            closed_tasks: None,
            replay: false,
        };
        let taboos = Taboos::of(Category(
            Some(Loose(&evidence).get("category"))
                .filter(|category| category.0.is_object())
                .unwrap_or(Loose(&evidence)),
        ));
        let mut findings = examine(&body, &grounds, Limits::Reply, Some(&taboos));
        if is_empty {
            warn_of_no_evidence(&mut findings);
        }
        match request.confidence {
            Some(..LOW_CONFIDENCE) => {
                findings.warning("low_confidence", 0..0, format!("the writer's confidence is below {LOW_CONFIDENCE}"))
            }
            Some(HIGH_CONFIDENCE..) if !findings.cites_evidence() => {
                findings.warning("missing_citation", 0..0, "confident, but it cites nothing from the evidence")
            }
            _ => {}
        }
        Ok(findings.verdict())
    }

    fn trade(&self, category: &Document, situation: &Situation) -> Arc<Trade> {
        self.trades.get_or_derive(category.digest, category.payload.len(), || Trade {
            index: Arc::new(Index::of_context(&situation.category, Origin::Background)),
            taboos: Taboos::of(situation.category()),
        })
    }

    fn record(&self, document: &Document, value: &Json) -> Arc<Index> {
        let index = || Index::of_context(value, Origin::Record);
        match document.payload.len() {
            ..CACHED_FROM => Arc::new(index()),
            bytes => self.records.get_or_derive(document.digest, bytes, index),
        }
    }
}

fn examine<'a>(body: &'a str, grounds: &Grounds, limits: Limits, taboos: Option<&Taboos>) -> Findings<'a> {
    let text = grounds.text;
    let (mut findings, cues) = (Findings::new(body), cues::find(text));
    grounds.check(&cues, &mut findings);
    rules::check_cues(text, &cues, &mut findings);
    rules::check_form(text, limits, &mut findings);
    if let Some(taboos) = taboos {
        taboos.check(text.text, &mut findings);
    }
    findings
}

fn warn_of_no_evidence(findings: &mut Findings) {
    findings.warning("missing_data", 0..0, "there is no evidence to check against");
}

/// What either side has said, and the work under discussion.
fn conversation(case: &Case, situation: &Situation, to_customer: bool) -> Index {
    let thread = case.thread.as_ref();
    let dialogue = thread.and_then(|thread| thread.dialogue.as_ref());
    let proposal = dialogue.and_then(|dialogue| dialogue.proposal.as_ref());
    let lines = (case.inbound.iter().map(|inbound| &inbound.text))
        .chain(thread.iter().flat_map(|thread| &thread.recent).map(|line| &line.text))
        .chain(dialogue.map(|dialogue| &dialogue.draft))
        .chain(proposal.iter().flat_map(|proposal| [&proposal.subject, &proposal.offer]))
        .chain(proposal.iter().flat_map(|proposal| &proposal.slots).map(|slot| &slot.label));
    // What the owner has said is not for their customers.
    let earlier = situation.merchant().get("conversation_history").items().filter(|_| !to_customer);
    let earlier = earlier.flat_map(|turn| turn.fields().filter_map(|(_, value)| value.text()).chain(turn.text()));
    Index::of_conversation(lines.map(String::as_str).chain(earlier).map(bounded))
}

fn bounded(text: &str) -> &str {
    text.get(..text.floor_char_boundary(LONGEST_TEXT)).unwrap_or_default()
}
