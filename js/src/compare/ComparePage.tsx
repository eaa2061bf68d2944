import { LensActions } from "../lens/LensActions";
import { Choice } from "../panels/Choice";
import type { Subject } from "../state/compare";
import type { ExplorerState } from "../state/explorer";
import { Groups } from "./Groups";
import { Pair } from "./Pair";

const SUBJECTS: [Subject, string][] = [
  ["groups", "Groups"],
  ["text", "Two samples: text"],
  ["lens", "Two samples: lens"],
];

export function CompareActions({ state }: { state: ExplorerState }) {
  const { subject } = state.compare;
  return (
    <>
      {subject.value === "lens" && <LensActions state={state} lensOnly />}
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

export const ComparePage = ({ state }: { state: ExplorerState }) =>
  state.compare.subject.value === "groups" ? <Groups state={state} /> : <Pair state={state} />;
