//! The listing's figures: how they compare with peers', and which way they are moving.

use vera_domain::Loose;

use super::{Definition, Sheet, Value, fact, fields, phrases};

const OWN: &str = "merchant.performance";
const PEERS: &str = "category.peer_stats";
const MOVES: &str = "trigger.payload or merchant.performance.delta_7d";
/// A figure within this share of the peers' is neither a gap nor an edge.
const PAR: f64 = 0.1;

/// A metric's field, its peers' field, and its name. Calls come first, since owners feel them most.
const METRICS: [(&str, &str, &str); 4] = [
    ("calls", "avg_calls_30d", "calls"),
    ("views", "avg_views_30d", "views"),
    ("directions", "avg_directions_30d", "direction requests"),
    ("ctr", "avg_ctr", "click rate"),
];

pub const FACTS: &[Definition] = &[
    fact("views", "listing views", "merchant.performance.views", |s| fields::number(s.figure("views"))),
    fact("calls", "calls", "merchant.performance.calls", |s| fields::number(s.figure("calls"))),
    fact("directions", "direction requests", "merchant.performance.directions", |s| {
        fields::number(s.figure("directions"))
    }),
    fact("leads", "leads", "merchant.performance.leads", |s| fields::number(s.figure("leads"))),
    fact("ctr", "click rate", "merchant.performance.ctr", |s| fields::percent(s.figure("ctr"))),
    fact("window", "days that the listing's figures cover", "merchant.performance.window_days", |s| {
        fields::number(s.figure("window_days"))
    }),
    fact("peers", "who the peers are", "category.peer_stats.scope", |s| s.peer_group()),
    fact("peer_reviews", "peers' average number of reviews", PEERS, |s| {
        fields::number(s.peers().get("avg_review_count"))
    }),
    fact("peer_rating", "peers' average rating", PEERS, |s| fields::number(s.peers().get("avg_rating"))),
    fact("peer_post_days", "days between peers' posts", PEERS, |s| fields::number(s.peers().get("avg_post_freq_days"))),
    fact("reviews_beaten", "peers' average number of reviews, which the trigger's count beats", PEERS, |s| {
        let own = fields::amount_of(s.payload.any(&["value_now", "current_value", "current", "value"]))?;
        fields::amount_of(s.peers().get("avg_review_count")).filter(|peer| own > *peer).map(Value::Number)
    }),
    fact("gap_metric", "where the listing trails peers", OWN, |s| s.gap_metric().map(Value::term)),
    fact("gap_own", "own figure, where it trails peers", OWN, |s| s.gap().map(|gap| gap.value(gap.own))),
    fact("gap_peer", "peers' average, where the listing trails", PEERS, |s| s.gap().map(|gap| gap.value(gap.peer))),
    fact("edge_metric", "where the listing leads peers", OWN, |s| Some(Value::term(s.edge()?.metric))),
    fact("edge_own", "own figure, where it leads peers", OWN, |s| s.edge().map(|edge| edge.value(edge.own))),
    fact("edge_peer", "peers' average, where the listing leads", PEERS, |s| s.edge().map(|edge| edge.value(edge.peer))),
    fact("ctr_beaten", "peers' average click rate, which the listing beats", PEERS, |s| {
        let rate = s.comparisons().iter().find(|figure| figure.metric == "click rate")?;
        (rate.own > rate.peer * (1.0 + 2.0 * PAR)).then_some(Value::Percent(rate.peer))
    }),
    fact("fall_metric", "what fell", MOVES, |s| s.movement(-1.0).map(|(metric, _)| metric)),
    fact("fall", "size of the fall", MOVES, |s| s.movement(-1.0).map(|(_, size)| Value::Percent(size))),
    fact("rise_metric", "what rose", MOVES, |s| s.movement(1.0).map(|(metric, _)| metric)),
    fact("rise", "size of the rise", MOVES, |s| s.movement(1.0).map(|(_, size)| Value::Percent(size))),
    fact(
        "disputed",
        "this week's move on record, which is against the trigger's",
        "merchant.performance.delta_7d",
        |s| s.disputed().map(Value::Percent),
    ),
    fact("views_up", "rise in views this week", "merchant.performance.delta_7d", |s| s.weekly("views_pct", 1.0)),
    fact("views_down", "fall in views this week", "merchant.performance.delta_7d", |s| s.weekly("views_pct", -1.0)),
    fact("calls_up", "rise in calls this week", "merchant.performance.delta_7d", |s| s.weekly("calls_pct", 1.0)),
    fact("calls_down", "fall in calls this week", "merchant.performance.delta_7d", |s| s.weekly("calls_pct", -1.0)),
];

pub struct Comparison {
    metric: &'static str,
    own: f64,
    peer: f64,
}

impl Comparison {
    fn value(&self, figure: f64) -> Value<'static> {
        if self.metric == "click rate" { Value::Percent(figure) } else { Value::Number(figure) }
    }
}

fn metric_name(key: &str) -> Value<'_> {
    let key = key.trim_end_matches("_pct");
    let known = METRICS.iter().find(|(field, ..)| field.eq_ignore_ascii_case(key));
    Value::Term(known.map_or_else(|| phrases::humanise(key), |(.., name)| (*name).into()))
}

impl<'a> Sheet<'a> {
    fn figure(&self, name: &str) -> Loose<'a> {
        self.private("performance").get(name)
    }

    pub(super) fn peers(&self) -> Loose<'a> {
        if self.for_customer { Loose::ABSENT } else { self.situation.category().get("peer_stats") }
    }

    /// "metro_salons_2026" is "metro salons".
    fn peer_group(&self) -> Option<Value<'a>> {
        let scope =
            self.peers().get("scope").text()?.trim_end_matches(|last: char| last.is_ascii_digit() || last == '_');
        (scope.len() < 40).then(|| Value::Text(phrases::humanise(scope)))
    }

    fn comparisons(&self) -> &[Comparison] {
        self.derived.comparisons.get_or_init(|| {
            let same_window = self.figure("window_days").number().is_none_or(|days| days == 30.0);
            let compare = |(field, peer_field, metric): (&str, &str, &'static str)| {
                let read = if field == "ctr" { fields::ratio_of } else { fields::amount_of };
                let (own, peer) = (read(self.figure(field))?, read(self.peers().get(peer_field))?);
                (peer > 0.0 && own >= 0.0 && (same_window || field == "ctr")).then_some(Comparison {
                    metric,
                    own,
                    peer,
                })
            };
            METRICS.into_iter().filter_map(compare).collect()
        })
    }

    fn gap(&self) -> Option<&Comparison> {
        self.comparisons().iter().find(|figure| figure.own < figure.peer * (1.0 - PAR))
    }

    pub(super) fn gap_metric(&self) -> Option<&'static str> {
        self.gap().map(|gap| gap.metric)
    }

    fn edge(&self) -> Option<&Comparison> {
        self.comparisons().iter().find(|figure| figure.own > figure.peer * (1.0 + PAR))
    }

    fn weekly(&self, field: &str, direction: f64) -> Option<Value<'a>> {
        let size = fields::ratio_of(self.figure("delta_7d").get(field))? * direction;
        (size >= 0.005).then_some(Value::Percent(size))
    }

    /// The move in one direction that the trigger reports, or else the week's largest.
    fn movement(&self, direction: f64) -> Option<(Value<'a>, f64)> {
        let is_move = |(_, size): &(&str, f64)| *size >= 0.005;
        let (metric, size) = match self.reported_metric() {
            Some(metric) => Some((metric, self.reported_change(metric)? * direction)).filter(is_move)?,
            None => {
                let weekly = self.figure("delta_7d").fields();
                let sizes = weekly.filter_map(|(metric, change)| Some((metric, fields::ratio_of(change)? * direction)));
                phrases::best(sizes.filter(is_move), |(_, size)| *size)?
            }
        };
        Some((metric_name(metric), size))
    }

    fn disputed(&self) -> Option<f64> {
        let metric = self.reported_metric()?;
        let window = self.payload.any(&["window", "period"]).text()?;
        let recorded = self.recorded_change(metric).filter(|_| phrases::mentions(window, &["7", "week"]))?;
        (recorded.abs() >= PAR && recorded * self.reported_change(metric)? < 0.0).then_some(recorded.abs())
    }

    fn reported_metric(&self) -> Option<&'a str> {
        let metric = self.payload.any(&["metric", "metric_name", "kpi"]).text();
        metric.filter(|metric| metric.len() < 40 && self.has_figures() && !self.for_customer)
    }

    fn recorded_change(&self, metric: &str) -> Option<f64> {
        fields::ratio_of(self.figure("delta_7d").get(&format!("{metric}_pct")))
    }

    fn reported_change(&self, metric: &str) -> Option<f64> {
        let stems = ["delta", "change", "drop", "dip", "decline", "growth", "increase", "rise"];
        let mut changes = self.payload.fields().filter(|(name, _)| phrases::mentions(name, &stems));
        let change = changes.find_map(|(_, change)| fields::ratio_of(change))?;
        // Some senders give a dip's size without its sign.
        let is_dip = phrases::mentions(self.kind, &["dip", "drop"]);
        Some(if is_dip && change > 0.0 && self.recorded_change(metric) != Some(change) { -change } else { change })
    }
}
