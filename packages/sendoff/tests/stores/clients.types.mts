// Compiled by types.test.mjs, and never run.
import type { DynamoDB } from "@aws-sdk/client-dynamodb";
import type { Cluster, Redis } from "ioredis";
import type { Db } from "mongodb";
import type { Client, Pool } from "pg";

import type { OutboxStore } from "sendoff";
import { createDynamoOutboxStore } from "sendoff/stores/dynamodb";
import { createMongoOutboxStore } from "sendoff/stores/mongodb";
import { createPostgresOutboxStore } from "sendoff/stores/postgres";
import { createRedisOutboxStore } from "sendoff/stores/redis";
import { createRelayOutboxStore } from "sendoff/stores/relay";

export function stores(pg: Pool | Client, redis: Redis | Cluster, db: Db, dynamo: DynamoDB): OutboxStore[] {
  return [
    createPostgresOutboxStore(pg),
    createRelayOutboxStore(pg),
    createRedisOutboxStore(redis),
    createMongoOutboxStore(db),
    createDynamoOutboxStore(dynamo),
  ];
}
