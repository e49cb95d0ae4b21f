//! Medians, and how figures are printed.

use anyhow::Result;

pub fn heading(text: &str) {
    println!("\n{text}");
}

pub fn figure(name: &str, value: f64, unit: &str) {
    let decimals = if value >= 100.0 { 0 } else { 2 };
    println!("  {name:<52}{value:>10.decimals$} {unit}");
}

pub fn at_least(name: &str, value: f64, unit: &str, target: f64) {
    figure(name, value, &format!("{unit}  (at least {target}: {})", verdict(value >= target)));
}

pub fn at_most(name: &str, value: f64, unit: &str, target: f64) {
    figure(name, value, &format!("{unit}  (at most {target}: {})", verdict(value <= target)));
}

fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "MISSED" }
}

pub fn percentile(mut samples: Vec<f64>, share: f64) -> f64 {
    samples.sort_by(f64::total_cmp);
    let rank = (samples.len() as f64 * share).ceil() as usize;
    samples.get(rank.saturating_sub(1)).copied().unwrap_or(f64::NAN)
}

/// Each round measures everything once, so that a slow spell of the machine falls on all contenders alike.
pub async fn medians<const N: usize>(
    rounds: u8,
    mut round: impl AsyncFnMut() -> Result<[f64; N]>,
) -> Result<[f64; N]> {
    let mut results = Vec::new();
    for _ in 0..rounds {
        results.push(round().await?);
    }
    Ok(std::array::from_fn(|index| {
        percentile(results.iter().map(|result| result[index]).collect(), 0.5)
    }))
}
