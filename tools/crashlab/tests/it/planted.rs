//! Each planted bug is caught every time.

use std::time::Duration;

use futures_util::future::join_all;
use sendoff_crashlab::{Lab, Outcome, Scenario, Status, config, demo};
use serde_json::json;

use crate::handler::{Bug, PAID, REFUND, SECRET, serve};

async fn lab(bug: Bug) -> Lab {
    let url = serve(bug).await;
    let settings = json!({
        "url": format!("{url}/hook"), "provider": "standard", "secret": SECRET, "event": { "body": PAID },
        "reset": { "url": format!("{url}/reset") }, "observe": { "url": format!("{url}/state") },
        "expect": { "credits": 100, "effects": 1 },
        "sequence": {
            "events": [{ "name": "paid", "body": PAID }, { "name": "refund", "body": REFUND }],
            "expect": { "credits": 0 },
        },
    });
    config::from_json(&settings.to_string(), false).unwrap()
}

async fn outcome(lab: Lab, scenario: Scenario) -> Outcome {
    lab.only([scenario]).run().await.unwrap().scenarios.remove(0)
}

#[tokio::test]
async fn each_bug_is_caught_in_twenty_of_twenty_runs() {
    let planted = [
        (Bug::DropsTheWork, Scenario::SingleValid),
        (Bug::ForgetsIds, Scenario::DuplicateSequential),
        (Bug::ChecksThenRecords, Scenario::DuplicateConcurrent),
        (Bug::LastArrivalWins, Scenario::OutOfOrder),
        (Bug::TrustsAnySignature, Scenario::InvalidSignature),
        (Bug::WorksBeforeVerifying, Scenario::InvalidSignature),
        (Bug::SkipsAnAbsentSignature, Scenario::MissingSignature),
        (Bug::IgnoresTheTime, Scenario::StaleTimestamp),
        (Bug::CrashesOnBadJson, Scenario::MalformedJson),
        (Bug::ReadsThenWrites, Scenario::SequenceConcurrent),
        (Bug::VerifiesRewrittenJson, Scenario::RawBody),
        (Bug::RecordsThenWorks, Scenario::RetryAfterDisconnect),
    ];
    for (bug, scenario) in planted {
        for _ in 0..20 {
            let outcome = outcome(lab(bug).await.settle(Duration::ZERO), scenario).await;
            assert_eq!(outcome.status, Status::Fail, "{bug:?}: {outcome:?}");
        }
    }
}

#[tokio::test]
async fn without_a_bug_the_same_handler_passes() {
    for report in join_all((0..4).map(async |_| lab(Bug::None).await.run().await.unwrap())).await {
        assert_eq!(report.summary.passed, 11, "{report}");
    }
}

#[tokio::test]
async fn a_failure_names_the_order() {
    let outcome = outcome(lab(Bug::LastArrivalWins).await, Scenario::OutOfOrder).await;
    assert_eq!(outcome.order.unwrap(), ["refund", "paid"]);
    assert!(outcome.detail.contains("refund, then paid"));
}

#[tokio::test]
async fn background_work_is_judged_after_it_has_settled() {
    let patient = async || lab(Bug::ForgetsIdsLater).await.settle(Duration::from_secs(1));
    assert_eq!(outcome(patient().await, Scenario::SingleValid).await.status, Status::Pass);
    assert_eq!(
        outcome(patient().await, Scenario::DuplicateSequential).await.actual.unwrap()["effects"],
        3
    );
}

#[tokio::test]
async fn the_settling_time_is_measured_if_none_is_given() {
    let lab = lab(Bug::ForgetsIdsLater)
        .await
        .only([Scenario::SingleValid, Scenario::DuplicateSequential]);
    let report = lab.run().await.unwrap();
    assert_eq!(report.scenarios[0].status, Status::Pass, "{report}");
    assert_eq!(report.scenarios[1].actual.as_ref().unwrap()["effects"], 3, "{report}");
}

#[tokio::test]
async fn a_reset_that_clears_nothing_passes_no_race() {
    let lab = lab(Bug::None).await.reset(async || Ok(())).expect(json!({ "credits": 100 }));
    let report =
        lab.only([Scenario::SingleValid, Scenario::DuplicateConcurrent]).run().await.unwrap();
    assert_eq!(report.scenarios[1].status, Status::NotTested, "{report}");
}

#[tokio::test]
async fn copies_without_an_effect_point_to_reset() {
    let outcome = outcome(lab(Bug::DropsTheWork).await, Scenario::DuplicateSequential).await;
    assert!(outcome.detail.contains("`reset` leaves"), "{outcome:?}");
}

#[tokio::test]
async fn a_state_shows_no_secret_and_drives_no_terminal() {
    let lab =
        lab(Bug::None).await.observe(async || Ok(json!({ "notes": [SECRET, "\u{9b}\u{202e}"] })));
    let report = lab.only([Scenario::RawBody]).run().await.unwrap();
    assert!(!json!(report).to_string().contains(SECRET));
    assert!(report.to_string().contains(r#"["(the secret)","\u{9b}\u{202e}"]"#), "{report}");
}

#[tokio::test]
async fn a_handler_that_hangs_fails_by_time_out() {
    let lab = lab(Bug::Hangs).await.timeout(Duration::from_secs(1));
    assert!(outcome(lab, Scenario::SingleValid).await.detail.contains("timed out after 1s"));
}

#[tokio::test]
async fn the_demo_tells_its_two_services_apart_and_junit_says_so() {
    let demo = demo::run().await.unwrap();
    assert_eq!(demo.fixed.summary.passed, 11, "{}", demo.fixed);
    assert!(demo.to_string().contains("duplicate-concurrent    FAIL    pass"), "{demo}");

    let mut report = demo.broken;
    report.scenarios[2].detail = "<\"&\0>".into();
    let xml = report.to_junit();
    assert!(
        xml.contains(
            r#"name="duplicate-concurrent"><failure message="&lt;&quot;&amp;\u{0}&gt;">expected:"#
        ),
        "{xml}"
    );
}
