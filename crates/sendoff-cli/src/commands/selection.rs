//! The flags that choose messages, and finding them.

use miette::IntoDiagnostic;
use sendoff_relay::config::ConfigError;
use sendoff_relay::operations::{Change, Filter, Operations, Walk};

use crate::progress::Progress;

#[derive(clap::Args, Default, PartialEq)]
pub struct Selection {
    /// Only this queue's
    #[arg(long, value_name = "NAME")]
    pub queue: Option<String>,

    /// Only this topic's; `*` stands for any text
    #[arg(long)]
    topic: Option<String>,

    /// Only those with this key
    #[arg(long)]
    key: Option<String>,

    /// Sent at or after this: an age such as 15m, or a time such as '2026-03-01 14:30', in UTC
    #[arg(long, value_name = "TIME", alias = "from")]
    since: Option<String>,

    /// Sent before this
    #[arg(long, value_name = "TIME", alias = "to")]
    until: Option<String>,
}

impl Selection {
    pub async fn filter(self, operations: &Operations) -> miette::Result<Filter> {
        let time = async |flag, text: Option<String>| -> miette::Result<_> {
            let Some(text) = text else { return Ok(None) };
            let time = operations.time(&text).await.into_diagnostic()?;
            Ok(Some(time.ok_or_else(|| {
                ConfigError::new("this is not a time", Operations::TIME_HELP).at(flag)
            })?))
        };
        let (since, until) =
            (time("--since", self.since).await?, time("--until", self.until).await?);
        if since.zip(until).is_some_and(|(since, until)| since >= until) {
            return Err(ConfigError::new(
                "--since is not before --until",
                "swap them: --since 2h --until 1h",
            )
            .into());
        }
        Ok(Filter {
            queue: self.queue,
            topic: self.topic,
            key: self.key,
            since,
            until,
            ..Filter::default()
        })
    }
}

/// The ids of the walk's first `limit` messages.
pub async fn collect(
    operations: &Operations,
    mut walk: Walk,
    limit: usize,
) -> miette::Result<Vec<i64>> {
    let (mut ids, mut progress) = (Vec::new(), Progress::new("searching"));
    while !walk.is_done() && ids.len() < limit {
        let wanted = (limit - ids.len()).min(10 * Change::BATCH);
        ids.extend(operations.step(&mut walk, wanted).await.into_diagnostic()?);
        progress.show(walk.progress());
    }
    Ok(ids)
}
