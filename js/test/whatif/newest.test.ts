import { expect, test } from "vitest";
import type { Host } from "../../src/state/host";
import type { AskOdds } from "../../src/state/protocol";
import { Newest } from "../../src/whatif/newest";

const settle = () => new Promise((done) => setTimeout(done));

function slowHost() {
  const asked: { question: AskOdds; resolve(answer: unknown): void; reject(error: Error): void }[] =
    [];
  const ask = (question: AskOdds) =>
    new Promise((resolve, reject) => asked.push({ question, resolve, reject }));
  const newest = new Newest<AskOdds>({ ask } as unknown as Host);
  const get = (scale: number, basis: unknown = 0, sample = 0) =>
    newest.get({ kind: "odds", sample, position: null, draft: { id: "a", scale } }, basis);
  return { asked, newest, get };
}

test("of the questions that come up during a run, only the newest is asked", async () => {
  const { asked, get } = slowHost();
  for (const scale of [1, 2, 3]) {
    get(scale);
    await settle();
  }
  asked[0]?.resolve("one");
  await settle();
  expect(asked.map(({ question }) => question.draft?.scale)).toEqual([1, 3]);
  expect(get(3)).toEqual({ answer: "one", stale: true });
  asked[1]?.resolve("three");
  await settle();
  expect(get(3)).toMatchObject({ answer: "three", stale: false });
});

test("an answer is stale after a change, and is never shown for another sample", async () => {
  const { asked, get } = slowHost();
  get(1);
  await settle();
  asked[0]?.resolve("one");
  await settle();
  expect(get(1, null)).toEqual({ answer: "one", stale: true });
  await settle();
  expect(asked).toHaveLength(1);
  expect(get(1, 0, 5)).toEqual({ answer: undefined, stale: true });
});

test("a stopped question is asked again only on request", async () => {
  const { asked, newest, get } = slowHost();
  get(1);
  await settle();
  asked[0]?.reject(new Error("Stopped."));
  await settle();
  expect(get(1)).toMatchObject({ error: "Stopped.", stale: false });
  newest.retry();
  get(1);
  await settle();
  expect(asked).toHaveLength(2);
});
