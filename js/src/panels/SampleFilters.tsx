import type { ExplorerState } from "../state/explorer";
import type { Verdict } from "../state/protocol";
import type { Order, TagFilter } from "../state/samples";
import { Choice } from "./Choice";

export function SampleFilters({ state: { samples, labels } }: { state: ExplorerState }) {
  const tagOptions = (present: boolean, word: string) =>
    labels.names.value.map((name): [TagFilter, string] => [{ name, present }, `${word} ${name}`]);
  const score = samples.score.value;
  const scores = new Set(
    [...samples.scoreGroups.value.map(({ label }) => label), score ?? []].flat(),
  );
  return (
    <div class="inif-filters">
      <Choice<keyof typeof Verdict | { score: string } | null>
        label="Filter by score"
        value={score === null ? samples.verdict.value : { score }}
        options={[
          [null, "Any score"],
          ["pass", "Passed"],
          ["fail", "Failed"],
          ["error", "With an error"],
          ["none", "No verdict"],
          ...[...scores].map((score): [{ score: string }, string] => [{ score }, score]),
        ]}
        onChange={(chosen) => {
          samples.verdict.value = typeof chosen === "string" ? chosen : null;
          samples.score.value = typeof chosen === "string" ? null : (chosen?.score ?? null);
        }}
      />
      <Choice<TagFilter | "hits" | null>
        label="Filter by tag"
        value={samples.tag.value}
        options={[
          [null, "Any tags"],
          ["hits", "With search matches"],
          ...tagOptions(true, "With"),
          ...tagOptions(false, "Without"),
        ]}
        onChange={(tag) => {
          samples.tag.value = tag;
        }}
      />
      <Choice<Order>
        label="Sort"
        value={samples.order.value}
        options={[
          ["document", "Document order"],
          ["id", "By id"],
          ["longest", "Longest first"],
          ["shortest", "Shortest first"],
          ["lowest", "Lowest score first"],
          ["highest", "Highest score first"],
          ["hits", "Most matches first"],
        ]}
        onChange={(order) => {
          samples.order.value = order;
        }}
      />
    </div>
  );
}
