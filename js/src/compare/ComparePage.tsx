import { LensActions } from "../lens/LensPage";
import { Choice } from "../panels/Choice";
import type { Subject } from "../state/compare";
import type { Store } from "../state/store";
import { Groups } from "./Groups";
import { Pair } from "./Pair";

const SUBJECTS: [Subject, string][] = [
  ["groups", "Groups"],
  ["text", "Two samples: text"],
  ["lens", "Two samples: lens"],
];

export function CompareActions({ store }: { store: Store }) {
  const { subject } = store.compare;
  return (
    <>
      {subject.value === "lens" && <LensActions store={store} />}
      <Choice
        label="What to compare"
        value={subject.value}
        options={SUBJECTS}
        onChange={(chosen) => {
          subject.value = chosen;
        }}
      />
    </>
  );
}

export const ComparePage = ({ store }: { store: Store }) =>
  store.compare.subject.value === "groups" ? <Groups store={store} /> : <Pair store={store} />;
