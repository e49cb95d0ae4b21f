//! Bodies made from the user's event.

use std::fmt::Write;

/// The same JSON value, in a text that no serialiser would write.
pub fn oddly_written(json: &str) -> String {
    let (mut odd, mut characters) = (String::from(" "), json.chars());
    let (mut in_string, mut escaped_one) = (false, false);
    while let Some(character) = characters.next() {
        match character {
            '"' => {
                (in_string, escaped_one) = (!in_string, false);
                odd.push('"');
            }
            '\\' if in_string => {
                let kind = characters.next().unwrap_or('\\');
                odd.extend(
                    ['\\', kind].into_iter().chain(characters.by_ref().take(if kind == 'u' {
                        4
                    } else {
                        0
                    })),
                );
            }
            // These get a hex letter, in upper case. Emoji and the like stay raw.
            'j'..='o' | '_' | '-' | '.' if in_string && !escaped_one => {
                escaped_one = true;
                let _ = write!(odd, "\\u{:04X}", u32::from(character));
            }
            '/' if in_string => odd.push_str("\\/"),
            ':' if !in_string => odd.push_str(" :\t"),
            ',' if !in_string => odd.push_str("  ,\r\n"),
            _ => odd.push(character),
        }
    }
    odd + "\n\n"
}

pub fn cut_short(json: &str) -> String {
    let json = json.trim();
    let half = &json[..json.floor_char_boundary(json.len() / 2)];
    // Half of a bare number is still a number.
    if json.starts_with(['{', '[']) { half.to_owned() } else { format!("[{half}") }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_str};

    use super::*;

    #[test]
    fn an_odd_body_means_the_same_and_a_cut_one_nothing() {
        for json in
            [r#"{"a/\"b\\":"on\n\u00e9 🦀, x:y","k":[-1.5,null,{}]}"#, "{}", "[]", "12", r#""\\""#]
        {
            assert_eq!(
                from_str::<Value>(&oddly_written(json)).unwrap(),
                from_str::<Value>(json).unwrap()
            );
            assert!(from_str::<Value>(&cut_short(json)).is_err());
        }
        assert_eq!(oddly_written(r#"{"on":"🦀"}"#), " {\"\\u006Fn\" :\t\"🦀\"}\n\n");
    }
}
