// The real clients fit the stores' types. `tsc` checks this file; nothing runs it.
import type { DynamoDB } from "@aws-sdk/client-dynamodb";
import type { Cluster, Redis } from "ioredis";
import type { Db } from "mongodb";
import type { Client, Pool } from "pg";

import type { OutboxStore } from "../../src/fallback/types.js";
import { createDynamoOutboxStore } from "../../src/stores/dynamodb.js";
import { createMongoOutboxStore } from "../../src/stores/mongodb.js";
import { createPostgresOutboxStore } from "../../src/stores/postgres.js";
import { createRedisOutboxStore } from "../../src/stores/redis.js";
import { createRelayOutboxStore } from "../../src/stores/relay.js";

export function stores(pg: Pool | Client, redis: Redis | Cluster, db: Db, dynamo: DynamoDB): OutboxStore[] {
  return [
    createPostgresOutboxStore(pg),
    createRelayOutboxStore(pg),
    createRedisOutboxStore(redis),
    createMongoOutboxStore(db),
    createDynamoOutboxStore(dynamo),
  ];
}
