//! The work that a merchant's yes brings, and the task that their confirmation records.

use vera_domain::{
    phrases::{Hit, Word},
    text::{self, REPLY_LIMIT},
};
use vera_proto::{Language, Move, Named, Proposal, Stage, TaskKind, Work};

use super::Turn;
use crate::{
    facts::{
        Value,
        phrases::{holds_phrase, sentences},
    },
    understanding::{Cue, Sign, Topic, Wanted},
    wording::Said,
};

/// Leaves room for the words around a draft, and for edits.
const LONGEST_DRAFT: usize = 560;
/// A longer answer to "what sells best?" is a story, and no name for a post.
pub const WORDS_IN_A_NAME: usize = 4;
const JOINTS: [&str; 3] = ["and", "aur", "और"];

impl Turn<'_> {
    /// A conversation that we did not open still has something to offer, from the records alone.
    pub(super) fn recover_proposal(&mut self) {
        if self.work() == Work::Unspecified {
            let work = match self.sheet.is_for_customer() {
                true if self.sheet.get("medicines").is_some() => Work::Order,
                true => Work::Booking,
                false => Work::Post,
            };
            let slots = self.sheet.slots().to_vec();
            *self.proposal() = Proposal { work: work.into(), slots, ..self.proposal().clone() };
        }
        let subject = Some(self.proposal().subject.clone()).filter(|subject| !subject.is_empty());
        self.give("subject", subject.map(Value::term));
        if self.sheet.is_for_customer() {
            self.list_open_slots();
        }
    }

    /// Other work than was proposed, when they ask for it by name.
    pub(super) fn wanted_work(&self) -> Option<Work> {
        let message = &self.reading.message;
        let is_refused = |hit: &Hit<Cue>| {
            let mut beside = message.hits.iter().filter(|other| message.clause_of(other) == message.clause_of(hit));
            beside.any(|other| matches!(other.cue, Cue::Sign(Sign::Refuse | Sign::Negation)))
        };
        let mut wanted = message.hits.iter().filter_map(|hit| {
            let work = match hit.cue {
                Cue::Wants(Wanted::Post) => Work::Post,
                Cue::Wants(Wanted::Note) => Work::CustomerNote,
                Cue::Wants(Wanted::Checklist) => Work::Checklist,
                Cue::Wants(Wanted::ReviewReply) => Work::ReviewReply,
                Cue::Wants(Wanted::Renewal) => Work::Renewal,
                _ => return None,
            };
            (!is_refused(hit)).then_some(work)
        });
        wanted.find(|work| *work != self.work() && !(*work == Work::Post && self.stage() == Stage::Drafted))
    }

    /// "Send them a message" is an order, whatever it leaves the model thinking of our proposal.
    pub(super) fn orders_other_work(&self) -> bool {
        let is_order = !self.sheet.is_for_customer() && self.reading.message.shows(&[Sign::Go]);
        is_order && self.foreign_subject().is_none() && self.wanted_work() == Some(Work::CustomerNote)
    }

    /// A yes to it is the request itself.
    pub(super) fn needs_no_draft(&self) -> bool {
        matches!(self.work(), Work::Renewal | Work::Registration | Work::CallBack)
    }

    pub(super) fn switch_to(&mut self, work: Work) -> Option<Move> {
        if self.work() == Work::Summary {
            let gist = self.fill("draft.summary", LONGEST_DRAFT / 2 + 100);
            self.give("gist", gist.map(|gist| Value::text(gist.text)));
        }
        self.propose(work);
        self.deliver()
    }

    /// "What offer should I run?" is answered with one, ready to approve.
    pub(super) fn suggest_offer(&mut self) -> Option<Move> {
        let is_about_offers = self.reading.message.topics().all(|topic| matches!(topic, Topic::Advice | Topic::Offers));
        let is_open =
            self.reading.message.find(Cue::Topic(Topic::Offers)).is_some() && self.sheet.get("rival_offer").is_none();
        self.sheet.get("idea").filter(|_| is_about_offers && is_open && self.work() != Work::Offer)?;
        self.proposal().offer.clear();
        self.switch_to(Work::Offer)
    }

    fn propose(&mut self, work: Work) {
        self.proposal().set_work(work);
        self.proposal().angle.clear();
        (self.dialogue.revision, self.dialogue.draft) = (None, String::new());
        self.enter(Stage::Proposed);
    }

    pub(super) fn deliver(&mut self) -> Option<Move> {
        match self.work() {
            Work::Renewal => self.request_work(TaskKind::Renew, "Renew the plan"),
            Work::Registration => self.request_work(TaskKind::Handoff, "Help them register"),
            Work::CallBack => self.request_work(TaskKind::CallBack, "Call back"),
            Work::Summary => self.summarise(),
            // "Yes, mostly keratin" answers our question.
            Work::Question if self.stage() == Stage::Proposed && !self.reading.message.shows(&[Sign::Go]) => {
                self.take_note()
            }
            _ => self.show_draft("reply.draft", "They said yes, so the work itself is sent, with one step left."),
        }
    }

    /// The gist needs no approval, so it leads straight to what could be made of it.
    fn summarise(&mut self) -> Option<Move> {
        let gist = self.fill("draft.summary", LONGEST_DRAFT).filter(|_| !self.plain);
        let suits_customers = self.fill("draft.news_for_customers", LONGEST_DRAFT).is_some();
        self.propose(if suits_customers { Work::CustomerNote } else { Work::Post });
        let Some(gist) = gist else { return self.deliver() };
        self.give("gist", Value::text(gist.text));
        let why = "They said yes, so the gist and its source are sent, with one next step.";
        Some(with_evidence(self.say_within("reply.summary", why, REPLY_LIMIT)?, gist.evidence))
    }

    /// Writes the draft afresh, with every edit so far, and sends it inside this line.
    pub(super) fn show_draft(&mut self, line: &str, why: &str) -> Option<Move> {
        let evidence = self.write_draft()?;
        self.give("seen", Value::when(self.stage() == Stage::Drafted));
        self.enter(Stage::Drafted);
        self.give("draft", Value::text(self.dialogue.draft.clone()));
        Some(with_evidence(self.say_within(line, why, REPLY_LIMIT)?, evidence))
    }

    /// Returns the facts that the draft states.
    pub(super) fn write_draft(&mut self) -> Option<Vec<vera_proto::Fact>> {
        self.feature_offer();
        let spoken = self.sheet.language;
        let revision = self.dialogue.revision.get_or_insert_default();
        if revision.language() == Language::Unspecified {
            revision.set_language(spoken);
        }
        (self.sheet.language, self.sheet.seed) = (revision.language(), revision.take);
        let is_brief = revision.brief;
        if self.work() == Work::Checklist {
            self.give_particulars();
        }
        let own = [format!("draft.after.{}", self.proposal().angle), format!("draft.{}", self.work().name())];
        let mut lines = if self.plain { &[][..] } else { &own }.iter().map(String::as_str).chain(["draft.plain"]);
        let full = lines.find_map(|line| Some((line, self.fill(line, LONGEST_DRAFT)?)));
        let brief = full.as_ref().filter(|_| is_brief).and_then(|(line, full)| self.shortened(line, full));
        self.sheet.language = spoken;
        let said = brief.or(full.map(|(_, full)| full))?;
        self.dialogue.draft = self.revised(said.text);
        if let Some(letter) = self.dialogue.draft.get_mut(..1) {
            letter.make_ascii_uppercase();
        }
        Some(said.evidence)
    }

    /// The same draft with less in it. A tighter limit alone could bring another variant, on another subject.
    fn shortened(&mut self, line: &str, full: &Said) -> Option<Said> {
        let length = full.text.chars().count();
        let changes = self.dialogue.revision.iter().flat_map(|revision| &revision.changes);
        // What they took the trouble to change is not what they want cut.
        let edited: Vec<_> = changes.map(|change| change.old.clone()).filter(|old| full.text.contains(old)).collect();
        let is_same = |brief: &Said| {
            edited.iter().all(|old| brief.text.contains(old))
                && text::words(&brief.text).all(|word| holds_phrase(&full.text, word))
        };
        (6..10).find_map(|tenths| self.fill(line, length * tenths / 10).filter(is_same)).or_else(|| {
            let closing = sentences(&full.text).skip(1).last().filter(|_| !full.text.contains('\n'))?;
            Some(Said { text: full.text[..full.text.rfind(closing)?].trim_end().to_owned(), ..full.clone() })
        })
    }

    fn feature_offer(&mut self) {
        let proposal = self.dialogue.proposal.clone().unwrap_or_default();
        let is_live = self.sheet.live_offers().any(|offer| offer.title == proposal.offer);
        // An offer that has ended since it was proposed is not advertised.
        let proposed = Some(proposal.offer).filter(|offer| !offer.is_empty() && (is_live || !proposal.offer_is_live));
        let (offer, is_new) = match proposed {
            Some(offer) => (Some(offer), !is_live),
            None if self.work() == Work::Offer => (self.sheet.text("idea"), true),
            None => (self.sheet.text("offer"), false),
        };
        self.give("is_new", Value::when(is_new && offer.is_some()));
        self.give("featured", offer.and_then(|offer| self.sheet.quotable(Value::text(offer))));
        self.give("about_trend", Value::when(self.sheet.is_the_search(&proposal.subject)));
        let named = Some(proposal.answer).filter(|answer| !answer.is_empty());
        self.give("answer", named.map(Value::text));
    }

    pub(super) fn confirm(&mut self) -> Option<Move> {
        let only_to =
            format!("Send this only to the customers concerned ({}) who have agreed to it", self.proposal().subject);
        let (kind, what) = match self.work() {
            Work::CustomerNote if self.is_for_some() => (TaskKind::Publish, only_to.as_str()),
            Work::Checklist => (TaskKind::CallBack, "Help them through this checklist"),
            Work::Verification => (TaskKind::CallBack, "Help them verify the listing"),
            Work::Plan => (TaskKind::Handoff, "Set up this plan with them"),
            Work::Offer => (TaskKind::Publish, "Put this offer on the listing"),
            Work::CustomerNote | Work::ReviewRequest => {
                (TaskKind::Publish, "Send this to customers who have agreed to it")
            }
            Work::ReviewReply => (TaskKind::Publish, "Post this reply to the reviews"),
            _ => (TaskKind::Publish, "Publish this Google post"),
        };
        let mut detail = format!("{what}:\n{}", self.dialogue.draft);
        for note in self.dialogue.revision.iter().flat_map(|revision| &revision.notes) {
            detail += &format!("\nFirst make this change: \"{note}\"");
        }
        self.request(kind, detail);
        self.enter(Stage::Requested);
        self.say(
            "reply.requested",
            "They confirmed the draft. A task is recorded, and it is called requested, not done.",
        )
    }

    fn request_work(&mut self, kind: TaskKind, what: &str) -> Option<Move> {
        let facts: &[_] = if kind == TaskKind::Renew { &["plan", "renewal_price"] } else { &["digest_title"] };
        let about: Vec<String> = facts.iter().filter_map(|fact| self.sheet.text(fact)).collect();
        let about = if about.is_empty() { self.proposal().subject.clone() } else { about.join(", ") };
        self.request(kind, format!("{what}: {about}").trim_end_matches([':', ' ']).to_owned());
        self.enter(Stage::Requested);
        self.say("reply.requested", "They said yes. A task is recorded, and it is called requested, not done.")
    }

    /// A second yes must not record the task twice.
    pub(super) fn status_once(&mut self) -> Option<Move> {
        let message = &self.reading.message;
        let expects_more = message.asks() || message.shows(&[Sign::Go, Sign::Yes]);
        let status = if expects_more && !self.has_said("answer.status") { self.status() } else { None };
        status.or_else(|| Some(self.end("The request is recorded and they have acknowledged it.")))
    }

    /// They told us something about their business.
    pub(super) fn take_note(&mut self) -> Option<Move> {
        if self.work() == Work::Question && self.stage() == Stage::Proposed {
            self.proposal().answer = self.named_thing().unwrap_or_default();
            return self.show_draft("reply.draft", "They answered our question, so it is turned into a post.");
        }
        if self.stage() == Stage::Drafted
            && self.work() == Work::Plan
            && self.reading.message.words.iter().any(Word::is_number)
        {
            return self.edit();
        }
        self.answer_from_records().or_else(|| {
            self.say("reply.noted", "They gave some background. Acknowledging it and restating the one ask.")
        })
    }

    /// "Hair spa" from "mostly hair spa these days".
    fn named_thing(&self) -> Option<String> {
        let message = &self.reading.message;
        let subjects = message.subjects();
        let is_subject = |at: &usize| subjects.contains(&&*message.words[*at].key);
        let start = (0..message.words.len()).find(is_subject)?;
        let joins = |at: &usize| {
            JOINTS.contains(&&*message.words[*at].key) && at + 1 < message.words.len() && is_subject(&(at + 1))
        };
        let in_name =
            |at: &usize| (is_subject(at) || joins(at)) && message.words[*at].clause == message.words[start].clause;
        let length = (start..message.words.len()).take_while(in_name).count();
        let name = message.quote(start..start + length);
        let is_whole_answer = length <= WORDS_IN_A_NAME && subjects.len() <= length + 2;
        (is_whole_answer && !self.plain && self.sheet.quotable(Value::text(name)).is_some()).then(|| name.to_owned())
    }
}

fn with_evidence(mut sent: Move, evidence: Vec<vera_proto::Fact>) -> Move {
    if let Some(draft) = sent.drafts.first_mut() {
        draft.evidence.splice(..0, evidence);
    }
    sent
}
