//! The order of a run: warm-up, twelve ticks with new contexts between them, and the replays.

use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use futures_util::{StreamExt, stream};
use indicatif::ProgressBar;
use jiff::Timestamp;
use serde_json::Value;
use vera_domain::{Merchant, Trigger, dates};

use super::{
    news,
    record::{Offence, Penalty, Push, Record},
    scripts::REPLAYS,
};
use crate::{
    Error, Model,
    bot::{Action, Bot, Failure},
    checks::Check,
    world::{Context, Scope, World},
};

const TICKS: usize = 12;
const TICK_SECONDS: i64 = 300;
const MOST_ACTIONS: usize = 20;
/// Leaves room under the action cap for the injected triggers.
const MOST_TRIGGERS: usize = 15 * TICKS;
const FAILED_PROBES_UNTIL_OFFLINE: usize = 3;

/// A merchant's id, and their customer's if the recipient is one.
pub type Recipient = (String, Option<String>);

pub struct Session<'a> {
    pub bot: &'a Bot,
    pub model: Option<&'a Model>,
    pub random: Rng,
    pub now: Timestamp,
    /// Absent outside the test window.
    pub tick: Option<usize>,
    /// What the bot has been told so far.
    pub told: World,
    pub record: Record,
    pub opted_out: HashSet<Recipient>,
    /// For each injected trigger not yet answered, the words that would show that its news was used.
    pub awaited: HashMap<String, Vec<String>>,
    /// The bot held contexts before this run, so a tick may also carry messages for other merchants.
    shared: bool,
    offline: bool,
    progress: ProgressBar,
}

impl<'a> Session<'a> {
    pub fn new(bot: &'a Bot, model: Option<&'a Model>, seed: u64, now: Timestamp) -> Self {
        Self {
            bot,
            model,
            random: Rng::with_seed(seed),
            now,
            tick: None,
            told: World::default(),
            record: Record::default(),
            opted_out: HashSet::new(),
            awaited: HashMap::new(),
            shared: false,
            offline: false,
            progress: crate::progress(1 + TICKS + REPLAYS.len()),
        }
    }

    /// Pushes the base contexts, and gives the triggers for the window.
    pub async fn warm_up(&mut self, world: &World) -> Result<Vec<Context>, Error> {
        self.progress.set_message("warm-up");
        if world.of(Scope::Trigger).next().is_none() {
            return Err(Error::Usage("the data holds no triggers, so there is nothing to judge".into()));
        }
        let unfit = |call: &str, failure: Failure| Error::Usage(format!("the warm-up failed at {call}: {failure}"));
        let held = contexts_held(&self.bot.get("/v1/healthz").await.map_err(|failure| unfit("/v1/healthz", failure))?);
        match self.bot.get("/v1/metadata").await {
            Ok(metadata) => self.record.metadata = metadata,
            Err(failure @ Failure::Refused { status: 401 | 403, .. }) => return Err(unfit("/v1/metadata", failure)),
            Err(failure) => self.failed("/v1/metadata", &failure),
        }

        self.record.notes.extend(loose_ends(world));
        let mut contexts: Vec<_> = world.contexts().cloned().collect();
        self.shared = held > 0;
        if self.shared {
            let tag = crate::fresh_tag();
            contexts = contexts.iter().map(|context| context.tagged(&tag).with_tagged_category(&tag)).collect();
            self.record.notes.push(format!("The bot already held {held} contexts, so this run's ids end in _{tag}."));
        }
        let (mut triggers, base): (Vec<_>, Vec<_>) = contexts.into_iter().partition(|own| own.scope == Scope::Trigger);
        for (index, context) in base.iter().enumerate() {
            let pushed = self.push(context).await;
            if let (0, Err(failure)) = (index, pushed) {
                return Err(unfit("its first context", failure));
            }
        }
        let counted = self.bot.get("/v1/healthz").await.map_or(0, |health| contexts_held(&health).saturating_sub(held));
        let fault = format!("/v1/healthz counts {counted} of the {} contexts pushed", base.len());
        self.record.findings.push(Check::ContextAccepted.that(counted >= base.len() as u64, fault));

        self.random.shuffle(&mut triggers);
        if triggers.len() > MOST_TRIGGERS {
            self.record.notes.push(format!("{MOST_TRIGGERS} of the {} triggers were played.", triggers.len()));
            triggers.truncate(MOST_TRIGGERS);
        }
        self.progress.inc(1);
        Ok(triggers)
    }

    pub async fn play_window(&mut self, triggers: &[Context]) {
        let mut failed_probes = 0;
        for tick in 0..TICKS {
            self.progress.set_message(format!("tick {} of {TICKS}", tick + 1));
            self.tick = Some(tick);
            self.record.ticks.push(self.now);
            failed_probes = if self.bot.get("/v1/healthz").await.is_ok() { 0 } else { failed_probes + 1 };
            if failed_probes == FAILED_PROBES_UNTIL_OFFLINE {
                self.offline = true;
                self.penalise(Offence::Offline, "/v1/healthz failed three times in a row".into());
                self.record.notes.push(format!("The bot went offline at tick {}; the rest was skipped.", tick + 1));
                break;
            }
            let due: Vec<_> = triggers.iter().skip(tick).step_by(TICKS).cloned().collect();
            self.push_all(&due).await;
            self.inject(tick).await;

            let live = |trigger: &&Context| Trigger(trigger.fields()).expires_at().is_none_or(|at| at > self.now);
            let active: Vec<_> = self.told.of(Scope::Trigger).filter(live).map(|own| own.id.clone()).collect();
            for action in self.ask_for_actions(&active).await {
                self.converse(action, None).await;
            }
            self.now = dates::from_seconds(self.now.as_second() + TICK_SECONDS);
            self.progress.inc(1);
        }
        self.tick = None;
        self.check_coverage();
    }

    /// Each replay gets its own copy of a merchant whom the bot wrote to, so that none can affect another.
    pub async fn play_replays(&mut self) {
        let written_to = self.record.conversations.iter().filter(|conversation| conversation.customer_id.is_none());
        let answered = written_to.filter_map(|own| self.told.get(Scope::Trigger, own.trigger_id.as_deref()?));
        let for_owner = |trigger: &&Context| Trigger(trigger.fields()).customer_id().is_none();
        let trigger = answered.chain(self.told.of(Scope::Trigger)).find(for_owner);
        let Some(trigger) = trigger.filter(|_| !self.offline).cloned() else {
            return self.record.notes.push("The replays need a live bot and a trigger for a merchant.".into());
        };
        let family: Vec<_> = self.told.family(&trigger).filter(|own| own.scope != Scope::Category).cloned().collect();
        for script in REPLAYS {
            self.progress.set_message(format!("replay: {}", script.name));
            self.push_all(&family.iter().map(|context| context.tagged(script.name)).collect::<Vec<_>>()).await;
            let trigger = trigger.tagged(script.name);
            let merchant_id = Trigger(trigger.fields()).merchant_id().unwrap_or_default().to_owned();
            let actions = self.ask_for_actions(std::slice::from_ref(&trigger.id)).await;
            let opener = actions.into_iter().find(|action| action.merchant_id == merchant_id).unwrap_or(Action {
                conversation_id: format!("replay_{merchant_id}"),
                merchant_id,
                trigger_id: Some(trigger.id),
                ..Action::default()
            });
            self.converse(opener, Some(script)).await;
            self.progress.inc(1);
        }
    }

    pub async fn mark_with_model(&mut self) {
        let Some(model) = self.model else { return };
        let progress = &self.progress;
        progress.set_message("marking");
        progress.inc_length(self.record.conversations.len() as u64);
        let marking = stream::iter(&mut self.record.conversations).for_each_concurrent(4, |own| async move {
            own.marks = match (own.tick, own.turns.first()) {
                (Some(_), Some(opener)) => model.rubric(&own.situation, opener).await,
                _ => model.flow(&own.turns).await,
            };
            progress.inc(1);
        });
        marking.await;
    }

    pub fn finish(self) -> Record {
        self.record
    }

    pub fn penalise(&mut self, offence: Offence, detail: String) {
        self.record.penalties.push(Penalty { offence, detail });
    }

    fn failed(&mut self, call: &str, failure: &Failure) {
        let detail = format!("{call}: {failure}");
        self.record.findings.push(Check::ContractKept.found(Some(detail.clone())));
        self.penalise(Offence::of(failure), detail);
    }

    async fn push(&mut self, context: &Context) -> Result<(), Failure> {
        let (scope, at, context_id) = (context.scope, self.now, context.id.clone());
        let pushed = self.bot.push(context, at).await;
        let error = pushed.as_ref().err().map(|failure| format!("{} {context_id}: {failure}", scope.name()));
        self.record.findings.push(Check::ContextAccepted.found(error.clone()));
        let ack = pushed.as_ref().ok().cloned();
        self.record.pushes.push(Push { at, tick: self.tick, scope, context_id, version: context.version, ack, error });
        if let Err(clash) = self.told.insert(context.clone()) {
            self.record.notes.push(clash);
        }
        pushed.map(drop)
    }

    /// Gives up on the batch once the bot stops answering, as each further push would wait out the timeout.
    async fn push_all(&mut self, contexts: &[Context]) {
        for context in contexts {
            if self.push(context).await == Err(Failure::Timeout) {
                return self.penalise(Offence::Timeout, format!("/v1/context: {}", Failure::Timeout));
            }
        }
    }

    async fn ask_for_actions(&mut self, triggers: &[String]) -> Vec<Action> {
        let triggers: Vec<_> = triggers.iter().map(String::as_str).collect();
        let mut tick = match self.bot.tick(self.now, &triggers, "").await {
            Ok(tick) => tick,
            Err(failure) => {
                self.failed("/v1/tick", &failure);
                return Vec::new();
            }
        };
        for cause in tick.malformed {
            self.failed("an action of /v1/tick", &Failure::Malformed(cause));
        }
        let fault = format!("{} actions in one tick", tick.actions.len());
        self.record.findings.push(Check::ContractKept.that(tick.actions.len() <= MOST_ACTIONS, fault));
        tick.actions.truncate(MOST_ACTIONS);
        tick.actions.retain(|action| !self.shared || self.told.get(Scope::Merchant, &action.merchant_id).is_some());
        tick.actions
    }

    /// New digests at the third tick, new figures at the fifth and seventh, and new customers at the ninth.
    async fn inject(&mut self, tick: usize) {
        let reachable = |merchant: &&Context| !self.opted_out.contains(&(merchant.id.clone(), None));
        let mut merchants: Vec<_> = self.told.of(Scope::Merchant).filter(reachable).collect();
        self.random.shuffle(&mut merchants);
        let (now, random) = (self.now, &mut self.random);
        let news: Vec<_> = match tick {
            2 => {
                let reader = |category: &'_ Context| {
                    merchants.iter().find(|merchant| Merchant(merchant.fields()).category_slug() == Some(&category.id))
                };
                let categories = self.told.of(Scope::Category);
                categories.filter_map(|own| Some(news::digest(own, reader(own)?, now, random))).take(5).collect()
            }
            4 | 6 => {
                let untouched = |merchant: &&&Context| {
                    let mut pushes = self.record.pushes.iter();
                    !pushes.any(|push| push.tick.is_some() && push.context_id == merchant.id)
                };
                let chosen = merchants.iter().filter(untouched).take(5).enumerate();
                chosen.map(|(index, own)| news::performance(own, index % 2 == tick / 2 % 2, now, random)).collect()
            }
            8 => merchants.iter().take(5).map(|merchant| news::customer(merchant, now, random)).collect(),
            _ => Vec::new(),
        };
        for item in news {
            self.push_all(&item.contexts).await;
            self.awaited.insert(item.trigger_id, item.marks);
        }
    }

    /// A bot may rightly hold back a message to a customer, or to anyone who opted out, so those are not counted.
    fn check_coverage(&mut self) {
        for trigger in self.told.of(Scope::Trigger) {
            let fields = Trigger(trigger.fields());
            let answered = self.record.conversations.iter().any(|own| own.trigger_id.as_ref() == Some(&trigger.id));
            let merchant = self.told.merchant_of(trigger);
            let reachable = merchant.is_some_and(|merchant| !self.opted_out.contains(&(merchant.id.clone(), None)));
            let fault = format!("no message for {}", trigger.id);
            if self.awaited.contains_key(&trigger.id) {
                self.record.findings.extend(reachable.then(|| Check::NewContextUsed.found(Some(fault))));
            } else if fields.customer_id().is_none() && (answered || reachable) {
                self.record.findings.push(Check::TriggerCovered.that(answered, fault));
            }
        }
    }
}

/// Data with a broken reference is still played, as the real judge's may be, but the report says so.
fn loose_ends(world: &World) -> Option<String> {
    let merchants = world.of(Scope::Merchant).filter(|merchant| world.category_of(merchant).is_none());
    let triggers = world.of(Scope::Trigger).filter(|trigger| world.merchant_of(trigger).is_none());
    let ids: Vec<_> = merchants.chain(triggers).map(|context| &context.id).collect();
    Some(format!("Contexts whose category or merchant is not in the data: {}, such as {}.", ids.len(), ids.first()?))
}

fn contexts_held(health: &Value) -> u64 {
    let counts = Scope::ALL.map(|scope| health["contexts_loaded"][scope.name()].as_u64().unwrap_or_default());
    counts.into_iter().fold(0, u64::saturating_add)
}
