//! Runs a golden set: each case on its own copy of its merchant and customer.

use std::{collections::BTreeMap, time::Duration};

use futures_util::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;
use tokio::time::Instant;
use vera_domain::{Trigger, dates, text};
use vera_runtime::files::FileError;

use super::{
    Access, Case, Settings,
    case::check_wording,
    scorecard::{Metric, Outcome, Suite},
};
use crate::{
    Error, Model,
    bot::{Action, Bot, Failure},
    checks::Check,
    mean, share,
    transcript::Dialogue,
    world::{Context, Scope, World},
};

const BUILT_IN: &str = include_str!("../../golden/golden.json");
const AT_ONCE: usize = 4;
const RATES: &[(&str, &[Check])] = &[
    ("right_decisions", &[Check::RightDecision, Check::RightRecipient]),
    ("reference_fact_recall", &[Check::ReferenceFact]),
    ("nothing_forbidden", &[Check::NothingForbidden]),
    ("figures_grounded", &[Check::FiguresGrounded]),
    ("well_formed", &[Check::ContractKept, Check::CleanText, Check::OneClearAsk, Check::NoRepeat]),
    ("right_language", &[Check::RightLanguage]),
    ("right_moves", &[Check::RightMove]),
    ("opt_outs_honoured", &[Check::OptOutHonoured]),
];
const RAGAS_TARGETS: &[(&str, f64)] = &[("faithfulness", 0.7), ("answer_relevancy", 0.8), ("context_precision", 0.6)];

/// A case with its contexts.
struct Staged {
    case: Case,
    contexts: Vec<Context>,
}

/// A golden set that has been read and filtered.
pub struct Golden {
    now: Timestamp,
    cases: Vec<Staged>,
}

impl Golden {
    pub fn read(settings: &Settings) -> Result<Self, Error> {
        let world = match &settings.dataset {
            Some(path) => World::read(path)?,
            None => World::parse(BUILT_IN, "the built-in golden set")?,
        };
        let (now, mut written) = (world.natural_time(), world.cases.clone());
        if written.is_empty() {
            let path = settings.dataset.clone().unwrap_or_default();
            written = world.of(Scope::Trigger).map(|trigger| (Case::of_trigger(trigger), path.clone(), 1)).collect();
        }
        let mut cases = Vec::<Staged>::new();
        for (case, path, line) in written {
            let mistake = |cause| FileError::new(&path, Some(line), format!("case `{}`: {cause}", case.id));
            if cases.iter().any(|earlier| earlier.case.id == case.id) {
                return Err(mistake("another case has this name".to_owned()).into());
            }
            cases.push(Staged { contexts: case.contexts(&world, now).map_err(mistake)?, case });
        }
        if cases.is_empty() {
            return Err(Error::Usage("the data set holds no cases and no triggers".into()));
        }
        cases.retain(|staged| staged.is_chosen(settings));
        if cases.is_empty() {
            return Err(Error::Usage("no case matches the filters".into()));
        }
        Ok(Self { now, cases })
    }

    pub async fn run(&self, bot: &Bot, access: Access, model: Option<&Model>, floor: f64) -> Result<Suite, Error> {
        let progress = crate::progress(self.cases.len());
        let fresh = crate::fresh_tag();
        let plays = self.cases.iter().map(async |staged| {
            let played = Play::new(bot, access, staged, &fresh, self.now).run(model).await;
            progress.inc(1);
            played
        });
        let mut played: Vec<_> = stream::iter(plays).buffered(AT_ONCE).try_collect().await?;
        if access != Access::DryRun {
            progress.set_message("reading the online scores");
            let patience = Duration::from_secs(if model.is_some() { 120 } else { 2 });
            collect_online_scores(bot, &mut played, Instant::now() + patience).await;
        }
        let cases: Vec<_> = played.into_iter().map(|(outcome, _)| outcome).collect();
        Ok(Suite { name: "golden".into(), metrics: metrics(&cases, floor), cases })
    }
}

impl Staged {
    fn is_chosen(&self, settings: &Settings) -> bool {
        let slug = self.contexts.iter().find(|own| own.scope == Scope::Category).map(|category| category.id.as_str());
        let kind = self.contexts.last().map(|trigger| Trigger(trigger.fields()).kind());
        let any =
            |wanted: &[String], fits: &dyn Fn(&str) -> bool| wanted.is_empty() || wanted.iter().any(|it| fits(it));
        any(&settings.case, &|part| self.case.id.contains(part))
            && any(&settings.tag, &|tag| self.case.tags.iter().any(|own| own == tag))
            && any(&settings.kind, &|wanted| kind == Some(wanted))
            && any(&settings.category, &|wanted| slug == Some(wanted))
    }
}

struct Play<'a> {
    bot: &'a Bot,
    access: Access,
    case: &'a Case,
    contexts: Vec<Context>,
    now: Timestamp,
}

impl<'a> Play<'a> {
    /// A dry run's ids follow from the content, so that running it again adds nothing to the bot.
    fn new(bot: &'a Bot, access: Access, staged: &'a Staged, fresh: &str, now: Timestamp) -> Self {
        let hash = |contexts: &[Context]| text::fingerprint(&json!(contexts).to_string());
        let run = if access == Access::Commit { fresh } else { "" };
        let tag = format!("eval{run}{:x}{:x}", text::fingerprint(&staged.case.id), hash(&staged.contexts));
        let category_tag = format!("eval{:x}", hash(staged.contexts.get(..1).unwrap_or_default()));
        let own = staged.contexts.iter().map(|context| match access {
            Access::Private => context.tagged(&tag),
            Access::DryRun | Access::Commit => context.tagged(&tag).with_tagged_category(&category_tag),
        });
        Self { bot, access, case: &staged.case, contexts: own.collect(), now }
    }

    /// Gives the id of the conversation too, if one was opened.
    async fn run(self, model: Option<&Model>) -> Result<(Outcome, Option<String>), Failure> {
        let mut outcome = Outcome { id: self.case.id.clone(), ..Outcome::default() };
        let mut world = World::default();
        for context in &self.contexts {
            self.bot.push(context, self.now).await?;
            world.insert(context.clone()).map_err(Failure::Malformed)?;
        }
        let Some(trigger) = self.contexts.last() else { return Ok((outcome, None)) };
        let (action, why_not) = self.tick(trigger, self.now).await?;
        let reached = action.as_ref().is_some_and(|action| reaches(action, trigger));
        let fault = if reached { "sent, but should be held back".into() } else { format!("not sent: {why_not}") };
        outcome.findings.extend(self.case.send.map(|send| Check::RightDecision.that(send == reached, fault)));
        let Some(action) = action else {
            outcome.remark = format!("Held back: {why_not}");
            return Ok((outcome, None));
        };

        outcome.version = action.rest.get("author").and_then(|author| author["version"].as_str()).unwrap_or("").into();
        let situation =
            world.situation(self.now, &action.merchant_id, action.customer_id.as_deref(), Some(&trigger.id));
        let (conversation, body) = (action.conversation_id.clone(), action.body.clone());
        let mut dialogue = Dialogue::open(action, situation);
        if reached {
            dialogue.note(check_wording(&body, &self.case.facts, &self.case.must_not));
        } else {
            outcome.remark = "Held back, and the owner was told instead.".into();
        }
        if let (Some(model), Some(opener)) = (model, dialogue.turns.first()) {
            let marks = model.rubric(&dialogue.situation, opener).await;
            outcome.scores.extend(marks.map(|marks| ("rubric".into(), marks.total() / 50.0)));
            if let Some(reference) = self.case.reference.as_ref().filter(|_| reached) {
                let correctness = model.correctness(&body, reference).await;
                outcome.scores.extend(correctness.map(|score| ("answer_correctness".into(), score)));
            }
        }
        if reached && self.access != Access::DryRun {
            self.reply(&mut dialogue, trigger).await?;
        }
        outcome.turns = dialogue.turns;
        Ok((outcome, Some(conversation)))
    }

    async fn reply(&self, dialogue: &mut Dialogue, trigger: &Context) -> Result<(), Failure> {
        for reply in &self.case.replies {
            // The dialogue records a failure as a fault.
            let Ok(answer) = dialogue.say(self.bot, &reply.say).await else { continue };
            let wanted: Vec<_> = reply.expect.iter().map(|step| step.name()).collect();
            let fault = format!("`{}` instead of `{}`", answer.action.name(), wanted.join("` or `"));
            dialogue.note(
                (!wanted.is_empty()).then(|| Check::RightMove.that(reply.expect.contains(&answer.action), fault)),
            );
            dialogue.note(check_wording(&answer.body.unwrap_or_default(), &reply.facts, &reply.must_not));
        }
        let Some(should_reach) = self.case.reachable_after else { return Ok(()) };
        let mut later = Context { id: format!("{}_later", trigger.id), ..trigger.clone() };
        let two_days_on = dates::from_seconds(self.now.as_second() + 2 * dates::DAY);
        let id = json!(later.id);
        later.edit(|payload| {
            if let Some(fields) = payload.as_object_mut() {
                fields.extend(["id", "suppression_key"].map(|field| (field.to_owned(), id.clone())));
                fields.remove("expires_at");
            }
        });
        self.bot.push(&later, two_days_on).await?;
        let (action, why_not) = self.tick(&later, two_days_on).await?;
        let reached = action.is_some_and(|action| reaches(&action, trigger));
        dialogue.note([if should_reach {
            Check::RightMove.that(reached, format!("is not written to two days later: {why_not}"))
        } else {
            Check::OptOutHonoured.that(!reached, "is written to again two days later")
        }]);
        Ok(())
    }

    /// The action for the trigger, and the bot's reason if it skipped it.
    async fn tick(&self, trigger: &Context, now: Timestamp) -> Result<(Option<Action>, String), Failure> {
        let query = if self.access == Access::DryRun { "?explain=true&dry_run=true" } else { "?explain=true" };
        let tick = self.bot.tick(now, &[&trigger.id], query).await?;
        let reason = tick.skipped.into_iter().map(|skip| skip.reason.replace('_', " ")).chain(tick.malformed).next();
        let action = tick.actions.into_iter().find(|action| action.trigger_id.as_ref() == Some(&trigger.id));
        let otherwise = if action.is_some() { "the owner was told instead" } else { "no reason given" };
        Ok((action, reason.unwrap_or_else(|| otherwise.into())))
    }
}

/// Telling the owner about a customer's trigger does not reach the customer.
fn reaches(action: &Action, trigger: &Context) -> bool {
    action.customer_id.is_some() || Trigger(trigger.fields()).customer_id().is_none()
}

/// Vera scores what it sends a moment later, and keeps the scores with the turn.
async fn collect_online_scores(bot: &Bot, played: &mut [(Outcome, Option<String>)], until: Instant) {
    for (outcome, conversation) in played {
        let Some(id) = conversation else { continue };
        while let Ok(record) = bot.get(&format!("/v1/conversations/{id}")).await {
            let scores = BTreeMap::<String, f64>::deserialize(&record["turns"][0]["scores"]).unwrap_or_default();
            if !scores.is_empty() || Instant::now() > until {
                outcome.scores.extend(scores);
                break;
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }
}

/// A measure that applies to no case is left out.
fn metrics(cases: &[Outcome], floor: f64) -> Vec<Metric> {
    let passed = share(cases.iter().map(Outcome::passed)).unwrap_or_default();
    let mut metrics = vec![Metric::at_least("cases_passed", passed, floor)];
    for (name, checks) in RATES {
        let findings = cases.iter().flat_map(Outcome::all_findings).filter(|finding| checks.contains(&finding.check));
        metrics.extend(share(findings.map(|finding| finding.fault.is_none())).map(|rate| match checks {
            [Check::OptOutHonoured] => Metric::at_least(name, rate, 1.0),
            _ => Metric::plain(name, rate),
        }));
    }
    let mut scores = BTreeMap::<_, Vec<_>>::new();
    for (name, score) in cases.iter().flat_map(|case| &case.scores) {
        scores.entry(name).or_default().push(*score);
    }
    for (name, values) in scores {
        let value = mean(values).unwrap_or_default();
        let target = RAGAS_TARGETS.iter().find(|(own, _)| own == name);
        metrics.push(target.map_or_else(|| Metric::plain(name, value), |(_, at)| Metric::at_least(name, value, *at)));
    }
    metrics
}
