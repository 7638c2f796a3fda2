//! A clause for each field of an unknown payload. The `detail.*` lines hold the words.

use vera_domain::text;

use super::{payload::Item, reading::take};
use crate::{
    facts::{
        Sheet, Value,
        phrases::{is_one_of, is_plural, mentions, shared},
    },
    wording::Wording,
};

const LONGEST_CLAUSE: usize = 110;
const MOST_ASIDES: usize = 2;

type Given<'a> = Vec<(&'a str, Value<'a>)>;
/// Fields that read as one clause: its line, and the words of the first and of the second label.
type Pair = (&'static str, &'static [&'static str], &'static [&'static str]);

const PAIRS: [Pair; 5] = [
    (
        "detail.change",
        &["old", "previous", "promised", "original", "earlier", "was", "before"],
        &["new", "revised", "current", "now", "after"],
    ),
    ("detail.change", &["current"], &["new", "revised", "proposed"]),
    ("detail.suggestion", &["current"], &["suggested"]),
    ("detail.span", &["from", "start", "starts"], &["to", "end", "ends", "until", "till", "back"]),
    ("detail.rivalry", &["their", "competitor"], &["your", "our", "own", "merchant"]),
];
/// Words of a figure that another is measured against. It goes in brackets after that other.
const YARDSTICKS: &[&str] =
    &["last", "usual", "regular", "normal", "typical", "total", "maximum", "capacity", "target", "previous"];
const MOST_TALLIES: usize = 3;

/// The weightiest first.
#[derive(Clone, Default)]
pub struct Details {
    pub clauses: Vec<String>,
    /// Names and references, which read better in brackets than as sentences.
    pub asides: Vec<String>,
}

/// `counted` is what a field called only "count" counts. `asides` are those so far, if there is a place for any.
pub fn of(
    mut items: Vec<Item>,
    counted: Option<&str>,
    asides: Option<Vec<String>>,
    wording: &Wording,
    sheet: &Sheet,
) -> Details {
    let say =
        |line: &str, given: &[(&str, Value)]| wording.say(line, sheet, given, LONGEST_CLAUSE).map(|said| said.text);
    // A sentence such as "it starts on 1 May" would say that the event stands.
    let is_hedged = sheet.is_hedged();
    let pairs = PAIRS.iter().filter(|_| !is_hedged).filter_map(|pair| pair_of(&mut items, pair));
    let mut clauses: Vec<_> = pairs.filter_map(|(line, given)| say(line, &given)).collect();
    let most_asides = if asides.is_some() { MOST_ASIDES } else { 0 };
    let (mut asides, mut tallies, mut first_tally) = (asides.unwrap_or_default(), Vec::new(), None);
    let yardsticks = yardsticks(&mut items);
    items.sort_by_key(|item| weight(item, sheet));
    for item in items {
        let label = label_of(&item, counted);
        let against = yardsticks.iter().find(|(path, _)| *path == item.path);
        let against = against.and_then(|(_, given)| say("yardstick", given)).unwrap_or_default();
        let given = present(grammar(&label, &item, wording));
        let sort = item.sort();
        if let Some(aside) = say(&format!("aside.{sort}"), &given).filter(|_| asides.len() < most_asides) {
            asides.push(aside);
        } else if let Some(tally) = say(&format!("tally.{sort}"), &given).filter(|_| tallies.len() < MOST_TALLIES) {
            first_tally.get_or_insert((clauses.len(), label.rsplit(' ').next().is_some_and(is_participle)));
            tallies.push(Value::text(joined(tally, &against)));
        } else {
            let line = if is_hedged && sort != "flag" { "detail.hedged".into() } else { format!("detail.{sort}") };
            clauses
                .extend(say(&line, &given).filter(|clause| !clause.is_empty()).map(|clause| joined(clause, &against)));
        }
    }
    if let Some((at, is_sentence)) = first_tally {
        let given = present([("value", Value::list(tallies)), ("state", Value::when(is_sentence))]);
        clauses.splice(at..at, say("tallies", &given));
    }
    Details { clauses, asides }
}

fn joined(clause: String, rest: &str) -> String {
    if rest.is_empty() { clause } else { format!("{clause} {rest}") }
}

/// Takes two fields that read as one clause, and gives its line and values.
fn pair_of<'a>(items: &mut Vec<Item<'a>>, (line, before, after): &Pair) -> Option<(&'static str, Given<'a>)> {
    let goes_with = |first: &Item, second: &Item| {
        // "previous attendance" goes with a plain "attendance" too.
        let is_plain =
            first.is_labelled(&["previous", "old"]) && without(&first.label, before) == without(&second.label, &[]);
        let is_alike = second.path != first.path && second.sort() == first.sort() && second.unit == first.unit;
        let is_backwards = *line == "detail.span" && second.value.day() < first.value.day();
        // "From Pune to Goa" is a journey, and no change.
        let is_journey = first.sort() == "text" && first.label == "from";
        (is_plain || second.is_labelled(after))
            && is_alike
            && !is_backwards
            && !is_journey
            && !second.is_labelled(&["hold", "valid"])
    };
    let mut firsts = items.iter().filter(|item| item.is_labelled(before));
    let first = firsts.find(|first| items.iter().any(|second| goes_with(first, second)))?.clone();
    let second = take(items, |second| goes_with(&first, second))?;
    items.retain(|item| item.path != first.path);
    let is_span = matches!(first.sort(), "date" | "time");
    let given = [
        ("label", without(&second.label, &[after, &["value", "eta", "at", "on", "date"][..]].concat())),
        ("plural", Value::when(is_plural(&second.label))),
        ("unit", second.unit.map(Value::term)),
        ("value", Some(second.value.after(first.value.day()))),
        ("first", Some(first.value)),
    ];
    Some((if !is_span && *line == "detail.span" { "detail.change" } else { line }, present(given)))
}

/// Takes each figure that exactly one other is measured against. Gives that other's path, and the values for `yardstick`.
fn yardsticks<'a>(items: &mut Vec<Item<'a>>) -> Vec<(String, Given<'a>)> {
    let is_figure = |item: &&Item| matches!(item.sort(), "money" | "percent" | "measure" | "count");
    let (yardsticks, figures): (Vec<Item>, Vec<Item>) =
        items.iter().filter(is_figure).cloned().partition(|item| item.is_labelled(YARDSTICKS));
    let mut found: Vec<(String, Given)> = Vec::new();
    for yardstick in yardsticks {
        let is_alike = |figure: &&Item| figure.sort() == yardstick.sort() && figure.unit == yardstick.unit;
        let is_measured = |figure: &&Item| match yardstick.label.as_str() {
            "capacity" => is_participle(&figure.label),
            label => label.starts_with("previous") || yardstick.is_labelled(&topics(figure)),
        };
        let [figure] = figures.iter().filter(is_alike).filter(is_measured).collect::<Vec<_>>()[..] else { continue };
        if found.iter().all(|(path, _)| *path != figure.path) {
            items.retain(|item| item.path != yardstick.path);
            let (label, unit) = (without(&yardstick.label, &topics(figure)), yardstick.unit.map(Value::term));
            found.push((
                figure.path.clone(),
                present([("label", label), ("unit", unit), ("value", Some(yardstick.value))]),
            ));
        }
    }
    found
}

fn topics<'i>(item: &'i Item) -> Vec<&'i str> {
    text::words(&item.label).filter(|word| word.len() > 3 && !is_one_of(word, &["week", "month", "year"])).collect()
}

/// A figure with its unit.
pub fn measured(item: &Item, wording: &Wording, sheet: &Sheet) -> Option<Value<'static>> {
    let given = present([("unit", item.unit.map(Value::term)), ("value", Some(item.value.borrowed()))]);
    wording.say("measured", sheet, &given, LONGEST_CLAUSE).map(|said| Value::text(said.text))
}

/// "parcel count" counts parcels, and "posted at" is as good as "posted".
pub fn label_of(item: &Item, counted: Option<&str>) -> String {
    let label = &item.label;
    match label.strip_suffix(" count") {
        Some(noun) if is_plural(noun) || is_participle(noun) => noun.to_owned(),
        Some(noun) if item.value.size() > Some(1.0) && !noun.ends_with(['s', 'y', 'h', 'f', 'l']) => format!("{noun}s"),
        _ if label == "count" => counted.filter(|noun| is_plural(noun)).unwrap_or(label).to_owned(),
        _ if item.value.day().is_some() => label.trim_end_matches(" at").trim_end_matches(" on").to_owned(),
        _ => label.to_owned(),
    }
}

/// What the `detail.*` lines need to know of a field. In "orders delayed", the `noun` is "orders" and the `state` "delayed".
fn grammar<'a>(label: &'a str, item: &'a Item, wording: &Wording) -> [(&'static str, Option<Value<'a>>); 10] {
    let state = text::words(label).last().filter(|last| is_participle(last));
    // The word that a noun phrase is about: "fee" in "late fee per day".
    let head = text::words(label).take_while(|word| !["of", "per"].contains(word)).last();
    [
        ("label", without(label, &[])),
        ("noun", without(label, &["left", "remaining", "on", "hand", "date", state.unwrap_or_default()])),
        ("head", head.map(Value::text)),
        ("known", Value::when(item.sort() != "text" && head.is_some_and(|head| wording.knows(head)))),
        ("opener", text::words(label).next().map(Value::term)),
        ("last", item.label.rsplit(' ').next().map(Value::text)),
        ("state", state.map(Value::term)),
        ("unit", item.unit.map(Value::term)),
        ("plural", Value::when(text::words(label).take_while(|word| !["of", "per"].contains(word)).any(is_plural))),
        ("value", Some(item.value.borrowed())),
    ]
}

fn is_participle(word: &str) -> bool {
    (word.len() > 4 && word.ends_with("ed") && !word.ends_with("eed"))
        || is_one_of(
            word,
            &["paid", "spent", "sent", "done", "sold", "held", "ready", "pending", "overdue", "eligible"],
        )
}

pub fn present<'a, const N: usize>(values: [(&'a str, Option<Value<'a>>); N]) -> Vec<(&'a str, Value<'a>)> {
    values.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

fn without(label: &str, words: &[&str]) -> Option<Value<'static>> {
    let rest: Vec<&str> = label.split(' ').filter(|word| !word.is_empty() && !is_one_of(word, words)).collect();
    (!rest.is_empty()).then(|| Value::term(rest.join(" ")))
}

/// Lower is weightier: what must be done by when, then counts and money, then background.
fn weight(item: &Item, sheet: &Sheet) -> u8 {
    let is_past = |day| sheet.today().is_some_and(|today| day < today) || mentions(&item.label, &["last", "purchas"]);
    let echoes_the_kind = || shared(&item.label, &Vec::from_iter(text::words(sheet.situation.trigger().kind()))) > 0;
    match item.value {
        Value::Date(day) | Value::Moment(day, _) if is_past(day) => 6,
        Value::Date(_) | Value::Moment(..) | Value::Time(_) => 0,
        Value::Number(_) if item.is_labelled(&["left", "remaining", "count", "hand"]) => 1,
        Value::Number(_) | Value::Money(_) if echoes_the_kind() => 1,
        Value::Money(_) if item.is_labelled(&["due", "balance", "outstanding", "net", "amount"]) => 1,
        Value::Number(_) if item.unit.is_none() && item.label.split(' ').any(is_plural) => 2,
        Value::Money(_) | Value::List(_) => 2,
        _ if item.is_labelled(&["instruction", "instructions", "issue", "text"]) => 2,
        Value::Percent(_) | Value::Number(_) => 3,
        Value::Yes if item.is_labelled(&["required", "hold", "already", "discard"]) => 1,
        Value::Yes => 7,
        _ if item.is_labelled(&["reason", "cause", "code", "quote", "offer"]) => 3,
        _ => 5,
    }
}
