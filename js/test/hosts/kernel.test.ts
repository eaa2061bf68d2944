import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { KernelHost, type Model } from "../../src/hosts/kernel";
import { decode } from "../../src/hosts/wire";
import type { Incoming } from "../../src/state/protocol";
import { snapshotOf } from "../fixtures";

class FakeModel implements Model {
  readonly sent: { type: string; client: string; seq?: number; sent?: number }[] = [];
  alive = true;
  private readonly traits = new Map<string, unknown>();
  private readonly listeners = new Map<string, Parameters<Model["on"]>[1]>();

  constructor() {
    for (const [name, value] of Object.entries(snapshotOf())) this.set(name, value);
  }

  get client() {
    return this.sent[0]?.client ?? "";
  }
  get = (name: string) => this.traits.get(name);
  on: Model["on"] = (event, listener) => void this.listeners.set(event, listener);
  send(content: unknown) {
    if (!this.alive) throw new Error("Cannot send");
    this.sent.push(content as (typeof this.sent)[number]);
  }
  set(name: string, value: unknown) {
    this.traits.set(`_${name}`, { json: JSON.stringify(value), buffers: [] });
  }
  emit(event: string, content: object = {}) {
    this.listeners.get(event)?.({ client: this.client, ...content } as Incoming, []);
  }
  publish(version: number, handled: number) {
    this.set("status", { ...snapshotOf().status, version, handled: { [this.client]: handled } });
    this.emit("change:_status");
  }
  reply(seq: number, version: number, error?: string) {
    this.emit("msg:custom", { type: "reply", seq, version, json: "null", error });
  }
  pong(version = 1) {
    const ping = this.sent.findLast(({ type }) => type === "ping");
    this.emit("msg:custom", { type: "pong", sent: ping?.sent, version });
  }
}

function connected(model = new FakeModel()) {
  const host = new KernelHost(model, new AbortController().signal);
  model.pong();
  return { model, host };
}

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test("a command stays pending until the traits include it, even if its reply comes first", async () => {
  const { model, host } = connected();
  const done = host.send({ kind: "undo", edit: "a" });
  model.reply(1, 2);
  expect(host.pending.value).toHaveLength(1);
  model.publish(2, 1);
  await expect(done).resolves.toBeNull();
  expect(host.pending.value).toHaveLength(0);
});

test("traits that are set just after the status belong to its update", async () => {
  const { model, host } = connected();
  model.publish(2, 0);
  model.set("messages", [1]);
  await Promise.resolve();
  expect(host.snapshot.value.messages).toEqual([1]);
});

test("a refusal rejects with Python's words, and another page's reply is ignored", async () => {
  const { model, host } = connected();
  const done = host.send({ kind: "save" });
  model.publish(2, 1);
  model.emit("msg:custom", { type: "reply", client: "other", seq: 1, version: 2, json: "null" });
  model.reply(1, 2, "read-only");
  await expect(done).rejects.toThrow("read-only");
});

test("a request is sent again under its number only once a later ping has been answered", () => {
  const { model, host } = connected();
  const requests = () => model.sent.filter(({ type }) => type === "request").map(({ seq }) => seq);
  void host.send({ kind: "undo", edit: "a" });
  vi.advanceTimersByTime(10_000);
  void host.send({ kind: "redo", edit: "a" });
  expect(requests()).toEqual([1, 2]);
  model.pong();
  expect(requests()).toEqual([1, 2, 1]);
});

test("a dropped update is asked for again", () => {
  const { model, host } = connected();
  void host.send({ kind: "undo", edit: "a" });
  model.reply(1, 2);
  vi.advanceTimersByTime(2_000);
  model.pong(2);
  expect(model.sent.at(-1)?.type).toBe("resend");
});

test("a head stands in for a bulk value until that comes, and other parts keep their identity", () => {
  const model = new FakeModel();
  model.set("messages", { $bulk: "x", head: [1] });
  const { host } = connected(model);
  const before = host.snapshot.value;
  expect([before.messages, model.sent.at(-1)?.type]).toEqual([[1], "resend"]);
  model.emit("msg:custom", { type: "bulk", id: "x", json: "[1, 2]" });
  expect(host.snapshot.value.messages).toEqual([1, 2]);
  expect(host.snapshot.value.tokens).toBe(before.tokens);
});

test("without a kernel nothing is left pending, and the link comes back with it", async () => {
  const { model, host } = connected();
  model.alive = false;
  await expect(host.send({ kind: "undo", edit: "a" })).rejects.toThrow("did not reach Python");
  expect([host.link.value, host.pending.value]).toEqual(["lost", []]);
  model.alive = true;
  vi.advanceTimersByTime(2_000);
  model.pong();
  void host.send({ kind: "undo", edit: "a" });
  expect(model.sent.at(-1)).toMatchObject({ type: "request", seq: 1 });
});

test("a request that would break the connection is refused, and uses no number", async () => {
  const { model, host } = connected();
  await expect(host.send({ kind: "color", key: "x".repeat(4e6) })).rejects.toThrow("too large");
  void host.send({ kind: "undo", edit: "a" });
  expect(model.sent.at(-1)).toMatchObject({ seq: 1 });
});

test("arrays are read from a view at an odd offset, and from a bare buffer", () => {
  const bytes = Uint8Array.of(9, 1, 0, 0, 0, 9).buffer;
  const json = JSON.stringify([0, 1].map((buffer) => ({ $array: "int32", buffer })));
  const decoded = decode({ json, buffers: [new DataView(bytes, 1, 4), Int32Array.of(2).buffer] });
  expect(decoded).toEqual([Int32Array.of(1), Int32Array.of(2)]);
});
