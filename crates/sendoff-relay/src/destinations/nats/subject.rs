//! Which subjects a message may be published to.

/// A server drops the connection at a protocol line of 4 kB, which also holds the reply's subject.
const LONGEST: usize = 2048;

/// Why `subject` is illegal, if it is.
pub fn flaw(subject: &str) -> Option<&'static str> {
    if subject.len() > LONGEST {
        Some("it is longer than 2,048 bytes")
    } else if subject.contains(|c: char| c.is_whitespace() || c.is_control()) {
        Some("it holds a space or a control character")
    } else if subject.contains(['*', '>']) {
        Some("it holds a wildcard")
    } else if subject.starts_with('$') {
        Some("subjects that start with $ are the server's own")
    } else if subject.split('.').any(str::is_empty) {
        Some("it has an empty part")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::flaw;

    #[test]
    fn a_subject_cannot_break_out_of_its_protocol_line() {
        for subject in ["a\r\nPUB b 0", "a\tb", "a\0", "", &"a".repeat(2049)] {
            assert!(flaw(subject).is_some(), "{subject:?}");
        }
        assert_eq!(flaw("orders.é$-1"), None);
    }
}
