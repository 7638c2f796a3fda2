//! One context, and the copies of it that keep one run's data apart from another's.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use vera_domain::{Json, Loose};

/// In the order in which contexts are best pushed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Category,
    Merchant,
    Customer,
    Trigger,
}

impl Scope {
    pub const ALL: [Self; 4] = [Self::Category, Self::Merchant, Self::Customer, Self::Trigger];

    pub fn name(self) -> &'static str {
        ["category", "merchant", "customer", "trigger"][self as usize]
    }

    pub fn plural(self) -> &'static str {
        ["categories", "merchants", "customers", "triggers"][self as usize]
    }

    /// The field of the payload that holds its id.
    pub fn id_field(self) -> &'static str {
        ["slug", "merchant_id", "customer_id", "id"][self as usize]
    }

    /// Triggers and customers also name their merchant, so they are tried first.
    pub(super) fn of_bare(record: Loose) -> Option<Self> {
        if record.any(&["kind", "trigger_id", "suppression_key"]).is_present() {
            return Some(Self::Trigger);
        }
        [Self::Customer, Self::Merchant, Self::Category]
            .into_iter()
            .find(|scope| record.get(scope.id_field()).is_present())
    }
}

/// One context, which serialises as the body of its push.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Context {
    pub scope: Scope,
    #[serde(rename = "context_id")]
    pub id: String,
    /// 1 unless the file gave one.
    #[serde(default = "first_version")]
    pub version: i64,
    pub payload: Json,
}

fn first_version() -> i64 {
    1
}

impl Context {
    /// Takes the id from the payload.
    pub fn bare(scope: Scope, payload: Json) -> Result<Self, String> {
        let (name, field) = (scope.name(), scope.id_field());
        let id = Loose(&payload).any(&[field, &format!("{name}_id"), "id"]).text();
        let id = id.ok_or_else(|| format!("this {name} has no `{field}`, or it is not text"))?.to_owned();
        Ok(Self { scope, id, version: first_version(), payload })
    }

    pub fn fields(&self) -> Loose<'_> {
        Loose(&self.payload)
    }

    pub fn edit(&mut self, change: impl FnOnce(&mut Value)) {
        let mut payload = self.payload.to_value();
        change(&mut payload);
        self.payload = payload.into();
    }

    /// A copy whose ids, and those that it refers to, end in `tag`. Categories are left alone.
    pub fn tagged(&self, tag: &str) -> Self {
        let fields = ["id", "trigger_id", "merchant_id", "customer_id", "suppression_key"];
        if self.scope == Scope::Category { self.clone() } else { self.with_suffix(&fields, true, tag) }
    }

    /// A copy in which each category's slug ends in `tag`.
    pub fn with_tagged_category(&self, tag: &str) -> Self {
        let fields = ["slug", "category_slug", "category", "category_relevance"];
        self.with_suffix(&fields, self.scope == Scope::Category, tag)
    }

    fn with_suffix(&self, fields: &[&str], own_id_too: bool, tag: &str) -> Self {
        let mut payload = self.payload.to_value();
        for pointer in fields.iter().flat_map(|field| [format!("/{field}"), format!("/payload/{field}")]) {
            let values = match payload.pointer_mut(&pointer) {
                Some(Value::Array(items)) => items.as_mut_slice(),
                Some(value) if pointer != "/payload/id" => std::slice::from_mut(value),
                _ => continue,
            };
            for value in values {
                if let Some(id) = value.as_str().map(str::trim).filter(|id| !id.is_empty()) {
                    *value = format!("{id}_{tag}").into();
                }
            }
        }
        let id = if own_id_too { format!("{}_{tag}", self.id) } else { self.id.clone() };
        Self { id, payload: payload.into(), ..*self }
    }
}
