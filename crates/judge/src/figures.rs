//! Finds the figures in a message that neither its contexts nor plain arithmetic on them can give.
//!
//! It shares nothing with Vera's guardrail, so it can judge any bot, and Vera's guardrail too. It checks that a figure
//! exists, not that it is attached to the right subject.

use jiff::civil::Date;
use vera_domain::{Json, Situation, dates, text};

/// Counts up to this are how people talk ("3 posts", "2 minutes"), so they are not taken as claims.
const SMALL_TALK: f64 = 12.0;
/// India's emergency, ambulance, cyber fraud and mental health helplines.
const HELPLINES: [f64; 4] = [112.0, 108.0, 1930.0, 14416.0];
#[rustfmt::skip]
const MONEY_KEYS: &[&str] = &[
    "price", "amount", "fee", "value", "inr", "cost", "balance", "revenue", "reward", "rent", "premium", "bill",
    "salary", "charge", "deposit", "fine", "penalty", "budget", "mrp", "payout", "refund", "spend",
];
/// Words of a field's name that do not say what it measures.
const QUALIFIERS: &[&str] = &["avg", "total", "pct", "30d", "7d", "count", "now", "delta", "vs"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Unit {
    Money,
    Percent,
    Plain,
    ClockTime,
}

#[derive(Debug)]
struct Figure {
    value: f64,
    unit: Unit,
    /// Half a step of its last written digit: how far rounding may have moved it.
    slack: f64,
    written: String,
}

/// Every figure that a message may state.
#[derive(Default)]
pub struct Evidence {
    money: Vec<f64>,
    percents: Vec<f64>,
    plain: Vec<f64>,
}

/// What is needed only to work out derived figures.
#[derive(Default)]
struct Operands<'a> {
    /// Each count, with the name of its field.
    counts: Vec<(&'a str, f64)>,
    days: Vec<Date>,
}

impl Evidence {
    pub fn of(situation: &Situation) -> Self {
        let today = dates::day_in_india(situation.now);
        let calendar = [today.day().into(), today.tomorrow().unwrap_or(today).day().into(), today.year().into()];
        let mut evidence = Self { plain: [&calendar[..], &HELPLINES].concat(), ..Self::default() };
        let mut operands = Operands { days: vec![today], ..Operands::default() };
        for context in [&situation.merchant, &situation.customer, &situation.trigger] {
            evidence.read("", context, &mut operands);
        }
        for part in ["peer_stats", "offer_catalog"] {
            evidence.read(part, situation.category().get(part).0, &mut operands);
        }
        evidence.derive(&operands);
        // The rest of a category may be quoted, but sums over all of it would excuse almost any figure.
        evidence.read("", &situation.category, &mut Operands::default());
        evidence
    }

    /// Takes in what the recipient said, which the bot may repeat.
    pub fn hear(&mut self, message: &str) {
        for Figure { value, .. } in figures_in(message) {
            [&mut self.money, &mut self.percents, &mut self.plain].into_iter().for_each(|known| known.push(value));
        }
    }

    /// The unsupported figures, as they were written.
    pub fn invented(&self, message: &str) -> Vec<String> {
        let supported = |figure: &Figure| {
            let known = match figure.unit {
                Unit::Money => &self.money,
                Unit::Percent => &self.percents,
                Unit::Plain if figure.value > SMALL_TALK => &self.plain,
                Unit::Plain | Unit::ClockTime => return true,
            };
            known.iter().any(|value| (value - figure.value).abs() <= figure.slack + 1e-9)
        };
        figures_in(message).into_iter().filter(|figure| !supported(figure)).map(|figure| figure.written).collect()
    }

    fn read<'a>(&mut self, key: &'a str, value: &'a Json, operands: &mut Operands<'a>) {
        if key == "id" || key.ends_with("_id") || key == "suppression_key" {
            return;
        }
        match value {
            Json::Object(fields) => {
                let numbers: Vec<f64> =
                    fields.iter().filter_map(|(_, value)| value.as_f64()).filter(|n| *n >= 1.0).collect();
                for (part, whole) in pairs(&numbers) {
                    self.percents.push(100.0 * part / whole);
                    self.plain.extend([whole - part, whole / part]);
                }
                for (key, value) in fields {
                    self.plain.extend(figures_in(key).iter().map(|figure| figure.value));
                    self.read(key, value, operands);
                }
            }
            Json::Array(items) => items.iter().for_each(|item| self.read(key, item, operands)),
            Json::Number(number) => self.read_number(key, number.as_f64().unwrap_or_default().abs(), operands),
            Json::String(words) => {
                let day = dates::parse_instant(words).map(dates::day_in_india);
                operands.days.extend(day);
                self.plain.extend(day.map(|day| f64::from(day.day())));
                for figure in figures_in(words) {
                    self.plain.push(figure.value);
                    match figure.unit {
                        Unit::Money => self.money.push(figure.value),
                        Unit::Percent => self.percents.push(figure.value),
                        _ if figure.written.len() + 1 >= words.len() => self.read_number(key, figure.value, operands),
                        // A change with no sign of its unit, as in "demand_+40".
                        _ if ["+", "_-"].iter().any(|sign| words.contains(&format!("{sign}{}", figure.written))) => {
                            self.percents.push(figure.value);
                        }
                        _ => {}
                    }
                }
            }
            Json::Null | Json::Bool(_) => {}
        }
    }

    fn read_number<'a>(&mut self, key: &'a str, number: f64, operands: &mut Operands<'a>) {
        operands.counts.push((key, number));
        self.plain.push(number);
        if MONEY_KEYS.iter().any(|word| key.contains(word)) {
            self.money.push(number);
        }
        if key.contains("pct") || key.contains("percent") {
            self.percents.push(number);
        }
        if number < 3.0 {
            self.percents.extend([100.0 * number, 100.0 - 100.0 * number]);
            self.plain.extend([100.0 * number, 1000.0 * number]);
        }
        if key.contains("day") {
            self.plain.extend([(number / 7.0).floor(), number / 7.0, number / 30.0]);
        }
    }

    fn derive(&mut self, operands: &Operands) {
        for (low, high) in pairs(&self.money.clone()) {
            self.money.push(high - low);
        }
        let per_period: Vec<_> = self.money.iter().flat_map(|amount| [amount / 12.0, amount / 30.0]).collect();
        self.money.extend(per_period.into_iter().filter(|amount| *amount >= SMALL_TALK));
        for (one, low) in &operands.counts {
            for (_, high) in operands.counts.iter().filter(|(other, high)| high > low && same_measure(one, other)) {
                self.plain.push(high - low);
                let (gap, sum) = (high - low, high + low);
                self.percents.extend([gap / high, gap / low, low / sum, high / sum].map(|ratio| 100.0 * ratio));
            }
        }
        let today = operands.days.first().copied().unwrap_or_default();
        for day in &operands.days {
            let days = dates::days_between(today, *day).abs() as f64;
            self.plain.extend([days, (days / 7.0).floor(), days / 7.0, (days / 30.4).floor(), days / 30.4]);
        }
        // A span of days reaches a date, whose day of the month may then be stated.
        for (_, span) in operands.counts.iter().filter(|(key, _)| key.starts_with("days")) {
            let span = jiff::SignedDuration::from_hours(24 * span.min(3650.0) as i64);
            self.plain.extend([today.saturating_add(span), today.saturating_sub(span)].map(|day| f64::from(day.day())));
        }
    }
}

/// Each two different numbers, the smaller first.
fn pairs(numbers: &[f64]) -> impl Iterator<Item = (f64, f64)> {
    numbers.iter().flat_map(|low| numbers.iter().filter(move |high| *high > low).map(move |high| (*low, *high)))
}

/// "calls" and "avg_calls_30d" measure the same thing.
fn same_measure(one: &str, other: &str) -> bool {
    let changes = one.contains("pct") != other.contains("pct");
    !changes && text::words(one).any(|word| !QUALIFIERS.contains(&word) && text::words(other).any(|own| own == word))
}

fn figures_in(message: &str) -> Vec<Figure> {
    let folded = text::fold(message);
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(start) = folded[from..].find(|letter: char| letter.is_ascii_digit()).map(|at| from + at) {
        let run = folded[start..].split(|letter: char| !letter.is_ascii_digit() && !",.".contains(letter)).next();
        let digits = run.unwrap_or_default().trim_end_matches([',', '.']);
        from = start + digits.len();
        let Ok(value) = digits.replace(',', "").parse::<f64>() else { continue };
        let (before, after) = (folded[..start].trim_end(), folded[from..].trim_start());
        let next_word = after.split(|letter| !text::is_word_part(letter)).next().unwrap_or_default();
        let scale = match next_word {
            "k" | "hazaar" | "हज़ार" => 1e3,
            "lakh" | "lakhs" | "लाख" => 1e5,
            "crore" | "cr" | "करोड़" => 1e7,
            _ => 1.0,
        };
        let last_word = before.trim_end_matches('.').rsplit(|letter| !text::is_word_part(letter)).next();
        let minutes =
            folded[..start].strip_suffix(':').is_some_and(|hour| hour.ends_with(|c: char| c.is_ascii_digit()));
        let hours = after.strip_prefix(':').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        let (unit, written) = if before.ends_with('₹') || matches!(last_word, Some("rs" | "inr")) {
            (Unit::Money, format!("₹{digits}"))
        } else if after.starts_with('%') || matches!(next_word, "percent" | "प्रतिशत") {
            (Unit::Percent, format!("{digits}%"))
        } else {
            (if hours || minutes { Unit::ClockTime } else { Unit::Plain }, digits.to_owned())
        };
        let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len());
        found.push(Figure { value: value * scale, unit, slack: 0.5 * scale / 10f64.powi(decimals as i32), written });
    }
    found
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use serde_json::json;

    use super::*;

    fn evidence() -> Evidence {
        Evidence::of(&Situation {
            now: "2026-04-26T10:30:00Z".parse().unwrap(),
            category: Arc::new(
                json!({
                    "peer_stats": {"avg_calls_30d": 44, "avg_ctr": 0.03},
                    "digest": [{"title": "Cold storage cuts waste by 37%", "trial_n": 2100}],
                })
                .into(),
            ),
            merchant: Arc::new(
                json!({
                    "merchant_id": "m_777",
                    "performance": {"views": 2410, "calls": 18, "ctr": 0.021, "delta_7d": {"calls_pct": -0.35}},
                    "offers": [{"title": "Rose bunch @ ₹1,399"}],
                    "customer_aggregate": {"total": 540, "lapsed_180d_plus": 81, "web_orders": 330, "shop_orders": 170},
                })
                .into(),
            ),
            trigger: Arc::new(
                json!({"payload": {"their_offer": "Rs. 1249", "distance_km": 0.9, "on": "2026-06-14"}}).into(),
            ),
            ..Situation::default()
        })
    }

    #[test]
    fn quoted_and_derived_figures_are_supported() {
        for message in [
            "Calls fell 35% to 18; CTR is 2.1% against 3%. A study of 2,100 shops found 37% less waste.",
            "They opened 900 m away at ₹1,249, ₹150 under yours.",
            "See you tomorrow, 27 Apr 2026. In an emergency call 112.",
            "66% of your orders come from the web.",
            "26 calls behind your peers, or 59% fewer. About 2.4k views.",
            "81 of 540 (15%) have not come in 180 days. It is on 14 June at 7:30pm, in 49 days.",
            "कॉल ३५ प्रतिशत कम हैं। 3 posts भेज दूँ?",
        ] {
            assert_eq!(evidence().invented(message), [""; 0], "{message}");
        }
    }

    #[test]
    fn other_figures_are_invented_even_when_the_digits_exist_under_another_unit() {
        let invented = evidence().invented("Get 47% more calls, like 777 others, for Rs 540 or ₹2 lakh. CTR 2.4%.");
        assert_eq!(invented, ["47%", "777", "₹540", "₹2", "2.4%"]);
    }

    #[test]
    fn the_recipients_own_figures_may_be_repeated() {
        let mut evidence = evidence();
        evidence.hear("make it 875");
        assert!(evidence.invented("Changed to ₹875.").is_empty());
    }
}
