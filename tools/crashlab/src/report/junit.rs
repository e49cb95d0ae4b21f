//! The report for a CI system. What was not tested is skipped, never passed.

use super::{Outcome, Report, Status, printable};

impl Report {
    pub fn to_junit(&self) -> String {
        let counts = format!(
            r#"name="crashlab" tests="{}" failures="{}" skipped="{}""#,
            self.scenarios.len(),
            self.summary.failed,
            self.summary.not_tested
        );
        let cases: String = self.scenarios.iter().map(case).collect();
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  <testsuite {counts}>\n{cases}  </testsuite>\n</testsuites>\n"
        )
    }
}

fn case(outcome: &Outcome) -> String {
    let message = escape(&printable(&outcome.detail));
    let inside = match outcome.status {
        Status::Pass => String::new(),
        Status::NotTested => format!(r#"<skipped message="{message}"/>"#),
        Status::Fail => format!(
            r#"<failure message="{message}">{}</failure>"#,
            escape(&outcome.explanation().join("\n"))
        ),
    };
    format!(
        "    <testcase classname=\"crashlab\" name=\"{}\">{inside}</testcase>\n",
        outcome.id.id()
    )
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
