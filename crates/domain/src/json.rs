//! A JSON tree that is only read. Every request parses its contexts, and `serde_json::Value` would allocate for each
//! name and each word in them.

use compact_str::CompactString;
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{MapAccess, SeqAccess, Visitor},
};
use serde_json::{Number, Value};

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Json {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    String(CompactString),
    Array(Vec<Json>),
    /// In the order of their names, each name once.
    Object(#[serde(serialize_with = "as_map")] Vec<Member>),
}

pub type Member = (CompactString, Json);

impl Json {
    /// Null if it is not JSON.
    pub fn parse(bytes: &[u8]) -> Self {
        str::from_utf8(bytes).ok().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }

    /// Of a repeated name the last value counts.
    pub fn object(mut members: Vec<Member>) -> Self {
        members.reverse();
        // Names mostly differ in their first byte, which beats a `memcmp`.
        members.sort_by(|one, other| one.0.bytes().cmp(other.0.bytes()));
        members.dedup_by(|one, other| one.0 == other.0);
        Self::Object(members)
    }

    /// Null if it is not finite.
    pub fn number(number: f64) -> Self {
        Number::from_f64(number).map_or(Self::Null, Self::Number)
    }

    pub fn to_value(&self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }

    /// Empty unless it is an object.
    pub fn members(&self) -> &[Member] {
        if let Self::Object(members) = self { members } else { &[] }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_number(&self) -> Option<&Number> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    pub fn as_f64(&self) -> Option<f64> {
        self.as_number()?.as_f64()
    }

    pub fn is_i64(&self) -> bool {
        self.as_number().is_some_and(Number::is_i64)
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Self::Array(_))
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Self::Object(_))
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        Self::deserialize(value).unwrap_or_default()
    }
}

fn as_map<S: Serializer>(members: &[Member], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(members.iter().map(|(name, value)| (name, value)))
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Tree)
    }
}

struct Tree;

impl<'de> Visitor<'de> for Tree {
    type Value = Json;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Json, E> {
        Ok(Json::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Json, E> {
        Ok(Json::Number(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Json, E> {
        Ok(Json::Number(number.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Json, E> {
        Ok(Json::number(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json, E> {
        Ok(Json::String(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Json, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = source.next_element()? {
            items.push(item);
        }
        Ok(Json::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Json, A::Error> {
        let mut members: Vec<Member> = Vec::new();
        while let Some(member) = source.next_entry()? {
            members.push(member);
        }
        Ok(Json::object(members))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reads_and_writes_as_serde_json_does() {
        let text = r#"{"b": [1, -2, 0.5, null], "a": "first", "\u20b9": {"z": true, "": {}}, "a": "l\"ast"}"#;
        let (json, value) = (Json::parse(text.as_bytes()), serde_json::from_str::<Value>(text).unwrap());
        assert_eq!(serde_json::to_string(&json).unwrap(), value.to_string());
        assert_eq!(json, value.into());
        assert_eq!(Json::parse(b"{\"cut"), Json::Null);
    }
}
