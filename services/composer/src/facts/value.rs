//! Typed values, and how each language writes them.

use std::borrow::Cow;

use jiff::civil::{Date, Time, Weekday};
use vera_domain::{dates, numbers, text};
use vera_proto::Language;

use super::{Sheet, phrases};
use crate::wording::{Wording, column};

#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    /// Quoted as it is.
    Text(Cow<'a, str>),
    /// An English word or phrase that the glossary may translate.
    Term(Cow<'a, str>),
    /// An English sentence that the phrasebook may retell.
    Prose(Cow<'a, str>),
    Number(f64),
    Money(f64),
    /// A fraction. Its sign is for conditions: -0.35 is written "35%".
    Percent(f64),
    Date(Date),
    /// A date with its weekday.
    Day(Date),
    Weekday(Weekday),
    Time(Time),
    Moment(Date, Time),
    /// "a, b and c".
    List(Vec<Value<'a>>),
    /// "a, b or c".
    Choice(Vec<Value<'a>>),
    /// Something that is so. It is for conditions, and writes nothing.
    Yes,
}

/// What follows the colon in `{due:weekday}`.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Day,
    Weekday,
    DaysUntil,
    DaysSince,
    Past,
    Choice,
    Lower,
    Retold,
}

#[derive(Clone, Copy)]
pub struct Style<'a> {
    pub language: Language,
    /// Decides whether a date needs its year.
    pub today: Option<Date>,
    pub wording: Option<&'a Wording>,
}

pub const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const HINDI_MONTHS: [&str; 12] =
    ["जनवरी", "फ़रवरी", "मार्च", "अप्रैल", "मई", "जून", "जुलाई", "अगस्त", "सितंबर", "अक्टूबर", "नवंबर", "दिसंबर"];
pub const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const HINDI_WEEKDAYS: [&str; 7] = ["सोमवार", "मंगलवार", "बुधवार", "गुरुवार", "शुक्रवार", "शनिवार", "रविवार"];

impl<'a> Value<'a> {
    pub fn text(text: impl Into<Cow<'a, str>>) -> Self {
        Self::Text(text.into())
    }

    pub fn term(term: impl Into<Cow<'a, str>>) -> Self {
        Self::Term(term.into())
    }

    pub fn when(condition: bool) -> Option<Self> {
        condition.then_some(Self::Yes)
    }

    /// Absent when there are no items.
    pub fn list(items: impl IntoIterator<Item = Self>) -> Option<Self> {
        Some(Vec::from_iter(items)).filter(|items| !items.is_empty()).map(Self::List)
    }

    pub fn borrowed(&self) -> Value<'_> {
        match self {
            Self::Text(text) => Value::text(&**text),
            Self::Term(term) => Value::term(&**term),
            other => other.clone(),
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Term(text) => Some(text),
            _ => None,
        }
    }

    pub fn day(&self) -> Option<Date> {
        match self {
            Self::Date(day) | Self::Moment(day, _) => Some(*day),
            _ => None,
        }
    }

    /// The time alone, if its day has just been named.
    pub fn after(self, named: Option<Date>) -> Self {
        match self {
            Self::Moment(day, time) if named == Some(day) => Self::Time(time),
            other => other,
        }
    }

    /// What `>`, `<` and plurals go by: a number itself, a percentage in percent, or a list's length.
    pub fn size(&self) -> Option<f64> {
        match self {
            Self::Number(number) | Self::Money(number) => Some(*number),
            Self::Percent(ratio) => Some(ratio * 100.0),
            Self::List(items) | Self::Choice(items) => Some(items.len() as f64),
            Self::Time(time) => Some(time.hour().into()),
            _ => None,
        }
    }

    pub fn mentions(&self, stems: &[impl AsRef<str>]) -> bool {
        self.has_word(&|word| stems.iter().any(|stem| phrases::starts_with(word, stem.as_ref())))
    }

    pub fn has_word(&self, is_wanted: &impl Fn(&str) -> bool) -> bool {
        match self {
            Self::Text(words) | Self::Term(words) => text::words(words).any(is_wanted),
            Self::Weekday(day) => is_wanted(weekday(*day, Language::English)),
            Self::List(items) | Self::Choice(items) => items.iter().any(|item| item.has_word(is_wanted)),
            _ => false,
        }
    }

    pub fn render(self, style: Style<'a>) -> Cow<'a, str> {
        let language = style.language;
        match self {
            Self::Text(text) => text,
            Self::Term(term) => style.wording.and_then(|all| all.translate(&term, language)).unwrap_or(term),
            Self::Prose(text) => style.wording.and_then(|all| all.retell(&text, language)).map_or(text, Cow::from),
            Self::Number(number) => numbers::grouped(number).into(),
            Self::Money(amount) => numbers::rupees(amount).into(),
            Self::Percent(ratio) => numbers::percent(ratio).into(),
            Self::Date(day) => date(day, style).into(),
            Self::Day(day) => {
                let name = weekday(day.weekday(), language);
                format!("{} {}", if name.is_ascii() { &name[..3] } else { name }, date(day, style)).into()
            }
            Self::Weekday(day) => weekday(day, language).into(),
            Self::Time(at) => time(at, language).into(),
            Self::Moment(day, at) => format!("{}, {}", date(day, style), time(at, language)).into(),
            Self::List(items) => join(items, [" and ", " aur ", " और "], style).into(),
            Self::Choice(items) => join(items, [" or ", " ya ", " या "], style).into(),
            Self::Yes => "".into(),
        }
    }
}

impl Form {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "day" => Self::Day,
            "weekday" => Self::Weekday,
            "until" => Self::DaysUntil,
            "since" => Self::DaysSince,
            "past" => Self::Past,
            "or" => Self::Choice,
            "lower" => Self::Lower,
            "retold" => Self::Retold,
            _ => return None,
        })
    }

    /// Day counts are absent in a replay, and on the wrong side of today.
    pub fn apply<'a>(self, value: Value<'a>, sheet: &Sheet) -> Option<Value<'a>> {
        let days = |from, to| Some(dates::days_between(from, to)).filter(|days| *days >= 0).map(|days| days as f64);
        match (self, value) {
            (Self::Day, Value::Date(day)) => Some(Value::Day(day)),
            (Self::Weekday, Value::Date(day)) => Some(Value::Weekday(day.weekday())),
            (Self::DaysUntil, Value::Date(day) | Value::Moment(day, _)) => days(sheet.today()?, day).map(Value::Number),
            (Self::DaysSince, Value::Date(day) | Value::Moment(day, _)) => days(day, sheet.today()?).map(Value::Number),
            (Self::Past, Value::Date(day)) => {
                sheet.today().is_none_or(|today| day <= today).then_some(Value::Date(day))
            }
            (Self::Choice, Value::List(items)) => Some(Value::Choice(items)),
            (Self::Lower, Value::Text(text) | Value::Term(text)) => Some(Value::Text(phrases::lower_first(text))),
            (Self::Retold, Value::Text(text) | Value::Term(text)) => Some(Value::Prose(text)),
            _ => None,
        }
    }

    pub fn derivation(self) -> Option<&'static str> {
        match self {
            Self::DaysUntil => Some("days to the"),
            Self::DaysSince => Some("days since the"),
            _ => None,
        }
    }
}

fn weekday(day: Weekday, language: Language) -> &'static str {
    let names = if language == Language::Hindi { &HINDI_WEEKDAYS } else { &WEEKDAYS };
    names[day.to_monday_zero_offset() as usize]
}

/// The year is written only where a reader could take the date for another year's.
fn date(day: Date, style: Style) -> String {
    let month = if style.language == Language::Hindi { &HINDI_MONTHS } else { &MONTHS }[day.month() as usize - 1];
    let is_far = |today: Date| today.year() != day.year() && dates::days_between(today, day).abs() > 200;
    match style.today.is_some_and(is_far) {
        true => format!("{} {month} {}", day.day(), day.year()),
        false => format!("{} {month}", day.day()),
    }
}

fn time(at: Time, language: Language) -> String {
    let hour = (at.hour() + 11) % 12 + 1;
    let clock = if at.minute() == 0 { hour.to_string() } else { format!("{hour}:{:02}", at.minute()) };
    if language != Language::Hindi {
        return clock + if at.hour() < 12 { "am" } else { "pm" };
    }
    let part = match at.hour() {
        4..12 => "सुबह",
        12..16 => "दोपहर",
        16..20 => "शाम",
        _ => "रात",
    };
    format!("{part} {clock} बजे")
}

fn join<'a>(items: Vec<Value<'a>>, last_joiner: [&str; 3], style: Style<'a>) -> String {
    let (count, mut text) = (items.len(), String::new());
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            text.push_str(if index + 1 == count { last_joiner[column(style.language)] } else { ", " });
        }
        text.push_str(&item.render(style));
    }
    text
}
