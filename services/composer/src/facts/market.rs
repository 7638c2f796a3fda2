//! What is happening around the business: events, the season and search trends.

use std::borrow::Cow;

use jiff::civil::Date;
use vera_domain::{Loose, numbers, text};

use super::{Definition, Sheet, Value, fact, fields, phrases};

const BEATS: &str = "category.seasonal_beats";
const TRENDS: &str = "trigger.payload or category.trend_signals";
const SHIFTS: &str = "trigger.payload.trends";
const EVENT_FIELDS: &[&str] = &[
    "date",
    "match_time_iso",
    "event_date",
    "festival_date",
    "date_iso",
    "match_time",
    "start_time",
    "starts_at",
    "on",
];
/// A search that names one of these is of no use to a business elsewhere.
#[rustfmt::skip]
const CITIES: &[&str] = &[
    "delhi", "mumbai", "bangalore", "bengaluru", "chennai", "hyderabad", "kolkata", "pune", "jaipur", "lucknow",
    "ahmedabad", "chandigarh", "noida", "gurgaon",
];

pub const FACTS: &[Definition] = &[
    fact("event_date", "date of the event", "trigger.payload", |s| s.event_date().map(Value::Date)),
    fact("event_time", "time of the event", "trigger.payload", |s| {
        fields::time_of(s.payload().any(EVENT_FIELDS))
            .or_else(|| fields::time_of(s.payload().get("time")))
            .map(Value::Time)
    }),
    fact("season", "this season in the trade", BEATS, |s| note(s.owners_beat()?).map(Value::text)),
    fact("season_months", "this season's months", BEATS, |s| months(s.owners_beat()?)),
    fact("festive_season", "the festive season in the trade", BEATS, |s| {
        note(s.festive_beat()?)
            .map(|note| Value::text(note.split(" — ").next().unwrap_or(note).replace(" + ", " and ")))
    }),
    fact("festive_effect", "what the festive season does to the trade", BEATS, |s| {
        Some(Value::Text(spoken_multiple(note(s.festive_beat()?)?.split_once(" — ")?.1)))
    }),
    fact("festive_far", "the festive season is over a month away", BEATS, |s| {
        let (beat, today) = (s.festive_beat()?, s.today?);
        Value::when(!covers(beat, today) && !covers(beat, today.last_of_month().tomorrow().ok()?))
    }),
    fact("season_name", "what the trade calls this season", BEATS, |s| {
        let name = note(s.owners_beat()?)?.split(" — ").next()?.split(" + ").next()?;
        phrases::mentions(name, &["season", "window", "peak", "surge", "rush"])
            .then(|| Value::text(name.trim_start_matches("primary ").trim_start_matches("secondary ")))
    }),
    fact("festive_months", "the festive season's months", BEATS, |s| months(s.festive_beat()?)),
    fact("trend", "rising search", TRENDS, |s| fields::name_of(query(s.trend())).map(Value::text)),
    fact("trend_thing", "what is searched for", TRENDS, |s| {
        let endings = [" near me", " price", " cost"];
        let search = fields::name_of(query(s.trend()))?;
        Some(Value::text(endings.iter().find_map(|ending| search.strip_suffix(ending)).unwrap_or(search)))
    }),
    fact("trend_rise", "the search's rise in a year", TRENDS, |s| s.trend_rise()),
    fact("trend_offer", "live offer that answers the search", "merchant.offers", |s| {
        s.live_offers().find(|offer| s.answers_search(offer.title)).map(|offer| Value::text(offer.title))
    }),
    fact("trend_quote", "a review that mentions what is searched for", "merchant.review_themes", |s| {
        s.get("praise_quote").filter(|quote| s.answers_search(quote.as_text().unwrap_or_default()))
    }),
    fact("rising", "demand that is rising", SHIFTS, |s| s.shifts('+', true)),
    fact("rising_items", "items in rising demand", SHIFTS, |s| s.shifts('+', false)),
    fact("falling", "demand that is falling", SHIFTS, |s| s.shifts('-', true)),
    fact("falling_items", "items in falling demand", SHIFTS, |s| s.shifts('-', false)),
    fact("distance", "distance away", "trigger.payload", |s| {
        let measure =
            |names: &[&str], unit: &str| Some(format!("{} {unit}", s.render(fields::number(s.rival().any(names))?)));
        let measured = measure(&["distance_km"], "km")
            .or_else(|| measure(&["distance_m", "distance_metres", "distance_meters"], "m"));
        measured
            .map(Value::text)
            .or_else(|| s.rival().get("distance").text().filter(|text| text.ends_with('m')).map(Value::text))
    }),
    fact("milestone_left", "how many more to the milestone", "the milestone less the current value", |s| {
        let read = |names: &[&str]| fields::amount_of(s.payload().any(names));
        let left = read(&["milestone_value", "milestone", "target"])?
            - read(&["value_now", "current_value", "current", "value"])?;
        (left > 0.0).then_some(Value::Number(left))
    }),
];

fn note(beat: Loose<'_>) -> Option<&str> {
    fields::name_of(beat.get("note"))?.split(';').next()
}

/// "bookings 2x baseline" is "bookings run at 2x normal".
fn spoken_multiple(effect: &str) -> Cow<'_, str> {
    match effect.strip_suffix("x baseline").and_then(|head| head.rsplit_once(' ')) {
        Some((what, times)) => format!("{what} run at {times}x normal").into(),
        None => effect.into(),
    }
}

fn months(beat: Loose<'_>) -> Option<Value<'_>> {
    fields::name_of(beat.get("month_range")).map(Value::text)
}

fn query(trend: Loose<'_>) -> Loose<'_> {
    trend.any(&["query", "search_term", "keyword", "search_query", "trend"])
}

fn rise(trend: Loose) -> Option<f64> {
    fields::ratio_of(trend.any(&["delta_yoy", "yoy", "growth_yoy"])).filter(|rise| *rise > 0.0)
}

fn covers(beat: Loose, day: Date) -> bool {
    let mut months = text::words(beat.get("month_range").text().unwrap_or_default()).filter_map(fields::month_of);
    let Some(from) = months.next() else { return false };
    (day.month() - from).rem_euclid(12) <= (months.last().unwrap_or(from) - from).rem_euclid(12)
}

impl<'a> Sheet<'a> {
    pub(super) fn event_date(&self) -> Option<Date> {
        let is_today = self.kind.ends_with("today");
        fields::date_of(self.payload().any(EVENT_FIELDS)).or(self.today.filter(|_| is_today))
    }

    /// The trade's notes are advice for owners, so a customer's sheet has none.
    pub(super) fn trade_notes(&self, field: &str) -> impl Iterator<Item = Loose<'a>> + Clone + use<'a> {
        if self.for_customer { Loose::ABSENT } else { self.situation.category().get(field) }.items()
    }

    fn beat(&self) -> Option<Loose<'a>> {
        *self.derived.beat.get_or_init(|| {
            let today = self.today?;
            self.situation.category().get("seasonal_beats").items().find(|beat| covers(*beat, today))
        })
    }

    fn owners_beat(&self) -> Option<Loose<'a>> {
        self.beat().filter(|_| !self.for_customer)
    }

    pub(super) fn season_note(&self) -> Option<&'a str> {
        note(self.beat()?)
    }

    /// The beat about this festival or festivals at large, provided that the festival falls within it.
    fn festive_beat(&self) -> Option<Loose<'a>> {
        let day = self.event_date();
        self.trade_notes("seasonal_beats").filter(|beat| day.is_none_or(|day| covers(*beat, day))).find(|beat| {
            let note = beat.get("note").text().unwrap_or_default();
            phrases::mentions(note, &["festiv", "wedding", "diwali"]) || phrases::shared(note, self.topics()) > 0
        })
    }

    /// What the trade says of the festive season, when that is the trigger's occasion.
    pub(super) fn festive_note(&self) -> Option<&'a str> {
        self.kind.contains("festiv").then(|| note(self.festive_beat()?))?
    }

    pub(super) fn searched(&self) -> Vec<&'a str> {
        query(self.trend()).text().into_iter().flat_map(phrases::topics).collect()
    }

    /// Whether the text has most of the words of the rising search.
    pub(super) fn answers_search(&self, text: &str) -> bool {
        let searched = self.searched();
        phrases::shared(text, &searched) * 2 > searched.len()
    }

    /// Choosing the rising search is slow, and most subjects are no search at all.
    pub(crate) fn is_the_search(&self, subject: &str) -> bool {
        let mut searches = self.trade_notes("trend_signals").chain([self.payload]).map(query);
        searches.any(|search| fields::name_of(search) == Some(subject))
            && self.text("trend").as_deref() == Some(subject)
    }

    pub(super) fn trend_rise(&self) -> Option<Value<'a>> {
        rise(self.trend()).map(Value::Percent)
    }

    /// The search that the trigger reports, or else the rising one nearest to what this business does.
    fn trend(&self) -> Loose<'a> {
        *self.derived.trend.get_or_init(|| {
            if query(self.payload()).is_present() && !self.for_customer {
                let listed = self.trade_notes("trend_signals").find(|trend| query(*trend).0 == query(self.payload()).0);
                return listed.filter(|_| rise(self.payload()).is_none()).unwrap_or(self.payload());
            }
            let reviews = self.private("review_themes").items().filter_map(|review| review.get("common_quote").text());
            let own =
                self.live_offers().map(|offer| offer.title).chain(reviews).chain(self.situation.merchant().name());
            let own: Vec<&str> = own.flat_map(phrases::topics).filter(|word| !self.is_trade_word(word)).collect();
            let city = self.identity.get("city").text().unwrap_or_default();
            let is_elsewhere = |word: &str| phrases::is_one_of(word, CITIES) && !phrases::holds_phrase(city, word);
            let searches =
                self.trade_notes("trend_signals").filter_map(|trend| Some((trend, query(trend).text()?, rise(trend)?)));
            let local = searches.filter(|(_, search, _)| !text::words(search).any(is_elsewhere));
            let best = phrases::best(local, |(_, search, rise)| {
                (phrases::shared(search, self.topics()), *rise >= 0.15 && phrases::shared(search, &own) > 0, *rise)
            });
            best.map_or(Loose::ABSENT, |(trend, ..)| trend)
        })
    }

    /// What the payload says of a competitor, at its top or in an object of its own.
    pub(super) fn rival(&self) -> Loose<'a> {
        Some(self.payload.get("competitor")).filter(|rival| rival.0.is_object()).unwrap_or(self.payload)
    }

    /// "ORS +40%", or "ORS" alone.
    fn shifts(&self, sign: char, with_size: bool) -> Option<Value<'a>> {
        let shifts = self.payload.get("trends").items().filter_map(shift);
        let items = shifts.filter(|(_, change)| (*change > 0.0) == (sign == '+')).map(|(item, change)| {
            let item = phrases::humanise(item);
            if with_size {
                Value::text(format!("{item} {sign}{}", numbers::percent(change)))
            } else {
                Value::Text(item)
            }
        });
        Value::list(items.take(3))
    }
}

/// An item and the change in demand for it, from an object or from a key such as "ORS_demand_+40".
fn shift(trend: Loose<'_>) -> Option<(&str, f64)> {
    let Some(key) = trend.text() else {
        return Some((
            fields::name_of(trend)?,
            fields::ratio_of(trend.any(&["delta_pct", "change_pct", "delta", "change"]))?,
        ));
    };
    let (item, size) =
        key.trim_end_matches('%').rsplit_once(['_', ' ']).filter(|(_, size)| size.starts_with(['+', '-']))?;
    Some((item.trim_end_matches("demand").trim_end_matches(['_', ' ']), f64::from(size.parse::<i16>().ok()?) / 100.0))
}
