//! YAML, from the parser's events, so that nesting and aliases can be bounded. Every scalar is a text.

use std::collections::HashMap;

use serde_json::{Map, Value};
use yaml_rust2::parser::{Event, Parser};

use super::DEEPEST;

/// A few lines of aliases can stand for gigabytes, and so can anchors within anchors, as each is a copy.
const MOST_COPIED_BYTES: usize = 1 << 20;

struct Reader<'a> {
    parser: Parser<std::str::Chars<'a>>,
    /// With each value's size and height.
    anchors: HashMap<usize, (Value, usize, usize)>,
    bytes: usize,
    copied: usize,
    /// The greatest depth within the value that is being read.
    reached: usize,
}

/// A list of its documents.
pub fn parse(text: &str) -> Option<Value> {
    let mut reader = Reader {
        parser: Parser::new_from_str(text),
        anchors: HashMap::new(),
        bytes: 0,
        copied: 0,
        reached: 0,
    };
    let mut documents = Vec::new();
    loop {
        match reader.next()? {
            Event::StreamEnd => return Some(documents.into()),
            Event::StreamStart | Event::DocumentStart | Event::DocumentEnd => {}
            event => documents.push(reader.value(event, 0)?),
        }
    }
}

impl Reader<'_> {
    fn next(&mut self) -> Option<Event> {
        self.parser.next_token().ok().map(|(event, _)| event)
    }

    fn value(&mut self, event: Event, depth: usize) -> Option<Value> {
        let before = self.bytes;
        self.bytes += 1;
        let outer = std::mem::replace(&mut self.reached, depth);
        let (anchor, value): (usize, Value) = match event {
            _ if depth > DEEPEST => return None,
            Event::Scalar(text, _, anchor, _) => {
                self.bytes += text.len();
                (anchor, text.into())
            }
            Event::Alias(anchor) => {
                let (value, size, height) = self.anchors.get(&anchor)?;
                (self.bytes, self.copied) = (self.bytes + size, self.copied + size);
                self.reached = outer.max(depth + height);
                let fits = self.copied <= MOST_COPIED_BYTES && self.reached <= DEEPEST;
                return fits.then(|| value.clone());
            }
            Event::SequenceStart(anchor, _) => {
                (anchor, self.until(&Event::SequenceEnd, depth)?.into())
            }
            Event::MappingStart(anchor, _) => {
                let (mut parts, mut fields) =
                    (self.until(&Event::MappingEnd, depth)?.into_iter(), Map::new());
                while let (Some(key), Some(value)) = (parts.next(), parts.next()) {
                    fields.insert(key.as_str().unwrap_or_default().to_owned(), value);
                }
                (anchor, fields.into())
            }
            _ => return None,
        };
        if anchor > 0 {
            let size = self.bytes - before;
            self.copied += size;
            let copy = (self.copied <= MOST_COPIED_BYTES).then(|| value.clone())?;
            self.anchors.insert(anchor, (copy, size, self.reached - depth));
        }
        self.reached = self.reached.max(outer);
        Some(value)
    }

    fn until(&mut self, end: &Event, depth: usize) -> Option<Vec<Value>> {
        let mut values = Vec::new();
        loop {
            match self.next()? {
                event if event == *end => return Some(values),
                event => values.push(self.value(event, depth + 1)?),
            }
        }
    }
}
