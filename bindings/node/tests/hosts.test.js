// What a host process does around its relay: it uses the file itself, and it exits.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { after, test } from "node:test";
import { promisify } from "node:util";

import { Relay } from "relay-embed";

const folder = mkdtempSync(join(tmpdir(), "relay-embed-"));
after(() => rmSync(folder, { recursive: true }));

const sqlite = await import("node:sqlite").catch(() => undefined);
const IMPORT = `const { Relay } = await import(${JSON.stringify(import.meta.resolve("relay-embed"))});`;

/** Runs a module in a process of its own, which must exit with 0. */
async function script(source, ...words) {
  const command = ["--input-type=module", "--eval", IMPORT + source, ...words];
  return (await promisify(execFile)(process.execPath, command, { timeout: 60_000 })).stdout;
}

const WRITER = `
  const [path, name] = process.argv.slice(1);
  const me = await (await Relay.open(path)).workspace("shop").open({ provider: "test", nativeSessionId: name });
  for (let nth = 0; nth < 30; nth++) console.log((await me.post({ kind: "note", text: name })).messageId);
`;

test("the host's own SQLite beside three writing processes loses nothing", { skip: !sqlite }, async () => {
  mkdirSync(join(folder, "store"));
  const path = join(folder, "store", "relay.db");
  const me = await (await Relay.open(path)).workspace("shop").open({ provider: "test" });
  const confirmed = [];
  let writing = 3;
  const writers = ["a", "b", "c"].map(async (name) => {
    try {
      // Each exit is a chance for a process to take itself for the last user.
      for (let turn = 0; turn < 4; turn++) confirmed.push(...(await script(WRITER, path, name)).trim().split("\n"));
    } finally {
      writing--;
    }
  });
  const own = (work) => {
    const connection = new sqlite.DatabaseSync(path, { timeout: 60_000 });
    try {
      return work(connection);
    } finally {
      connection.close();
    }
  };
  let rows = 0;
  for (; writing > 0; rows++) {
    const sent = me.post({ kind: "note", text: "From the host" });
    own((it) => it.exec("CREATE TABLE IF NOT EXISTS app_rows (n); INSERT INTO app_rows VALUES (1)"));
    cpSync(join(folder, "store"), join(folder, "copy"), { recursive: true });
    confirmed.push((await sent).messageId);
  }
  await Promise.all(writers);

  const column = (sql) => own((it) => it.prepare(sql).all()).map((row) => Object.values(row)[0]);
  assert.deepEqual(column("PRAGMA integrity_check"), ["ok"]);
  assert.deepEqual(column("SELECT count(*) FROM app_rows"), [rows]);
  assert.deepEqual(column("SELECT body ->> 'id' FROM messages").sort(), confirmed.sort());
});

const BUSY = `
  const me = await (await Relay.open(":memory:")).workspace("shop").open({ provider: "test" });
  void me.wait();
  for (let nth = 0; nth < 8; nth++) void (async () => { for (;;) await me.check(); })();
  await me.check();
`;
const inWorker = (source) => `
  const { Worker } = await import("node:worker_threads");
  const url = new URL("data:text/javascript," + encodeURIComponent(${JSON.stringify(IMPORT + source)}));
  const worker = new Worker(url, { execArgv: [], stdout: true });
`;
const ENDINGS = {
  "process.exit with calls under way": `${BUSY} process.exit(0);`,
  "a worker thread that exits": inWorker(`${BUSY} process.exit(0);`),
  "a worker thread that is terminated": `${inWorker(`${BUSY} console.log();`)}
    worker.stdout.once("data", () => worker.terminate());`,
};

for (const [ending, source] of Object.entries(ENDINGS)) {
  test(`nothing aborts at ${ending}`, async () => {
    const said = await Promise.all(Array.from({ length: 6 }, () => script(source)));
    assert.deepEqual(said, Array(6).fill(""));
  });
}
