//! Charts, as SVG that stretches to its box.

use maud::{Markup, html};

use crate::server::history::{Level, Series};
use crate::text;

const WIDTH: f64 = 300.0;
const HEIGHT: f64 = 60.0;

#[derive(Clone, Copy)]
pub enum Measure {
    Backlog,
    Rate,
}

impl Measure {
    fn name(self) -> &'static str {
        match self {
            Self::Backlog => "backlog",
            Self::Rate => "rate",
        }
    }

    fn of(self, level: &Level) -> f64 {
        match self {
            Self::Backlog => level.pending,
            Self::Rate => level.rate,
        }
    }

    pub fn words(self, value: f64) -> String {
        match self {
            Self::Backlog => text::count(value as u64),
            Self::Rate if (0.05..10.0).contains(&value) => format!("{value:.1}/s"),
            Self::Rate => format!("{}/s", text::count(value as u64)),
        }
    }

    fn peak(self, series: &Series) -> f64 {
        series.iter().map(|(_, level)| self.of(level)).fold(0.0, f64::max)
    }

    /// From zero to the peak, and from the oldest sample to now.
    pub fn line(self, series: &Series) -> Markup {
        let (peak, span) = (self.peak(series), span(series));
        let y = |level: &Level| HEIGHT - 1.0 - self.of(level) / peak.max(1.0) * (HEIGHT - 6.0);
        let mut points: Vec<_> = (series.iter())
            .map(|(age, level)| format!("{:.0},{:.1}", WIDTH * (1.0 - age / span), y(level)))
            .collect();
        points.extend(series.last().map(|(_, level)| format!("{WIDTH},{:.1}", y(level))));
        let points = points.join(" ");
        html! {
            svg class={ "chart " (self.name()) } viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } preserveAspectRatio="none"
                role="img" aria-label={ (self.name()) ", at most " (self.words(peak)) } {
                polygon points={ "0," (HEIGHT) " " (points) " " (WIDTH) "," (HEIGHT) } {}
                polyline points=(points) {}
            }
        }
    }

    pub fn figure(self, title: &str, now: &str, series: &Series) -> Markup {
        html! {
            figure.card {
                figcaption {
                    span { span.label { (title) } strong { (now) } }
                    span.quiet { "peak " (self.words(self.peak(series))) }
                }
                (self.line(series))
                div.axis { span { (text::age(span(series))) " ago" } span { "now" } }
            }
        }
    }
}

fn span(series: &Series) -> f64 {
    series.first().map_or(0.0, |(age, _)| *age).max(f64::EPSILON)
}
