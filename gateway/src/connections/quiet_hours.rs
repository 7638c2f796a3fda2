use std::str::FromStr;

use jiff::{Timestamp, civil::Time};
use vera_domain::dates;

/// The part of each day, on India's clock, in which no opener is sent. It may run past midnight.
#[derive(Clone, Copy, Default)]
pub struct QuietHours {
    from: Time,
    to: Time,
}

impl QuietHours {
    pub fn contain(self, instant: Timestamp) -> bool {
        let (Self { from, to }, time) = (self, dates::in_india(instant).time());
        if from <= to { (from..to).contains(&time) } else { !(to..from).contains(&time) }
    }
}

impl FromStr for QuietHours {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let time = |text: &str| Time::strptime("%H:%M", text.trim()).ok();
        match text.split_once('-').map(|(from, to)| (time(from), time(to))) {
            Some((Some(from), Some(to))) if from != to => Ok(Self { from, to }),
            _ if text == "off" => Ok(Self::default()),
            _ => Err("must be two different times, such as 21:00-09:00, or \"off\""),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quiet_hours_run_on_the_indian_clock_and_past_midnight() {
        let quiet = |hours: &str| {
            let hours: QuietHours = hours.parse().unwrap();
            // 20:59, 21:00, 08:59 and 09:00 in India.
            ["15:29", "15:30", "03:29", "03:30"].map(|utc| hours.contain(format!("2026-04-26T{utc}Z").parse().unwrap()))
        };
        assert_eq!(quiet("21:00-09:00"), [false, true, true, false]);
        assert_eq!(quiet("9:00-21:00"), [true, false, false, true]);
        assert_eq!(quiet("off"), [false; 4]);
        assert!(["", "21-9", "25:00-09:00", "09:00-09:00"].iter().all(|bad| bad.parse::<QuietHours>().is_err()));
    }
}
