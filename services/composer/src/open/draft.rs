//! Writing one chosen lead and angle into a template.

use vera_domain::text::OPENER_LIMIT;
use vera_proto::{Author, Dialogue, Draft, Fact, Language, Proposal, Stage, Template, Work};

use super::{
    playbooks::{Angle, Lead, Playbook},
    reading::Reading,
    templates::{self, Frame},
};
use crate::{
    Library,
    facts::{Sheet, Value, phrases::has_digit},
    wording::{Given, Part, Writer, capitalise_after},
};

/// The rationale lists this many of the body's figures. A longer value is a phrase.
const CITED_FIGURES: usize = 4;
const LONGEST_FIGURE: usize = 14;
const LIVE_OFFERS: &[&str] = &["offer", "top_offer", "topic_offer", "service_offer", "trend_offer"];
const OFFER_IDEAS: &[&str] = &["idea", "topic_idea", "season_idea", "loyalty_idea", "old_offer"];

/// What has been decided about a message before it is written.
pub struct Brief<'a> {
    pub library: &'a Library,
    pub playbook: &'a Playbook,
    pub lead: &'a Lead,
    pub angle: &'a Angle,
    pub reading: &'a Reading<'a>,
    pub plain: bool,
}

impl Brief<'_> {
    /// Absent if the angle does not apply, or the message cannot be made to fit.
    pub fn write(&self, sheet: &Sheet, given: Given) -> Option<Draft> {
        if !self.angle.text.when.hold(sheet, given) {
            return None;
        }
        let frames = self.library.playbooks.templates.for_ask(&self.angle.ask);
        let frames: Vec<_> = frames.filter(|(_, frame)| frame.when.hold(sheet, given)).collect();
        let (name, frame) = frames.get(sheet.seed as usize % frames.len().max(1))?;
        let mut writer = Writer::new(&self.library.wording, sheet, given);
        let (body, params) = self.fill(frame, &mut writer, sheet.language)?;
        let mut evidence = writer.evidence();
        evidence.extend(self.reading.evidence_in(&body));
        let proposal = self.proposal(sheet, given, &writer);
        Some(Draft {
            cta: frame.cta.into(),
            rationale: self.rationale(sheet.language, &evidence),
            language: sheet.language.into(),
            template: Some(Template { params, ..templates::unfilled(name, sheet.language) }),
            author: Some(Author { llm: false, version: self.playbook.version.clone(), arm: self.library.arm.clone() }),
            dialogue: Some(Box::new(Dialogue {
                stage: Stage::Proposed.into(),
                proposal: Some(proposal),
                ..Dialogue::default()
            })),
            evidence,
            body,
        })
    }

    /// The body, and the template's parameters.
    fn fill<'w>(
        &'w self,
        frame: &'w Frame,
        writer: &mut Writer<'w, '_>,
        language: Language,
    ) -> Option<(String, Vec<String>)> {
        let parts = &frame.pattern(language).0;
        let mut spans = Vec::with_capacity(parts.len());
        for part in parts {
            let start = writer.position();
            let complete = match part {
                _ if part.is_named("message") => {
                    writer.line("opening")
                        && writer.variant(&self.lead.text)
                        && writer.space()
                        && writer.variant(&self.angle.text)
                }
                _ if part.is_named("work") => writer.pattern(&self.angle.brings),
                _ => writer.part(part),
            };
            spans.push(complete.then(|| start..writer.position())?);
        }
        if self.plain {
            writer.drop_weak_clauses();
        }
        if !writer.fit(OPENER_LIMIT) {
            return None;
        }
        let (mut body, mut params) = (String::with_capacity(2 * OPENER_LIMIT), Vec::new());
        for (part, span) in parts.iter().zip(spans) {
            if let Part::Text(fixed) = part {
                body.push_str(fixed);
                continue;
            }
            let mut param = Some(writer.text_of(span)).filter(|param| !param.is_empty())?;
            capitalise_after(&body, &mut param);
            body.push_str(&param);
            params.push(param);
        }
        Some((body, params))
    }

    /// Read off what the body states, so that the two cannot disagree.
    fn proposal(&self, sheet: &Sheet, given: Given, writer: &Writer) -> Proposal {
        if self.angle.work == Work::Unspecified {
            return sheet.proposal().cloned().unwrap_or_default();
        }
        let stated = |names: &[&str]| writer.stated().filter(|(name, _)| names.contains(name)).last();
        let live = stated(LIVE_OFFERS);
        let idea = stated(OFFER_IDEAS).filter(|_| live.is_none() || self.angle.work == Work::Offer);
        let cites_digest = writer.stated().any(|(name, _)| name.starts_with("digest"));
        let digest_id = cites_digest.then(|| sheet.digest_item().get("id").text()).flatten();
        let mut subject = Writer::new(&self.library.wording, sheet, given).in_english();
        let is_named = self.angle.subject.as_ref().is_some_and(|pattern| subject.pattern(pattern));
        let mut subject = if is_named { subject.text() } else { String::new() };
        if let Some(Value::Weekday(day)) = stated(&["suggested_day"]).and_then(|(name, _)| sheet.get(name)) {
            subject = format!("{subject} on {day:?}");
        }
        Proposal {
            work: self.angle.work.into(),
            subject,
            offer: idea.or(live).and_then(|(name, _)| sheet.verbatim(name)).unwrap_or_default(),
            offer_is_live: idea.is_none() && live.is_some(),
            digest_item_id: digest_id.unwrap_or_default().to_owned(),
            slots: if stated(&["slot_1"]).is_some() { sheet.slots().to_vec() } else { Vec::new() },
            answer: String::new(),
            angle: self.angle.name.clone(),
        }
    }

    fn rationale(&self, language: Language, evidence: &[Fact]) -> String {
        let language = match language {
            Language::Hindi => " In Hindi, the reader's language.",
            Language::Hinglish => " In Hinglish, since the reader uses both languages.",
            _ => "",
        };
        let mut rationale = [&self.lead.why, " ", &self.angle.why, language].concat();
        let is_figure = |fact: &&Fact| {
            fact.value.chars().count() < LONGEST_FIGURE && has_digit(&fact.value) && !fact.source.contains("identity")
        };
        for (index, fact) in evidence.iter().filter(is_figure).take(CITED_FIGURES).enumerate() {
            rationale.extend([if index == 0 { " It cites " } else { "; " }, &fact.value, " (", &fact.subject, ")"]);
        }
        if rationale.ends_with(')') {
            rationale.push('.');
        }
        rationale
    }
}
