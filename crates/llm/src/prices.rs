//! What tokens cost.

use std::{collections::BTreeMap, path::Path};

use serde::Deserialize;
use vera_runtime::files::{self, FileError};

use crate::wire::Tokens;

const UNLISTED: &str = "*";

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    input: f64,
    output: f64,
}

impl Price {
    /// In millionths of a dollar, rounded up so that many small calls still reach the cap.
    pub fn cost(self, tokens: Tokens) -> u64 {
        (self.input * f64::from(tokens.input) + self.output * f64::from(tokens.output)).ceil() as u64
    }
}

pub struct Prices(BTreeMap<String, Price>);

impl Prices {
    pub fn load(overrides: Option<&Path>) -> Result<Self, FileError> {
        let mut prices = read(Path::new("prices.toml"), include_str!("../prices.toml"))?;
        if let Some(path) = overrides {
            prices.extend(read(path, &files::read_text(path)?)?);
        }
        Ok(Self(prices))
    }

    pub fn of(&self, model: &str) -> Price {
        // Routers put the maker in front: "openai/gpt-4o".
        let names = [model, model.rsplit('/').next().unwrap_or(model)];
        let listed = self.0.iter().filter(|(prefix, _)| names.iter().any(|name| is_version_of(name, prefix)));
        listed.max_by_key(|(prefix, _)| prefix.len()).map(|(_, price)| *price).unwrap_or_else(|| {
            tracing::warn!(model, "the model has no price of its own; list it in --llm-prices");
            self.0.get(UNLISTED).copied().unwrap_or_default()
        })
    }
}

/// "gpt-5-2025-08-07" is a version of "gpt-5", and "gpt-5.2" is another model.
fn is_version_of(name: &str, listed: &str) -> bool {
    name.strip_prefix(listed).is_some_and(|rest| rest.is_empty() || rest.starts_with(['-', ':', '@']))
}

fn read(path: &Path, text: &str) -> Result<BTreeMap<String, Price>, FileError> {
    let prices: BTreeMap<String, Price> = files::parse_toml(path, text)?;
    let is_sane = |price: &Price| [price.input, price.output].iter().all(|dollars| (0.0..=1e6).contains(dollars));
    match prices.iter().find(|(_, price)| !is_sane(price)) {
        Some((model, _)) => Err(FileError::new(path, None, format!("the price of {model} must be from 0 to 1000000"))),
        None => Ok(prices),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_takes_the_closest_listed_price() {
        let prices = Prices::load(None).unwrap();
        let cost = |model| prices.of(model).cost(Tokens { input: 1000, output: 100 });
        assert_eq!(["gpt-4o", "gpt-4o-mini-2024-07-18", "openai/gpt-4o-mini"].map(cost), [3500, 210, 210]);
        assert_eq!(["home-grown", "gpt-5.9"].map(cost), [7500, 7500]);
    }

    #[test]
    fn a_bad_price_is_named() {
        let error = |text| read(Path::new("mine.toml"), text).unwrap_err().to_string();
        assert!(error("a = { input = -1, output = 0 }").contains("the price of a"));
        assert_eq!(error("\nb = { input = 1 }"), "mine.toml, line 2: missing field `output`");
    }
}
