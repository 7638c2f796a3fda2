//! Who is reading and who is writing: names, titles and languages.

use std::borrow::Cow;

use vera_domain::{Situation, text};
use vera_proto::Language;

use super::{Definition, Sheet, Value, fact, fields, phrases};

const LONGEST_NAME: usize = 60;
/// Titles that stand in for "ji".
const EARNED_TITLES: &[&str] = &["dr", "doctor", "prof", "col", "capt", "maj", "adv", "ca", "chef", "coach", "डॉ"];
/// Titles that "ji" replaces.
const COURTESY_TITLES: &[&str] = &["mr", "mrs", "ms", "miss", "shri", "sri", "smt", "श्री", "श्रीमती"];
const HINDI: &[&str] = &["hi", "hindi", "हिंदी", "हिन्दी"];
/// A language's code, name and greeting.
const GREETINGS: &[(&str, &str, &str)] = &[
    ("ta", "tamil", "vanakkam"),
    ("te", "telugu", "namaskaram"),
    ("kn", "kannada", "namaskara"),
    ("ml", "malayalam", "namaskaram"),
    ("mr", "marathi", "namaskar"),
    ("bn", "bengali", "nomoshkar"),
    ("gu", "gujarati", "kem chho"),
    ("pa", "punjabi", "sat sri akal"),
    ("or", "odia", "namaskar"),
];

pub const FACTS: &[Definition] = &[
    fact("name", "the reader's name", "identity of the merchant or customer", |s| s.salutation().map(Value::Text)),
    fact("owner", "the owner's name", "merchant.identity.owner_first_name", |s| s.owner().map(Value::Text)),
    fact("signature", "the owner's name, unless the business bears it", "merchant.identity.owner_first_name", |s| {
        let business = s.situation.merchant().name().unwrap_or_default();
        let name = without_courtesy(&s.signature()?).to_owned();
        (!phrases::holds_phrase(business, &name)).then(|| Value::text(name))
    }),
    fact("business", "the business", "merchant.identity.name", |s| {
        s.situation.merchant().name().filter(|name| is_short(name)).map(Value::text)
    }),
    fact("shop", "the business, unless it bears the owner's name", "merchant.identity.name", |s| {
        let owner = s.identity.get("owner_first_name").text().and_then(|name| text::words(name).last());
        s.get("business").filter(|business| !business.mentions(owner.as_slice()))
    }),
    fact("locality", "locality", "merchant.identity.locality", |s| s.place("locality")),
    fact("city", "city", "merchant.identity.city", |s| s.place("city")),
    fact("established", "the year that the business opened", "merchant.identity.established_year", |s| {
        let year = s.identity.get("established_year").number().filter(|year| (1800.0..2100.0).contains(year))?;
        Some(Value::text(format!("{year:.0}")))
    }),
    fact("trade", "trade", "merchant.category_slug", |s| s.trade().map(Value::text)),
    fact("trade_plural", "what businesses of this trade are called", "merchant.category_slug", |s| {
        s.trade()
            .filter(|trade| is_short(trade) && phrases::is_plural(trade))
            .map(|trade| Value::Text(phrases::humanise(trade)))
    }),
    fact("greeting", "greeting in the reader's language", "the reader's listed languages", |s| s.greeting()),
    fact("customer", "the customer's name", "customer.identity.name", |s| {
        s.customer_names().0.map(|name| Value::Text(s.respectful(name, s.is_senior())))
    }),
    fact("dependant", "whom it is for, if not the reader", "customer.identity.name, or a pet's", |s| s.dependant()),
    fact("for_customer", "the reader is a customer", "the recipient", |s| Value::when(s.for_customer)),
];

/// The table under "Languages" in `docs/playbooks.md`.
pub fn opener_language(situation: &Situation, for_customer: bool) -> Language {
    let listed = listed_languages(situation, for_customer);
    let lists = |names: &[&str]| listed.clone().any(|language| phrases::is_one_of(language, names));
    let southern = !for_customer && lists(&["ta", "te", "kn", "ml", "tamil", "telugu", "kannada", "malayalam"]);
    match (lists(HINDI), lists(&["en", "english", "mix"])) {
        _ if lists(&["hinglish"]) => Language::Hinglish,
        (true, false) => Language::Hindi,
        (true, true) if !southern => Language::Hinglish,
        _ => Language::English,
    }
}

fn listed_languages(situation: &Situation, for_customer: bool) -> impl Iterator<Item = &str> + Clone {
    let reader = if for_customer { situation.customer().0 } else { situation.merchant().0 };
    let names = ["language_pref", "languages", "language"];
    let listed = reader.get("identity").any(&names).or(reader.get("preferences").any(&names)).or(reader.any(&names));
    listed.texts().flat_map(text::words)
}

pub(super) fn is_short(name: &str) -> bool {
    name.chars().count() <= LONGEST_NAME
}

fn has_title(name: &str, titles: &[&str]) -> bool {
    text::words(name).next().is_some_and(|first| phrases::is_one_of(first, titles))
}

fn without_courtesy(name: &str) -> &str {
    name.split_once([' ', '.']).filter(|_| has_title(name, COURTESY_TITLES)).map_or(name, |(_, rest)| rest.trim())
}

/// "Col. (Retd.) Rao" is "Col. Rao", and "(walk-in)" is no name.
fn without_notes(name: &str) -> Option<Cow<'_, str>> {
    let name: Cow<str> = match name.split_once('(') {
        Some((head, rest)) => {
            format!("{head}{}", rest.split_once(')').map_or("", |(_, tail)| tail.trim())).trim().to_owned().into()
        }
        None => name.into(),
    };
    let is_stand_in = phrases::mentions(&name, &["unknown", "anonymous", "walk", "guest", "customer"]);
    (name.chars().any(char::is_alphabetic) && is_short(&name) && !is_stand_in).then_some(name)
}

impl<'a> Sheet<'a> {
    pub fn trade(&self) -> Option<&'a str> {
        self.trade
    }

    fn place(&self, field: &str) -> Option<Value<'a>> {
        self.identity.get(field).text().filter(|place| is_short(place)).map(Value::text)
    }

    fn salutation(&self) -> Option<Cow<'a, str>> {
        if !self.for_customer {
            return self.owner();
        }
        match self.customer_names() {
            (_, Some(guardian)) => Some(self.respectful(guardian.into(), true)),
            _ if self.is_via_relative() => None,
            (name, None) => Some(self.respectful(name?, self.is_senior())),
        }
    }

    fn owner(&self) -> Option<Cow<'a, str>> {
        self.signature().map(|name| self.respectful(name, true))
    }

    fn signature(&self) -> Option<Cow<'a, str>> {
        let name = without_notes(self.identity.any(&["owner_first_name", "owner_name", "owner"]).text()?)?;
        let salutations = self.situation.category().get("voice").get("salutation_examples");
        let is_doctor = salutations.texts().next().is_some_and(|example| has_title(example, &["dr"]))
            || self.trade().is_some_and(|trade| phrases::mentions(trade, &["dentist", "doctor", "physician"]));
        if is_doctor && !has_title(&name, EARNED_TITLES) && !has_title(&name, COURTESY_TITLES) {
            return Some(format!("Dr. {name}").into());
        }
        Some(name)
    }

    /// Adds "ji" where the language calls for it, and never on top of a title.
    fn respectful(&self, name: Cow<'a, str>, is_elder: bool) -> Cow<'a, str> {
        let ji = match self.language {
            Language::Hindi => "जी",
            Language::Hinglish if is_elder => "ji",
            _ => return name,
        };
        if has_title(&name, EARNED_TITLES)
            || text::words(&name).any(|word| ["ji", "जी"].iter().any(|ji| word.ends_with(ji)))
        {
            return name;
        }
        format!("{} {ji}", without_courtesy(&name)).into()
    }

    /// The customer's own name, and their guardian's: "Ira (parent: Mala)".
    fn customer_names(&self) -> (Option<Cow<'a, str>>, Option<&'a str>) {
        let customer = self.situation.customer();
        let noted = customer.name().and_then(|name| {
            let (role, guardian) = name.split_once('(')?.1.split_once(':')?;
            let roles = ["parent", "mother", "father", "guardian", "owner", "son", "daughter", "via", "contact"];
            phrases::mentions(role, &roles).then(|| guardian.trim_end_matches(')').trim())
        });
        let guardian = noted.or(customer.get("identity").any(&["parent_name", "guardian_name", "parent"]).text());
        (customer.name().and_then(without_notes), guardian.filter(|name| !name.is_empty() && is_short(name)))
    }

    fn is_via_relative(&self) -> bool {
        self.situation
            .customer()
            .get("preferences")
            .get("channel")
            .text()
            .is_some_and(|channel| channel.contains("via"))
    }

    pub(super) fn is_senior(&self) -> bool {
        self.situation.customer().get("identity").get("senior_citizen").flag() == Some(true)
    }

    fn dependant(&self) -> Option<Value<'a>> {
        let customer = self.situation.customer();
        let names = ["pet_name", "pet", "child_name", "student_name"];
        let holders =
            [self.payload(), customer.get("preferences"), customer.get("identity"), customer.get("relationship")];
        if let Some(name) = holders.into_iter().find_map(|holder| fields::name_of(holder.any(&names))) {
            return is_short(name).then(|| Value::text(name));
        }
        match self.customer_names() {
            (child, Some(_)) => child.map(Value::Text),
            (name, None) if self.is_via_relative() => Some(Value::Text(self.respectful(name?, true))),
            _ => None,
        }
    }

    fn greeting(&self) -> Option<Value<'a>> {
        let greeting =
            |listed: &str| GREETINGS.iter().find(|(code, name, _)| phrases::is_one_of(listed, &[code, name]));
        let (_, _, greeting) = listed_languages(self.situation, self.for_customer).find_map(greeting)?;
        let lists_hindi =
            listed_languages(self.situation, self.for_customer).any(|listed| phrases::is_one_of(listed, HINDI));
        (self.language == Language::English && !lists_hindi).then(|| Value::text(*greeting))
    }
}
