//! A relay process around the real owner: heartbeat, horizon and poll. There is no full scan to hide a wrong floor.

use std::sync::Arc;
use std::time::Duration;

use sendoff_relay::assign;
use sendoff_relay::delivery::{Activity, Bell, Fault, Ledger, Owner, TransactionId};
use sendoff_relay::message::QueueName;
use sendoff_relay::outbox::{QueueRow, RelayRow};
use tokio::sync::Semaphore;
use tokio::task::spawn_local;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::postgres::Outbox;
use crate::world::World;

const LEASE: Duration = Duration::from_secs(3);
const ROUND: Duration = Duration::from_millis(400);

struct Running {
    bell: Arc<Bell>,
    stop: CancellationToken,
    task: AbortOnDropHandle<()>,
}

pub async fn run(outbox: Outbox) {
    let mut running = None;
    loop {
        let _ = tend_lease(&outbox, &mut running).await;
        if let Some(Running { bell, .. }) = &running {
            let _ = watch_horizon(&outbox).await;
            let _ = poll(&outbox, bell).await;
        }
        sleep(ROUND).await;
    }
}

async fn tend_lease(outbox: &Outbox, running: &mut Option<Running>) -> Result<(), Fault> {
    let me = outbox.relay;
    let renew = move |world: &mut World| {
        world.postgres.heartbeats.insert(me, Instant::now() + LEASE);
        world.postgres.heartbeats.retain(|_, expiry| *expiry > Instant::now());
        let relays = world.postgres.heartbeats.keys().map(|id| RelayRow {
            id: *id,
            serves: vec!["*".into()],
            feeds: vec![],
            reaches_destinations: true,
        });
        let queue = QueueRow {
            paused: false,
            revivals: 0,
            name: QueueName::new("orders"),
            owner: world.postgres.owner,
            bell: Default::default(),
        };
        Ok((relays.collect::<Vec<_>>(), [queue]))
    };
    let (relays, queues) = outbox.network.call(renew).await?;
    let assignment = assign(me, &relays, &queues);
    let (mut keep, hand_over) = (!assignment.keep.is_empty(), !assignment.hand_over.is_empty());
    running.take_if(|running| !(keep || hand_over) || running.task.is_finished());

    match running {
        Some(running) if hand_over => running.stop.cancel(),
        None if hand_over => outbox
            .network
            .call(move |world| Ok(world.postgres.owner.take_if(|id| *id == me)))
            .await
            .map(drop)?,
        _ => {}
    }
    if !assignment.take.is_empty() {
        let acquire = move |world: &mut World| {
            let postgres = &mut world.postgres;
            let expiry = postgres.owner.and_then(|owner| postgres.heartbeats.get(&owner));
            let free = expiry.is_none_or(|expiry| *expiry <= Instant::now());
            if free {
                (postgres.owner, postgres.fence.0) = (Some(me), postgres.fence.0 + 1);
            }
            Ok(free)
        };
        keep = outbox.network.call(acquire).await?;
    }
    if keep && running.is_none() {
        *running = Some(start(outbox));
    }
    Ok(())
}

fn start(outbox: &Outbox) -> Running {
    let (bell, stop) = (Arc::new(Bell::default()), CancellationToken::new());
    let owner = Owner {
        queue: QueueName::new("orders"),
        ledger: outbox.clone(),
        destination: outbox.network.clone(),
        bell: bell.clone(),
        memory: Arc::new(Semaphore::new(2)),
        window: outbox.batch_size,
        meter: Default::default(),
    };
    let stopping = stop.clone();
    Running {
        bell,
        stop,
        task: AbortOnDropHandle::new(spawn_local(async move { owner.run(&stopping).await })),
    }
}

async fn watch_horizon(outbox: &Outbox) -> Result<(), Fault> {
    let generation = || {
        outbox.sight();
        outbox.horizon.borrow().0
    };
    let before = generation();
    let observe = |world: &mut World| {
        let postgres = &world.postgres;
        Ok((
            TransactionId(
                postgres.running.first().copied().unwrap_or(postgres.last_transaction + 1),
            ),
            postgres.last_id,
        ))
    };
    let (oldest_running, last_id) = outbox.network.call(observe).await?;
    if generation() == before && outbox.horizon.borrow_mut().1.observe(oldest_running, last_id) {
        let take_id = |world: &mut World| {
            world.postgres.last_transaction += 1;
            Ok(TransactionId(world.postgres.last_transaction))
        };
        let witness = outbox.network.call(take_id).await?;
        if generation() == before {
            outbox.horizon.borrow_mut().1.propose(witness);
        }
    }
    Ok(())
}

async fn poll(outbox: &Outbox, bell: &Bell) -> Result<(), Fault> {
    match bell.activity() {
        Activity::Stalled => {}
        Activity::Busy => bell.ring(),
        Activity::Idle => {
            let scan = bell.start_scan(outbox.sight());
            match outbox
                .network
                .call(move |world| Ok(world.postgres.pending(scan.from).next().is_some()))
                .await?
            {
                true => bell.ring(),
                false => bell.end_scan(scan, None),
            }
        }
    }
    Ok(())
}
