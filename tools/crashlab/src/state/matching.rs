//! Whether a state is the expected one.

use serde_json::Value;

/// An object may have more fields than are expected. 100 equals 100.0.
pub fn matches(expected: &Value, actual: &Value) -> bool {
    match (expected, actual) {
        (Value::Object(expected), Value::Object(actual)) => expected
            .iter()
            .all(|(name, value)| actual.get(name).is_some_and(|actual| matches(value, actual))),
        (Value::Array(expected), Value::Array(actual)) => {
            expected.len() == actual.len()
                && expected.iter().zip(actual).all(|(one, other)| matches(one, other))
        }
        (Value::Number(one), Value::Number(other)) if one.is_f64() || other.is_f64() => {
            one.as_f64() == other.as_f64()
        }
        _ => expected == actual,
    }
}

/// `{}` would match any object.
pub fn asserts_something(expected: &Value) -> bool {
    expected.as_object().is_none_or(|fields| fields.values().any(asserts_something))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_objects_may_hold_more_than_is_expected() {
        assert!(matches(&json!({"a": {"b": 100}}), &json!({"a": {"b": 100.0, "c": 1}, "d": 2})));
        assert!(!matches(&json!({"a": [1]}), &json!({"a": [1, 1]})));
        assert!(!matches(&json!({"a": null}), &json!({})));
        assert!(!matches(&json!(100), &json!("100")));
        assert!(!matches(&json!(9007199254740993_u64), &json!(9007199254740992_u64)));
    }
}
