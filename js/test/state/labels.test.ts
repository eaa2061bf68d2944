import { expect, test } from "vitest";
import type { History } from "../../src/state/protocol";
import { snapshotOf, stateWith } from "../fixtures";

/** `tags` gives the samples that have each name. */
function labelled(
  given: string[],
  tags: Record<string, number[]>,
  renames: History["renames"] = [],
) {
  const { options, catalog, history } = snapshotOf();
  const { host, state } = stateWith({ options: { ...options, labels: given } });
  const publish = (now: typeof tags, done: typeof renames = []) => {
    const listed = Object.entries(now).map(([name, samples]) => ({
      ...{ name, count: samples.length, samples: Int32Array.from(samples) },
    }));
    host.publish({
      catalog: { ...catalog, tags: listed, protected: ["assistant"] },
      history: { ...history, renames: done },
    });
  };
  publish(tags, renames);
  const { labels, editing } = state;
  /** The armed label has a star. */
  const keys = () =>
    labels.all.value
      .map(({ name, digit }) => `${digit ?? ""}${name}${labels.armed.value === name ? "*" : ""}`)
      .join(" ");
  keys();
  return { host, state, labels, editing, publish, keys };
}

const RENAME = { name: "city", to: "place", sample: 0 };

test("labels keep their key when another goes, and a new one takes the free key", () => {
  const { publish, keys } = labelled([], { a: [0], b: [0], c: [0] });
  publish({ new: [0], c: [0], a: [0] });
  expect(keys()).toBe("1a 2new 3c");
});

test("nine labels get keys, and a role gets none", () => {
  expect(labelled(["assistant", ..."abcdefghij"], {}).keys()).toBe(
    "1a 2b 3c 4d 5e 6f 7g 8h 9i assistant j",
  );
});

test.each([
  [{ city: [0] }, { place: [0] }, "1verb 2place*"],
  [{ city: [0, 1] }, { city: [1], place: [0] }, "1verb 2place* 3city"],
])(
  "an armed label follows a rename in %j, its undo and its redo",
  async (before, after, renamed) => {
    const { host, labels, editing, publish, keys } = labelled(["verb", "city"], before);
    labels.toggleArmed("city");
    editing.renameTag("city", "place", 0);
    expect(keys()).toBe(renamed);
    await host.answer();
    for (const _ of ["done", "redone"]) {
      publish(after, [RENAME]);
      expect(keys()).toBe(renamed);
      publish(before);
      expect(keys()).toBe("1verb 2city*");
    }
  },
);

test("a refused rename into another tag gives both their keys back", async () => {
  const { host, labels, editing, keys } = labelled([], { a: [0], city: [0], place: [0] });
  labels.toggleArmed("city");
  editing.renameTag("city", "place", null);
  expect(keys()).toBe("1a 2place*");
  await host.answer("No.");
  expect(keys()).toBe("1a 2city* 3place");
});

test("a key keeps its name while other samples have that, unless it is armed", () => {
  const { publish, keys } = labelled([], { city: [0, 1] });
  publish({ city: [1], place: [0] }, [RENAME]);
  expect(keys()).toBe("1city 2place");
});

test("a reloaded page has the renamed label on its key", () => {
  expect(labelled(["city", "verb"], { place: [0] }, [RENAME]).keys()).toBe("1place 2verb");
});

test("a hidden tag stays hidden under its new name", () => {
  const { state, labels, editing } = labelled([], { city: [0] });
  labels.setHidden("city", true);
  editing.renameTag("city", "place", null);
  expect(state.session.hidden.value).toContain("place");
});

test("an armed label outlasts its last range, but not its deletion", () => {
  const { labels, editing, publish, keys } = labelled([], { a: [0], city: [0] });
  labels.toggleArmed("city");
  publish({});
  expect(keys()).toBe("2city*");
  editing.deleteTag("city", null);
  expect(keys()).toBe("");
  publish({ city: [0] });
  expect(keys()).toBe("2city");
});
