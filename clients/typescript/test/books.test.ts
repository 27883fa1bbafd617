import assert from "node:assert/strict";
import { test } from "node:test";

import type { LogRecord } from "quipu";

import { Cluster, collect } from "./cluster.js";

const cluster = await Cluster.start();
const quipu = cluster.client();

const texts = (records: LogRecord[]) => records.map((record) => record.data.text());

async function filled(name: string, count: number) {
  const records = Array.from({ length: count }, (_, index) => ({ book: name, data: `${index}` }));
  return { book: quipu.book(name), seqs: (await quipu.append(records)).seqs };
}

test("text, bytes and tags come back as they were appended", async () => {
  const book = quipu.book("kinds");
  const tags = ["a+b &c=d/%", "🧶"];
  const bytes = Uint8Array.of(0xff, 0, 0xfe);
  const first = await book.append("\ufeffé\0🧶", { tags });
  const second = await book.append(bytes);
  await book.append('{"n":18446744073709551616}');
  await book.append("");
  const [text, binary, json, empty] = (await book.read()).records;
  assert.deepEqual([text?.seq, text?.time, text?.tags], [first.seq, first.time, tags]);
  assert.equal(text?.data.text(), "\ufeffé\0🧶");
  assert.deepEqual(binary?.data.bytes(), Buffer.from(bytes));
  assert.deepEqual(json?.data.json(), { n: 2n ** 64n });
  assert.equal(empty?.data.bytes().length, 0);
  assert.deepEqual(await book.get(second.seq), Buffer.from(bytes));
  assert.equal((await book.tail({ tag: tags[0] }))?.seq, first.seq);
});

test("ranges are read page after page, in both directions", async () => {
  const { book, seqs } = await filled("pages", 7);
  assert.equal(texts(await collect(book.records({ limit: 2 }))).join(""), "0123456");
  assert.equal(texts(await collect(book.records({ limit: 2, reverse: true }))).join(""), "6543210");
  const part = book.records({ from: seqs[2], to: seqs[4], limit: 2, consistency: "latest" });
  assert.equal(texts(await collect(part)).join(""), "234");
  assert.equal(await quipu.book("unwritten").tail(), undefined);
});

test("a failed guard names the record that won", async () => {
  const book = quipu.book("guarded");
  const { seq } = await book.append("a", { tags: ["x", "y"], ifTag: "x", ifLast: "0" });
  const lost = { name: "QuipuError", code: "condition_failed", status: 412, last: seq };
  await assert.rejects(book.append("b", { ifLast: "0" }), lost);
  const guards = [{ book: "guarded", tag: "y", last: "0" }];
  await assert.rejects(quipu.append([{ book: "other" }], { guards }), lost);
  await assert.rejects(book.append("c", { deadline: new Date(1) }), { code: "deadline_passed" });
});

test("a caller's idempotency key makes its own repeats count once", async () => {
  const book = quipu.book("keyed");
  const options = { idempotencyKey: "clé 🧶" };
  assert.deepEqual(await book.append("a", options), await book.append("a", options));
  await assert.rejects(book.append("b", options), { code: "key_reused" });
});

test("an append across colors reaches both", async () => {
  const { seqs } = await quipu.append([
    { book: "both", data: "here" },
    { book: "both@eu", tags: ["t"], data: Buffer.from("there") },
  ]);
  const tails = [await quipu.book("both").tail(), await quipu.book("both@eu").tail({ tag: "t" })];
  assert.deepEqual(
    tails.map((record) => [record?.seq, record?.data.text()]),
    [
      [seqs[0], "here"],
      [seqs[1], "there"],
    ],
  );
});

test("a whole color is read in its order", async () => {
  const { seqs } = await quipu.append([{ book: "x" }, { book: "y" }, { book: "x" }]);
  const records = await collect(quipu.color("main").subscribe({ from: seqs[0] }), 3);
  assert.equal(records.map(({ book }) => book).join(), "x,y,x");
});

test("a subscription brings old records and then new ones, until it is aborted", async () => {
  const { book } = await filled("followed", 2);
  const stop = new AbortController();
  const feed = book.subscribe({ signal: stop.signal });
  await feed.next();
  await feed.next();
  const waiting = feed.next();
  await book.append("new");
  assert.equal((await waiting).value?.data.text(), "new");
  const last = feed.next();
  stop.abort();
  await assert.rejects(last, { name: "AbortError" });
});

test("a trim that overtakes a subscriber is an error, and not a gap", async () => {
  const { book, seqs } = await filled("trimmed", 4);
  const feed = book.subscribe({ limit: 1 });
  await feed.next();
  await book.trim(seqs[3] ?? "");
  await assert.rejects(feed.next(), { code: "trimmed" });
  assert.deepEqual(texts((await book.read()).records), ["3"]);
});

test("auxiliary data, retention, listing and deletion", async () => {
  const { book, seqs } = await filled("kept@eu", 1);
  const [seq = ""] = seqs;
  assert.equal(await book.aux(seq), undefined);
  await book.setAux(seq, "view");
  assert.deepEqual(await book.aux(seq), Buffer.from("view"));
  const limits = { maxAge: "7d", maxBytes: 2n ** 53n + 1n } as const;
  await book.setRetention(limits);
  assert.deepEqual(await book.retention(), limits);
  await quipu.book("also@eu").append("");
  const listed = await collect(quipu.books({ color: "eu", limit: 1 }));
  assert.deepEqual(listed.at(-1), { name: "kept", last: seq, ...limits });
  await book.delete();
  assert.equal(await book.tail(), undefined);
});

test("bad input is refused with its cause", async () => {
  await assert.rejects(quipu.book("a/b").append("x"), { code: "invalid", message: /a\/b/ });
  await assert.rejects(quipu.book("b@nowhere").tail(), { code: "absent", message: /nowhere/ });
  const book = quipu.book("refusing");
  await assert.rejects(book.append("\ud800"), { code: "invalid", message: /surrogate/ });
  await assert.rejects(book.append("", { tags: ["\udc00"] }), { code: "invalid" });
  await assert.rejects(book.append("", { idempotencyKey: "a\r\nb" }), { code: "invalid" });
  await assert.rejects(book.append(Buffer.alloc(2 ** 20 + 1)), { code: "too_large" });
  await assert.rejects(book.append(Buffer.alloc(2 ** 25)), { code: "too_large" });
  await assert.rejects(book.read({ wait: "1.5s" }), { code: "invalid", message: /1\.5s/ });
  assert.throws(() => cluster.client({ url: "localhost:7400" }), { code: "invalid" });
  assert.equal(await book.tail(), undefined);
});
