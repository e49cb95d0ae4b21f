//! What librdkafka's errors mean, and what to do about them.

use rdkafka::error::RDKafkaErrorCode as Code;

pub(super) const TOO_LARGE: &str = "it is larger than the producer's message.max.bytes; \
    raise that under `properties`, and the Kafka topic's max.message.bytes with it";

/// The reason, if a broker's error blames the records. It does not say which of a request's.
pub(super) fn rejection(code: Code, topic: &str) -> Option<String> {
    match code {
        Code::MessageSizeTooLarge | Code::MessageBatchTooLarge => Some(format!(
            "it is too large for the Kafka topic {topic:?}; raise the topic's max.message.bytes"
        )),
        Code::InvalidRecord => Some(format!(
            "the Kafka topic {topic:?} rejects it as invalid; a compacted topic needs a key"
        )),
        _ => None,
    }
}

/// The reason, if the error is one that an operator must put right.
pub(super) fn obstacle(code: Code, topic: &str) -> Option<String> {
    match code {
        Code::UnknownTopic | Code::UnknownTopicOrPartition => {
            Some(format!("the Kafka topic {topic:?} does not exist; create it, or change `topic`"))
        }
        Code::TopicAuthorizationFailed => Some(format!(
            "this user may not write to the Kafka topic {topic:?}; grant it Write on the topic"
        )),
        Code::ClusterAuthorizationFailed => {
            Some("this user may not produce; grant it IdempotentWrite on the cluster".into())
        }
        _ => None,
    }
}

/// Without librdkafka's timings, which would make each try a new complaint.
pub(super) fn of_connection(code: Option<Code>, words: &str) -> String {
    let words = words.split(" (after ").next().unwrap_or(words);
    let help = match code {
        Some(Code::Authentication) => "check username, password and mechanism",
        Some(Code::SSL) => "check ca_file, cert_file and key_file",
        _ => "check url, and whether the brokers want TLS or a password",
    };
    format!("{words}; {help}")
}
