//! The name of a message's Kafka topic.

const LONGEST: usize = 249;
const RULE: &str = "a Kafka topic's name is 1 to 249 ASCII letters, digits, '.', '_' and '-'";
/// Brokers keep their own state in topics such as `__consumer_offsets`.
const INTERNAL: &str = "__";

#[derive(Debug, Clone)]
pub struct Template(String);

impl Default for Template {
    fn default() -> Self {
        Self("{queue}".into())
    }
}

impl Template {
    /// Whether one queue's messages may go to several Kafka topics.
    pub fn varies(&self) -> bool {
        self.0.contains("{topic}")
    }

    /// The error is the rule that the text breaks.
    pub fn parse(text: &str) -> Result<Self, String> {
        let template = Self(text.trim().into());
        match template.fill("q", "t") {
            Ok(_) => Ok(template),
            Err(_) => Err(format!("{RULE}; {{queue}} and {{topic}} may stand in it")),
        }
    }

    /// A queue's name or a topic that looks like a placeholder stays text, and so is refused.
    pub(super) fn fill(&self, queue: &str, topic: &str) -> Result<String, String> {
        let parts: Vec<_> =
            self.0.split("{queue}").map(|part| part.replace("{topic}", topic)).collect();
        let name = parts.join(queue);
        let legal = (1..=LONGEST).contains(&name.len())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
            && !matches!(&*name, "." | "..");
        if !legal {
            Err(format!("{name:?} cannot be a Kafka topic: {RULE}"))
        } else if name.starts_with(INTERNAL) && !self.0.starts_with(INTERNAL) {
            Err(format!("{name:?} cannot be used: names that start with __ are Kafka's own"))
        } else {
            Ok(name)
        }
    }
}
