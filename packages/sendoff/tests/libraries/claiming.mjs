import assert from "node:assert/strict";
import { it } from "node:test";
import { claim, runOnce } from "sendoff";
import { eventually } from "../support/servers.mjs";

export function claiming(scene) {
  const once = (work, database = scene.library.database) =>
    runOnce({ database, consumer: scene.name, messageId: "m" }, work);
  const act = (tx) => scene.library.execute(tx, `insert into effects values ('${scene.name}')`);
  const effects = async () => (await scene.rows("select from effects where name = $1", scene.name)).length;
  const waiting = async () => (await scene.rows("select from pg_stat_activity where wait_event = 'transactionid'")).length;

  it("grants a claim once for each consumer and message", async () => {
    const claims = [[scene.name, "? $1 :a"], [scene.name, "? $1 :a"], [scene.name, "b"], [`${scene.name}b`, "b"]];
    const answers = [];
    for (const pair of claims) answers.push(await scene.library.transaction((tx) => claim(tx, ...pair)));
    assert.deepEqual(answers, [true, false, true, true]);
    await assert.rejects(claim(scene.library.database, scene.name, "c"), { code: "SENDOFF_NOT_A_TRANSACTION" });
  });

  it("has one effect when an attempt fails while twenty copies wait", async () => {
    let copies;
    let claimed;
    const started = new Promise((resolve) => (claimed = resolve));
    const failing = once(async (tx) => {
      await act(tx);
      claimed();
      await eventually("twenty waiting copies", async () => (await waiting()) === 20);
      throw new Error("declined");
    });
    const others = started.then(async () => {
      copies = await Promise.all(Array.from({ length: 20 }, () => once((tx) => act(tx).then(() => "done"))));
    });
    await assert.rejects(failing, /declined/);
    await others;
    assert.deepEqual(copies.filter((copy) => !copy.duplicate), [{ duplicate: false, result: "done" }]);
    assert.equal(await effects(), 1);
  });

  it("fails an attempt that caught an SQL error, and takes its retry", async () => {
    const careless = once(async (tx) => {
      await act(tx);
      await scene.library.execute(tx, "select 1 / 0").catch(() => {});
    });
    await assert.rejects(careless, /aborted|division by zero/);
    assert.equal((await once(act)).duplicate, false);
    assert.equal(await effects(), 1);
  });

  it("fails an attempt that rolls itself back", async () => {
    await assert.rejects(once((tx) => (tx.rollback ? tx.rollback() : scene.library.execute(tx, "rollback"))));
    assert.equal((await once(act)).duplicate, false);
  });

  it("starts its transaction with a function, but not inside another transaction", async () => {
    await scene.library.transaction((tx) => assert.rejects(once(act, tx), { code: "SENDOFF_NOT_A_DATABASE" }));
    await once(act, scene.library.transaction);
    assert.deepEqual(await once(act), { duplicate: true });
    assert.equal(await effects(), 1);
  });
}
