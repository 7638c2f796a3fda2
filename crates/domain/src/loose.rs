//! Reading JSON whose fields go missing, turn null or change type.

use jiff::{Timestamp, civil::Date};

use crate::{Json, dates, numbers};

/// A view of a JSON value on which no lookup fails: what cannot be read is absent.
#[derive(Clone, Copy, Debug)]
pub struct Loose<'a>(pub &'a Json);

impl<'a> Loose<'a> {
    pub const ABSENT: Loose<'static> = Loose(&Json::Null);

    pub fn is_present(self) -> bool {
        !matches!(self.0, Json::Null)
    }

    pub fn get(self, field: &str) -> Self {
        self.0.members().iter().find(|(name, _)| name == field).map_or(Loose::ABSENT, |(_, value)| Self(value))
    }

    /// The first of these fields that is present, for a field that goes by several names.
    pub fn any(self, names: &[&str]) -> Self {
        names.iter().map(|name| self.get(name)).find(|value| value.is_present()).unwrap_or(Loose::ABSENT)
    }

    pub fn or(self, other: Self) -> Self {
        if self.is_present() { self } else { other }
    }

    /// A string that is not blank, trimmed.
    pub fn text(self) -> Option<&'a str> {
        self.0.as_str().map(str::trim).filter(|text| !text.is_empty())
    }

    /// A number, or a string that holds only one: "4,999", "₹299", "-35%" (which is -35).
    pub fn number(self) -> Option<f64> {
        self.0.as_f64().or_else(|| numbers::parse(self.text()?))
    }

    /// A share or change, as a fraction: 0.35, "35%" and 35 are all 0.35.
    pub fn ratio(self) -> Option<f64> {
        let number = self.number()?;
        let in_percent = self.text().is_some_and(|text| text.ends_with('%')) || number.abs() >= 3.0;
        Some(if in_percent { number / 100.0 } else { number })
    }

    pub fn flag(self) -> Option<bool> {
        match self.0 {
            Json::Bool(flag) => Some(*flag),
            Json::Number(number) => Some(number.as_f64() != Some(0.0)),
            _ => match self.text()?.to_ascii_lowercase().as_str() {
                "true" | "yes" | "y" | "1" => Some(true),
                "false" | "no" | "n" | "0" => Some(false),
                _ => None,
            },
        }
    }

    pub fn instant(self) -> Option<Timestamp> {
        dates::parse_instant(self.text()?)
    }

    /// The day in India.
    pub fn date(self) -> Option<Date> {
        self.instant().map(dates::day_in_india)
    }

    /// The items of a list. A lone value is a list of one.
    pub fn items(self) -> impl Iterator<Item = Loose<'a>> + Clone {
        let items = match self.0 {
            Json::Array(items) => items.as_slice(),
            lone => std::slice::from_ref(lone),
        };
        items.iter().map(Loose).filter(|item| item.is_present())
    }

    pub fn texts(self) -> impl Iterator<Item = &'a str> + Clone {
        self.items().filter_map(Loose::text)
    }

    /// The fields of an object, in the order of their names.
    pub fn fields(self) -> impl Iterator<Item = (&'a str, Loose<'a>)> {
        self.0.members().iter().map(|(name, value)| (name.as_str(), Loose(value)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn mistyped_values_are_read_where_their_meaning_is_clear() {
        let record =
            json!({"price": "₹4,999", "dip": "-35%", "rise": 35, "ctr": 0.021, "on": "No", "views": "many"}).into();
        let record = Loose(&record);
        assert_eq!(record.get("price").number(), Some(4999.0));
        assert_eq!(["dip", "rise", "ctr"].map(|name| record.get(name).ratio()), [-0.35, 0.35, 0.021].map(Some));
        assert_eq!(record.get("on").flag(), Some(false));
        assert_eq!(record.get("views").number(), None);
        assert_eq!(record.get("price").get("deeper").text(), None);
    }

    #[test]
    fn a_lone_value_is_a_list_of_one() {
        let record = json!({"languages": "hi", "offers": null}).into();
        assert_eq!(Loose(&record).get("languages").texts().collect::<Vec<_>>(), ["hi"]);
        assert_eq!(Loose(&record).get("offers").items().count(), 0);
    }
}
