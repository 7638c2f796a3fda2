//! Numbers as people in India write them.

/// Reads a string that holds one number and at most its unit: "4,999", "Rs. 299/-", "-35%".
pub fn parse(text: &str) -> Option<f64> {
    let bare = ["₹", "Rs.", "Rs", "INR"].iter().fold(text.trim(), |rest, sign| rest.strip_prefix(sign).unwrap_or(rest));
    let bare = bare.strip_suffix("/-").unwrap_or(bare).trim_end_matches('%').trim();
    let number = if bare.contains(',') { bare.replace(',', "").parse() } else { bare.parse() };
    number.ok().filter(|number: &f64| number.is_finite())
}

/// With Indian grouping and at most two decimals: 150000 is "1,50,000".
pub fn grouped(number: f64) -> String {
    let hundredths = (number.abs() * 100.0).round() as u64;
    // The cast stops at the largest integer, which would be another number.
    let (digits, cents) = match hundredths {
        u64::MAX => (format!("{:.0}", number.abs().min(f64::MAX)), 0),
        _ => ((hundredths / 100).to_string(), hundredths % 100),
    };
    let mut text = String::from(if number < 0.0 && hundredths > 0 { "-" } else { "" });
    for (index, digit) in digits.chars().enumerate() {
        let left = digits.len() - index;
        if index > 0 && left >= 3 && left % 2 == 1 {
            text.push(',');
        }
        text.push(digit);
    }
    match cents {
        0 => text,
        cents if cents % 10 == 0 => format!("{text}.{}", cents / 10),
        cents => format!("{text}.{cents:02}"),
    }
}

pub fn rupees(amount: f64) -> String {
    let digits = grouped(amount);
    let lacks_a_zero = digits.rsplit_once('.').is_some_and(|(_, paise)| paise.len() == 1);
    format!("₹{digits}{}", if lacks_a_zero { "0" } else { "" })
}

/// The size of a fraction in percent, with one decimal below 10% or where it is exact: -0.021 is "2.1%".
pub fn percent(ratio: f64) -> String {
    let size = ratio.abs() * 100.0;
    let tenths = (size * 10.0).round() / 10.0;
    grouped(if size < 10.0 || (size - tenths).abs() < 1e-9 { tenths } else { size.round() }) + "%"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_are_grouped_the_indian_way() {
        let written = [0.0, 999.0, 4999.0, 150_000.0, 12_345_678.5, -1.25].map(grouped);
        assert_eq!(written, ["0", "999", "4,999", "1,50,000", "1,23,45,678.5", "-1.25"]);
        assert_eq!([0.021, -0.5, 0.03, 0.225, 2.0 / 3.0].map(percent), ["2.1%", "50%", "3%", "22.5%", "67%"]);
    }

    #[test]
    fn a_huge_number_keeps_its_value() {
        assert_eq!(grouped(-5e17), "-5,00,00,00,00,00,00,00,000");
        assert_eq!(parse(&rupees(1e300)), Some(1e300));
    }

    #[test]
    fn only_a_lone_finite_number_parses() {
        assert_eq!(parse("Rs. 1,299/-"), Some(1299.0));
        assert_eq!(["NaN", "inf", "12 days", ""].map(parse), [None; 4]);
    }
}
