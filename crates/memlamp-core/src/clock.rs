//! Wall-clock time. It goes on during sleep, which timed pauses need.

use jiff::tz::TimeZone;
use jiff::{Span, SpanRelativeTo, Timestamp, ZonedDateTime};

use crate::{Error, Result};

/// Milliseconds since the Unix epoch, or a length of time in milliseconds.
pub type Millis = i64;

pub const SECOND: Millis = 1_000;
pub const MINUTE: Millis = 60 * SECOND;
pub const HOUR: Millis = 60 * MINUTE;
pub const DAY: Millis = 24 * HOUR;

pub fn now() -> Millis {
    Timestamp::now().as_millisecond()
}

pub fn from_system(time: std::time::SystemTime) -> Millis {
    Timestamp::try_from(time).map_or(0, |time| time.as_millisecond())
}

/// Reads `90m`, `1h30m`, `2 hours` or `1 day`.
pub fn parse_duration(text: &str) -> Result<Millis> {
    let lowercase = text.trim().to_lowercase();
    let duration = lowercase.parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    match duration.map(|duration| duration.as_millis()) {
        Ok(millis) if millis > 0 && millis <= i128::from(3_650 * DAY) => Ok(millis as Millis),
        _ => Err(Error::Invalid(format!("\"{text}\" is not a length of time; write 90m, 1h30m or \"2 hours\""))),
    }
}

/// Reads a time such as `2027-01-31T14:00:00.000Z`.
pub fn parse_timestamp(text: &str) -> Option<Millis> {
    text.parse::<Timestamp>().ok().map(|moment| moment.as_millisecond())
}

/// Reads a local date, a local date and time, or a length of time that counts back from now.
pub fn parse_moment(text: &str) -> Result<Millis> {
    if let Some(moment) = parse_timestamp(text.trim()) {
        return Ok(moment);
    }
    let civil = text.trim().parse::<jiff::civil::DateTime>();
    match civil.and_then(|civil| TimeZone::system().to_timestamp(civil)) {
        Ok(moment) => Ok(moment.as_millisecond()),
        Err(_) => parse_duration(text).map(|ago| now() - ago).map_err(|_| {
            Error::Invalid(format!("\"{text}\" is not a time; write 2027-01-31, \"2027-01-31 14:00\" or 2h"))
        }),
    }
}

fn local(at: Millis) -> ZonedDateTime {
    Timestamp::from_millisecond(at).unwrap_or_default().to_zoned_datetime(TimeZone::system())
}

/// The local date, as `2027-01-31`.
pub fn day(at: Millis) -> String {
    local(at).date().to_string()
}

/// The local midnight that ends the day of `at`.
pub fn next_midnight(at: Millis) -> Millis {
    let midnight = local(at).tomorrow().and_then(|tomorrow| tomorrow.start_of_day());
    midnight.map_or(at + DAY, |midnight| midnight.timestamp().as_millisecond())
}

/// The local time, with the date unless that is today.
pub fn display(at: Millis) -> String {
    local(at).strftime(if day(at) == day(now()) { "%H:%M" } else { "%Y-%m-%d %H:%M" }).to_string()
}

/// A length of time in its two largest units, such as `1 h 30 min`.
pub fn display_duration(length: Millis) -> String {
    let minutes = (length + MINUTE - 1) / MINUTE;
    match (minutes / 1_440, minutes / 60 % 24, minutes % 60) {
        _ if length < MINUTE => format!("{} s", (length.max(0) + SECOND - 1) / SECOND),
        (0, 0, minutes) => format!("{minutes} min"),
        (0, hours, 0) => format!("{hours} h"),
        (0, hours, minutes) => format!("{hours} h {minutes} min"),
        (days, 0, _) => format!("{days} d"),
        (days, hours, _) => format!("{days} d {hours} h"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_people_type_them() {
        for text in ["90m", "1h30m", "1h 30m", "1.5h", "90 Minutes", " 1 hour 30 mins "] {
            assert_eq!(parse_duration(text).unwrap(), 90 * MINUTE, "{text}");
        }
        assert_eq!(parse_duration("2 days").unwrap(), 2 * DAY);
        for text in ["", "15", "0m", "-5m", "soon", "3 months", "99999999d"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }
}
