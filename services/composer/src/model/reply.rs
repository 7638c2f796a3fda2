//! A model reads the replies that the built-in reader is unsure of, and rewrites the ordinary answers.

use serde::Deserialize;
use serde_json::json;
use vera_domain::text::{OPENER_LIMIT, REPLY_LIMIT};
use vera_llm::{Question, Schema, Session, Tier};
use vera_proto::{Case, Cases, Cta, Draft, Intent, Move, Named, Screening};
use vera_runtime::situation;

use super::passage::Passage;
use crate::{
    Composer,
    facts::{Sheet, phrases},
};

/// Below this confidence the model is asked too.
const UNSURE: f32 = 0.5;
/// The readings that a model may give or overrule. None of them binds, unbinds or alarms anyone.
const READABLE: [Intent; 12] = [
    Intent::Accept,
    Intent::Decline,
    Intent::Later,
    Intent::Question,
    Intent::Edit,
    Intent::Reschedule,
    Intent::Inform,
    Intent::Thanks,
    Intent::OffTopic,
    Intent::Abuse,
    Intent::WantsHuman,
    Intent::Unclear,
];
/// The readings whose answers a model may word.
const WRITABLE: [Intent; 6] =
    [Intent::Question, Intent::Inform, Intent::Decline, Intent::Thanks, Intent::OffTopic, Intent::Unclear];
/// What marks a sentence as a part of the ask.
const ASKING: &[&str] = &["?", "YES", "CONFIRM", "STOP", "START", "लिखिए"];

#[derive(Deserialize)]
struct Meaning {
    intent: Readable,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Readable(Intent);

impl TryFrom<String> for Readable {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        READABLE.into_iter().find(|intent| intent.name() == name).map(Self).ok_or("not an intent that a model may give")
    }
}

impl Composer {
    pub(crate) async fn respond_with_model(
        &self,
        session: &Session<'_>,
        cases: &Cases,
        case: &Case,
        screening: Option<&Screening>,
    ) -> Move {
        let mut reading = self.understand(case, screening);
        let mut next = self.decide(cases, case, &reading, screening, false);
        if reading.urgent || case.history.as_ref().is_some_and(|history| history.opted_out) {
            return next;
        }
        // An exact rule gives a confidence of 1, also to a message with nothing in it to read.
        let is_unsure = reading.confidence < if reading.intent == Intent::Unclear { 1.0 } else { UNSURE };
        if is_unsure
            && READABLE.contains(&reading.intent)
            && let Some(intent) = self.read(session, case).await.filter(|intent| *intent != reading.intent)
        {
            reading.intent = intent;
            let reread = self.decide(cases, case, &reading, screening, false);
            // A model's word is not their consent to publish, book or buy anything.
            if intent != Intent::Accept || reread.task.is_none() {
                next = reread;
            }
        }
        // With a task, the answer says exactly what was asked of whom, or refers a medical question.
        if WRITABLE.contains(&next.intent()) && next.task.is_none() {
            let draft = self.reword_reply(session, cases, case, &next).await;
            next.drafts.splice(..0, draft);
        }
        next
    }

    async fn read(&self, session: &Session<'_>, case: &Case) -> Option<Intent> {
        let writer = if case.is_for_customer() { "a customer" } else { "the owner" };
        let data = &json!({"writer": writer, "conversation": vera_llm::transcript(case)});
        let schema =
            &Schema::object([("meaning", Schema::Text), ("intent", Schema::OneOf(READABLE.map(Named::name).into()))]);
        let question = Question { prompt: &self.library(case).prompts.reader, tier: Tier::Fast, data, schema };
        session.ask(question).await.ok().map(|Meaning { intent: Readable(intent) }| intent)
    }

    async fn reword_reply(&self, session: &Session<'_>, cases: &Cases, case: &Case, next: &Move) -> Option<Draft> {
        // A body of several lines shows work for approval, which later edits rebuild from the playbook's words.
        let plan = next.drafts.first().filter(|plan| !plan.body.contains('\n'))?;
        let limit = if plan.body.chars().count() > OPENER_LIMIT { REPLY_LIMIT } else { OPENER_LIMIT };
        let situation = situation::of(cases, case);
        let passage = Passage::of(plan, before_the_ask(plan), Sheet::new(&situation, case), limit)?;
        passage.reword(session, &self.library(case).prompts.reply).await.map(|(_, draft)| draft)
    }
}

/// The ask keeps its words, so that a yes still means what the dialogue's state takes it to mean.
fn before_the_ask(plan: &Draft) -> &str {
    let asks = |sentence: &&str| ASKING.iter().any(|mark| sentence.contains(mark));
    let last = || phrases::sentences(&plan.body).last().filter(|_| plan.cta() != Cta::None);
    let ask = phrases::sentences(&plan.body).find(asks).or_else(last);
    ask.and_then(|ask| plan.body.split_once(ask)).map_or(&*plan.body, |(before, _)| before).trim()
}
