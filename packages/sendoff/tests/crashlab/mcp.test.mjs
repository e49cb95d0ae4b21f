import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { emptyProject } from "../support/project.mjs";
import { binary } from "../support/servers.mjs";

describe("sendoff crashlab mcp", () => {
  const client = new Client({ name: "test", version: "1" });
  const call = (name, args = {}) => client.callTool({ name, arguments: args });

  const transport = new StdioClientTransport({ command: binary("sendoff"), args: ["crashlab", "mcp"], stderr: "pipe" });
  let logged = "";
  transport.stderr.on("data", (lines) => (logged += lines));

  before(() => client.connect(transport));
  after(() => client.close());

  it("lists its tools and the scenarios", async () => {
    const { tools } = await client.listTools();
    assert.deepEqual(tools.map((tool) => tool.name), ["run_crash_lab", "run_demo", "explain_report", "list_scenarios"]);
    assert.equal((await call("list_scenarios")).structuredContent.scenarios.length, 11);
  });

  it("runs the demo, and explains its report", async () => {
    const { broken, fixed } = (await call("run_demo")).structuredContent;
    assert.equal(fixed.summary.passed, 11);
    const bare = { scenarios: broken.scenarios.map(({ id, status }) => ({ id, status })) };
    const { failures } = (await call("explain_report", { report: bare })).structuredContent;
    assert.match(failures.find(({ id }) => id === "duplicate-concurrent").fix, /unique constraint/);
  });

  it("runs a config file, and gives its failures as data", async () => {
    let credits = 0;
    const server = createServer((request, response) => {
      credits = { "/reset": 0, "/hook": credits + 100, "/state": credits }[request.url];
      request.resume().on("end", () => response.end(JSON.stringify({ credits })));
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    const at = `http://127.0.0.1:${server.address().port}`;
    const config = `url = "${at}/hook"\nprovider = "github"\nsecret = "s"\nevent = { body = "{}" }
      reset.url = "${at}/reset"\nobserve.url = "${at}/state"\nexpect.credits = 100`;
    const config_path = join(emptyProject({ "crashlab.toml": config }), "crashlab.toml");
    const result = await call("run_crash_lab", { config_path, only: ["duplicate-sequential"] }).finally(() => server.close());
    const [{ status, expected, actual }] = result.structuredContent.scenarios;
    assert.deepEqual([result.isError, status, expected, actual], [false, "fail", { credits: 100 }, { credits: 300 }]);
  });

  it("takes no command line", async () => {
    const mark = join(emptyProject({}), "mark");
    for (const args of [{ config_path: `x; touch ${mark}` }, { config_path: "x", command: `touch ${mark}` }, {}]) {
      const { isError, structuredContent } = await call("run_crash_lab", args);
      assert.ok(isError && structuredContent.help);
    }
    assert.ok(!existsSync(mark));
  });

  it("logs nothing", () => assert.equal(logged, ""));
});
