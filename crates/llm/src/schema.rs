//! JSON Schemas for answers, in the subset that every provider's strict mode takes.
//!
//! There are no bounds: Anthropic refuses them, and llama.cpp meets a `maxLength` by cutting a sentence short.

use serde::{Serialize, Serializer, ser::SerializeMap};

#[derive(Clone, Debug, Hash)]
pub enum Schema {
    Text,
    Number,
    Flag,
    OneOf(Vec<String>),
    List(Box<Schema>),
    /// Every field is required. A model writes them in this order, so put the reasons before the verdict.
    Object(Vec<(&'static str, Schema)>),
}

impl Schema {
    pub fn list(item: Self) -> Self {
        Self::List(Box::new(item))
    }

    pub fn object(fields: impl IntoIterator<Item = (&'static str, Self)>) -> Self {
        Self::Object(fields.into_iter().collect())
    }
}

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        match self {
            Self::Text => map.serialize_entry("type", "string")?,
            Self::Number => map.serialize_entry("type", "number")?,
            Self::Flag => map.serialize_entry("type", "boolean")?,
            Self::OneOf(values) => {
                map.serialize_entry("type", "string")?;
                map.serialize_entry("enum", values)?;
            }
            Self::List(item) => {
                map.serialize_entry("type", "array")?;
                map.serialize_entry("items", item)?;
            }
            Self::Object(fields) => {
                map.serialize_entry("type", "object")?;
                map.serialize_entry("properties", &InOrder(fields))?;
                map.serialize_entry("required", &fields.iter().map(|(name, _)| name).collect::<Vec<_>>())?;
                map.serialize_entry("additionalProperties", &false)?;
            }
        }
        map.end()
    }
}

/// A `serde_json::Value` would sort the fields by name.
struct InOrder<'a>(&'a [(&'static str, Schema)]);

impl Serialize for InOrder<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, schema)| (name, schema)))
    }
}
