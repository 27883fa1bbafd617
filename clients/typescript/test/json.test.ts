import assert from "node:assert/strict";
import { test } from "node:test";

import { Decimal, parseJson, stringifyJson } from "quipu";

test("numbers that a double holds stay numbers", () => {
  const numbers = [0, -1, 1.5, 0.1 + 0.2, 2 ** 53 - 1, 1e21, 1e300, 5e-324, 1 / 3];
  assert.deepEqual(parseJson(stringifyJson(numbers)), numbers);
  assert.deepEqual(parseJson("[1.500000000000000000, 0e999]"), [1.5, 0]);
});

test("numbers that a double would round are kept exactly", () => {
  const decimals = ["0.12345678901234567890123", "1e400", "-1E-400", "9007199254740993.0"];
  const text = `[9007199254740993,-18446744073709551616,${decimals.join(",")}]`;
  const exact = [9007199254740993n, -(2n ** 64n), ...decimals.map((each) => new Decimal(each))];
  assert.deepEqual(parseJson(text), exact);
  assert.equal(stringifyJson(exact), text);
  assert.equal(parseJson("9007199254740993"), 9007199254740993n);
});

test("digits in strings and names stay text", () => {
  const text = String.raw`{"a\\":"\":12345678901234567890"," 12345678901234567890":[1e400]}`;
  assert.equal(stringifyJson(parseJson(text)), text);
});

test("a member named __proto__ is only a member", () => {
  const text = '{"__proto__":{"n":12345678901234567890}}';
  assert.equal(Object.getPrototypeOf(parseJson(text)), Object.prototype);
  assert.equal(stringifyJson(parseJson(text)), text);
});

test("what JSON cannot hold is refused, and not turned into null", () => {
  assert.throws(() => stringifyJson({ n: NaN }), { code: "invalid" });
  assert.throws(() => new Decimal('1,"x":2'), { code: "invalid" });
  assert.throws(() => parseJson("[01234567890123456789]"), SyntaxError);
});
