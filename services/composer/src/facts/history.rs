//! What the owner and Vera last said to each other.

use super::{
    Definition, Sheet, Value, fact, phrases,
    standing::{LONGEST_QUOTE, short},
};

const HISTORY: &str = "merchant.conversation_history";

pub const FACTS: &[Definition] = &[
    fact("owner_said", "the owner's last message", HISTORY, |s| s.last_said("merchant").and_then(short)),
    fact("owner_focus", "what the owner asked to focus on", HISTORY, |s| {
        let said = s.last_said("merchant")?;
        let (_, focus) =
            ["focus on ", "interested in ", "promote "].into_iter().find_map(|cue| said.split_once(cue))?;
        let focus = phrases::sentences(focus).next().filter(|focus| focus.len() <= LONGEST_QUOTE)?;
        Value::list(focus.split(" and ").map(Value::text))
    }),
    fact("earlier_outline", "the outline that we last suggested", HISTORY, |s| {
        let sentence = s.earlier_figures()?;
        ["Suggest ", "suggest ", "recommend "].into_iter().find_map(|cue| short(sentence.split_once(cue)?.1))
    }),
    fact("offer_sales", "what we last said that the live offer sells", HISTORY, |s| s.offer_sales().map(Value::text)),
];

impl<'a> Sheet<'a> {
    fn last_said(&self, speaker: &str) -> Option<&'a str> {
        let lines = self.private("conversation_history").items();
        lines.filter(|line| line.get("from").text() == Some(speaker)).last()?.get("body").text()
    }

    /// "18 orders/day", from a sentence that names the live offer.
    fn offer_sales(&self) -> Option<String> {
        let said = self.last_said("vera")?;
        let offer: Vec<&str> = phrases::topics(self.offer()?.name()).collect();
        let sentence = phrases::sentences(said).find(|sentence| phrases::shared(sentence, &offer) > 0)?;
        let is_rate = |unit: &str| unit.contains('/') && phrases::mentions(unit, &["order", "booking", "sale"]);
        let mut pairs = sentence.split(' ').zip(sentence.split(' ').skip(1));
        let (count, unit) = pairs.find(|(count, unit)| count.parse::<u32>().is_ok() && is_rate(unit))?;
        Some(format!("{count} {}", unit.trim_end_matches([',', ';', ')'])))
    }

    pub(super) fn daily_sales(&self) -> Option<f64> {
        self.offer_sales()?.strip_suffix("/day")?.split(' ').next()?.parse().ok()
    }

    /// The sentence with figures in our last message, if that message was on the trigger's topic.
    fn earlier_figures(&self) -> Option<&'a str> {
        let said = self.last_said("vera").filter(|said| phrases::shared(said, self.topics()) > 0)?;
        phrases::sentences(said).find(|sentence| phrases::has_digit(sentence))
    }
}
