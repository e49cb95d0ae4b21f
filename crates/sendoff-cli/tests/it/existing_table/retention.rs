use std::time::Duration;

use sendoff_relay::config::Table;

use super::shop::{Shop, table};

#[tokio::test]
async fn only_expired_rows_are_deleted_even_behind_rows_that_stay() {
    let shop = Shop::open().await;
    shop.run(
        "insert into outbox (topic, created_at, published_at)
         select topic, '2001-01-01', now() - age
         from (values (1, 'old', interval '2h'), (2, 'unpublished', null), (3, 'recent', '1m'), (4, 'old', '2h'))
             kinds (place, topic, age), generate_series(1, 600)
         order by place",
    )
    .await;
    for retention in [None, Some(Duration::MAX)] {
        let mover = shop.inspect(&Table { retention, ..table() }).await.unwrap();
        assert_eq!(mover.delete_expired(&shop.database).await.unwrap(), 0);
    }
    let mover = shop
        .inspect(&Table { retention: Some(Duration::from_secs(3600)), ..table() })
        .await
        .unwrap();
    for _ in 0..12 {
        assert!(mover.delete_expired(&shop.database).await.unwrap() <= 500);
    }
    let left = "select topic || count(*) from outbox group by topic order by topic";
    assert_eq!(shop.texts(left).await, ["recent600", "unpublished600"]);
}
