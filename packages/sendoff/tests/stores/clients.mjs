// How a user opens each store. `name` keeps one test's entries from another's.
export const connect = {
  async postgres(url) {
    const [{ default: pg }, { createPostgresOutboxStore }] = await Promise.all([import("pg"), import("sendoff/stores/postgres")]);
    const client = new pg.Pool({ connectionString: url, max: 4 });
    // `end` resolves before the sockets have closed, and the server's shutdown may reach them first.
    const close = () => client.on("error", () => {}).end();
    return { client, store: (table) => createPostgresOutboxStore(client, { table }), close };
  },

  async redis(url) {
    const [{ Redis }, { createRedisOutboxStore }] = await Promise.all([import("ioredis"), import("sendoff/stores/redis")]);
    const client = new Redis(url);
    return { client, store: (prefix) => createRedisOutboxStore(client, { prefix }), close: () => client.quit() };
  },

  async mongodb(url) {
    const [{ MongoClient }, { createMongoOutboxStore }] = await Promise.all([import("mongodb"), import("sendoff/stores/mongodb")]);
    const mongo = await MongoClient.connect(url);
    const client = mongo.db("shop");
    return { client, store: (collection) => createMongoOutboxStore(client, { collection }), close: () => mongo.close() };
  },

  async dynamodb(endpoint) {
    process.env.AWS_EC2_METADATA_DISABLED = "true";
    const { DynamoDB } = await import("@aws-sdk/client-dynamodb");
    const { createDynamoOutboxStore } = await import("sendoff/stores/dynamodb");
    const credentials = { accessKeyId: "dummy", secretAccessKey: "dummy" };
    const client = new DynamoDB({ endpoint, region: "us-east-1", credentials, defaultsMode: "standard" });
    return { client, store: (table) => createDynamoOutboxStore(client, table), close: () => client.destroy() };
  },

  async sqlite(file) {
    const [{ default: Database }, { createSqliteOutboxStore }] = await Promise.all([import("better-sqlite3"), import("sendoff/stores/sqlite")]);
    const client = new Database(file);
    client.pragma("journal_mode = wal");
    return { client, store: (table) => createSqliteOutboxStore(client, { table }), close: () => client.close() };
  },
};
