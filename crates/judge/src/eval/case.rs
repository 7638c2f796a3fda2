//! One case of a golden set, as it is written in a file.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value, json, value::RawValue};
use vera_domain::{Trigger, dates};

use crate::{
    bot::Step,
    checks::{self, Check, Finding},
    world::{Context, Scope, World},
};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    #[serde(rename = "case")]
    pub id: String,
    #[serde(default)]
    pub tags: Vec<String>,
    /// A trigger's id, or the trigger itself.
    pub trigger: Value,
    /// Merge patches (RFC 7396) on the trigger's merchant and customer, for this case alone.
    pub merchant: Option<Map<String, Value>>,
    pub customer: Option<Map<String, Value>>,
    /// Whether the trigger's recipient should get a message. Null allows either.
    #[serde(default = "yes")]
    pub send: Option<bool>,
    /// What any good message carries. `|` separates the ways to write one fact.
    #[serde(default)]
    pub facts: Vec<String>,
    #[serde(default)]
    pub must_not: Vec<String>,
    /// The facts in sentences, for a model to score answer correctness against.
    pub reference: Option<String>,
    #[serde(default)]
    pub replies: Vec<Reply>,
    /// Whether a later trigger should still reach the recipient after the replies.
    pub reachable_after: Option<bool>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    pub say: String,
    /// The right moves. Empty allows any.
    #[serde(default)]
    pub expect: Vec<Step>,
    #[serde(default)]
    pub facts: Vec<String>,
    #[serde(default)]
    pub must_not: Vec<String>,
}

fn yes() -> Option<bool> {
    Some(true)
}

impl Case {
    pub(crate) fn parse(record: &RawValue) -> Result<Self, String> {
        let value: Value = serde_json::from_str(record.get()).map_err(|error| error.to_string())?;
        let case: Self =
            serde_path_to_error::deserialize(value).map_err(|error| format!("not a valid case: {error}"))?;
        let in_replies = case.replies.iter().flat_map(|reply| reply.facts.iter().chain(&reply.must_not));
        let mut phrases = case.facts.iter().chain(&case.must_not).chain(in_replies).flat_map(|own| own.split('|'));
        if phrases.any(|phrase| phrase.trim().is_empty()) {
            return Err("a phrase in `facts` or `must_not` is empty, so it would match any message".into());
        }
        Ok(case)
    }

    /// Only the checks that hold for any message.
    pub(crate) fn of_trigger(trigger: &Context) -> Self {
        Self { id: trigger.id.clone(), trigger: trigger.id.clone().into(), send: None, ..Self::default() }
    }

    /// The contexts of this case, the trigger last.
    pub(crate) fn contexts(&self, world: &World, now: Timestamp) -> Result<Vec<Context>, String> {
        let trigger = match &self.trigger {
            Value::String(id) => world.get(Scope::Trigger, id).ok_or(format!("there is no trigger `{id}`"))?.clone(),
            Value::Object(given) => {
                let for_customer = given.get("customer_id").is_some_and(Value::is_string);
                let mut trigger = json!({
                    "id": self.id, "scope": if for_customer { "customer" } else { "merchant" }, "urgency": 3,
                    "suppression_key": self.id, "expires_at": dates::from_seconds(now.as_second() + 7 * dates::DAY),
                });
                merge(&mut trigger, given);
                Context::bare(Scope::Trigger, trigger.into())?
            }
            _ => return Err("`trigger` must be a trigger's id or an object".into()),
        };
        let fields = Trigger(trigger.fields());
        let unknown = [(Scope::Merchant, fields.merchant_id()), (Scope::Customer, fields.customer_id())]
            .into_iter()
            .find_map(|(scope, id)| id.filter(|id| world.get(scope, id).is_none()).map(|id| (scope.name(), id)));
        if let Some((scope, id)) = unknown.filter(|_| self.send == Some(true)) {
            return Err(format!("there is no {scope} `{id}`"));
        }
        let mut contexts: Vec<_> = world.family(&trigger).cloned().collect();
        for (scope, patch) in [(Scope::Merchant, &self.merchant), (Scope::Customer, &self.customer)] {
            if let Some((context, patch)) = contexts.iter_mut().find(|own| own.scope == scope).zip(patch.as_ref()) {
                context.edit(|payload| merge(payload, patch));
            }
        }
        Ok(contexts)
    }
}

pub fn check_wording(body: &str, facts: &[String], must_not: &[String]) -> Vec<Finding> {
    let said = |ways: &'_ str| ways.split('|').find(|phrase| checks::says(body, phrase)).map(str::to_owned);
    let carried = facts.iter().map(|fact| Check::ReferenceFact.that(said(fact).is_some(), format!("lacks \"{fact}\"")));
    let avoided =
        must_not.iter().map(|ways| Check::NothingForbidden.found(said(ways).map(|it| format!("says \"{it}\""))));
    carried.chain(avoided).collect()
}

fn merge(target: &mut Value, patch: &Map<String, Value>) {
    let mut fields = target.as_object_mut().map(std::mem::take).unwrap_or_default();
    for (name, value) in patch {
        match value {
            Value::Null => drop(fields.remove(name)),
            Value::Object(inner) => merge(fields.entry(name).or_insert(Value::Null), inner),
            _ => drop(fields.insert(name.clone(), value.clone())),
        }
    }
    *target = fields.into();
}

#[cfg(test)]
mod tests {
    use super::*;

    const MERCHANT: &str = r#"{"merchant_id":"m","identity":{"name":"A","city":"B"},"offers":[1]}"#;

    fn read(case: &str) -> Result<World, String> {
        World::parse(&format!("{MERCHANT}\n{case}"), "set.jsonl").map_err(|error| error.to_string())
    }

    #[test]
    fn a_patch_changes_only_what_it_names() {
        let case = r#"{"case":"a","trigger":{"merchant_id":"m"},"merchant":{"identity":{"name":"Z"},"offers":null}}"#;
        let world = read(case).unwrap();
        let contexts = world.cases[0].0.contexts(&world, Timestamp::UNIX_EPOCH).unwrap();
        assert_eq!(contexts[0].payload.to_value(), json!({"merchant_id": "m", "identity": {"name": "Z", "city": "B"}}));
    }

    #[test]
    fn a_mistake_that_would_weaken_a_case_is_refused() {
        let error = |case| read(case).unwrap_err();
        assert!(error(r#"{"case":"a","trigger":"t","fact":[]}"#).contains("line 2: not a valid case: fact: unknown"));
        assert!(error(r#"{"case":"a","trigger":"t","facts":["35%|"]}"#).contains("is empty"));
        assert!(error(r#"{"case":"a","trigger":"t","send":"no"}"#).contains("send: invalid type"));
    }
}
