import { setTimeout as sleep } from "node:timers/promises";

type Call = (input: never) => Promise<unknown>;

/** A `DynamoDB` of `@aws-sdk/client-dynamodb`. Unlike `DynamoDBClient`, it can be used without importing the SDK. */
export type DynamoClient = Record<"createTable" | "describeTable" | "putItem" | "updateItem" | "deleteItem" | "query", Call>;

export type Item = Record<string, { S?: string; N?: string } | undefined>;
export type Values = Record<string, string | number | undefined>;

type Description = { Table: { TableStatus: string; GlobalSecondaryIndexes?: { IndexName: string }[] } };

const INDEX = "status-createdAt-index";
const CREATION_MS = 300_000;

export function toItem(values: Values): Item {
  const present = Object.entries(values).filter(([, value]) => value !== undefined);
  return Object.fromEntries(present.map(([name, value]) => [name, typeof value === "number" ? { N: String(value) } : { S: value }]));
}

/** A table in the shape that `bullmq-outbox` uses. */
export class Table {
  constructor(
    private readonly client: DynamoClient,
    private readonly name: string,
  ) {}

  async setUp(): Promise<void> {
    for (const deadline = Date.now() + CREATION_MS; Date.now() < deadline; ) {
      const found = await this.unless<Description>("ResourceNotFoundException", "describeTable", {});
      if (found && found.Table.TableStatus !== "CREATING") {
        if (found.Table.GlobalSecondaryIndexes?.some((index) => index.IndexName === INDEX)) return;
        throw new Error(`sendoff: table ${JSON.stringify(this.name)} has no index "${INDEX}"; add it, or name a new table`);
      }
      if (!found) await this.create();
      await sleep(found ? 1000 : 100);
    }
    throw new Error(`sendoff: DynamoDB is still creating table ${JSON.stringify(this.name)}; call setUp() again`);
  }

  async insert(values: Values): Promise<void> {
    const input = { Item: toItem(values), ConditionExpression: "attribute_not_exists(PK)" };
    await this.unless("ConditionalCheckFailedException", "putItem", input);
  }

  /** Returns the new item, or nothing if `condition` does not hold. That may name `#status` and the `operands`. */
  async update(key: Item, changes: Values, condition: string, operands: Values): Promise<Item | undefined> {
    const names = Object.keys(changes);
    const updated = await this.unless<{ Attributes: Item }>("ConditionalCheckFailedException", "updateItem", {
      Key: key,
      UpdateExpression: `SET ${names.map((name) => `#${name} = :${name}`).join(", ")}`,
      ConditionExpression: condition,
      ExpressionAttributeNames: Object.fromEntries([...names, "status"].map((name) => [`#${name}`, name])),
      ExpressionAttributeValues: toItem({ ...Object.fromEntries(names.map((name) => [`:${name}`, changes[name]])), ...operands }),
      ReturnValues: "ALL_NEW",
    });
    return updated?.Attributes;
  }

  async delete(key: Item): Promise<void> {
    await this.call("deleteItem", { Key: key });
  }

  /** Oldest first. The index lags behind the table, so an item may have moved on. */
  async *withStatus(status: string, pageSize: number): AsyncGenerator<Item[]> {
    let after: Item | undefined;
    do {
      const page = await this.call<{ Items: Item[]; LastEvaluatedKey?: Item }>("query", {
        IndexName: INDEX,
        KeyConditionExpression: "#status = :status",
        ExpressionAttributeNames: { "#status": "status" },
        ExpressionAttributeValues: toItem({ ":status": status }),
        ExclusiveStartKey: after,
        Limit: pageSize,
      });
      yield page.Items;
      after = page.LastEvaluatedKey;
    } while (after);
  }

  private async create(): Promise<void> {
    const keys = (hash: string, range: string): object[] => [
      { AttributeName: hash, KeyType: "HASH" },
      { AttributeName: range, KeyType: "RANGE" },
    ];
    await this.unless("ResourceInUseException", "createTable", {
      BillingMode: "PAY_PER_REQUEST",
      AttributeDefinitions: ["PK", "SK", "status", "createdAt"].map((AttributeName) => ({ AttributeName, AttributeType: "S" })),
      KeySchema: keys("PK", "SK"),
      GlobalSecondaryIndexes: [{ IndexName: INDEX, KeySchema: keys("status", "createdAt"), Projection: { ProjectionType: "ALL" } }],
    });
  }

  private call<Output>(method: keyof DynamoClient, input: object): Promise<Output> {
    return this.client[method]({ TableName: this.name, ...input } as never) as Promise<Output>;
  }

  private async unless<Output>(expected: string, method: keyof DynamoClient, input: object): Promise<Output | undefined> {
    try {
      return await this.call<Output>(method, input);
    } catch (error) {
      if ((error as Error).name !== expected) throw error;
      return undefined;
    }
  }
}
