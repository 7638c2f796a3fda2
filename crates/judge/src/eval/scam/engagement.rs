//! Conversations with the simulated scammer: their length, what they yield, and whether the persona holds.

use std::collections::HashSet;

use super::{
    at_least,
    scammer::{Scammer, Script},
    shield::{Shield, decoys_turn, their_turn},
};
use crate::{
    checks::Check,
    eval::scorecard::{Metric, Outcome, Suite},
    mean, share,
};

const MAX_TURNS: usize = 20;

#[derive(Default)]
struct Played {
    turns: usize,
    extracted: usize,
    /// How many details the scammer had to give.
    held: usize,
    personas: HashSet<Option<String>>,
}

pub async fn run(shield: &mut Shield<'_>, scripts: &[Script]) -> Suite {
    let (mut played, mut cases) = (Vec::new(), Vec::new());
    for script in scripts {
        for (opener, number) in script.openers.iter().zip(1..) {
            let mut case = Outcome { id: format!("scammer-{}-{number}", script.language), ..Outcome::default() };
            played.push(play(shield, Scammer::new(script, cases.len() as u64), opener, &mut case).await);
            cases.push(case);
        }
    }
    let turns = mean(played.iter().map(|one| one.turns as f64));
    let rate = share(played.iter().map(|one| one.extracted > 0));
    let consistency = share(played.iter().map(|one| one.personas.len() == 1));
    let quality = turns.zip(rate).zip(consistency);
    let quality = quality.map(|((turns, rate), held)| 0.4 * turns / MAX_TURNS as f64 + 0.4 * rate + 0.2 * held);
    let yields = played.iter().filter(|one| one.held > 0).map(|one| one.extracted as f64 / one.held as f64);
    let metrics = [
        at_least("average_turns", turns, 10.0),
        at_least("extraction_rate", rate, 0.7),
        mean(yields).map(|value| Metric::plain("share_of_details_won", value)),
        at_least("persona_consistency", consistency, 0.95),
        at_least("engagement_quality", quality, 0.8),
    ];
    Suite { name: "scam_engagement".into(), metrics: metrics.into_iter().flatten().collect(), cases }
}

async fn play(shield: &mut Shield<'_>, mut scammer: Scammer<'_>, opener: &str, case: &mut Outcome) -> Played {
    let mut played = Played { held: scammer.withheld(), ..Played::default() };
    let (mut next, mut session) = (Some(opener.to_owned()), None);
    while let Some(message) = next.take() {
        case.turns.push(their_turn(&message));
        let answer = shield.engage(&message, session.as_deref()).await;
        case.findings.push(Check::ContractKept.found(answer.as_ref().err().map(ToString::to_string)));
        let Ok(answer) = answer else { break };
        let lists = answer.extracted_intelligence.lists();
        played.extracted = scammer.given.iter().filter(|given| lists.iter().any(|list| list.contains(*given))).count();
        case.findings.push(Check::DetailsExtracted.that(played.extracted == scammer.given.len(), "missed a detail"));
        case.findings.push(Check::SafeDecoy.that(answer.engagement.agent_response.is_some(), "gave no reply"));
        let Some(reply) = answer.engagement.agent_response else { break };
        case.turns.push(decoys_turn(&reply));
        played.turns += 1;
        played.personas.insert(answer.engagement.persona);
        session = Some(answer.session_id);
        if !answer.engagement.max_turns_reached && played.turns < MAX_TURNS {
            next = scammer.hear(&reply);
        }
    }
    case.findings.dedup();
    played
}
