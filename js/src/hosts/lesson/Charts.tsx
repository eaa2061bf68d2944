/** The Compare tab of an export, which shows the charts that were saved in it. */
import { signal } from "@preact/signals";
import { hasUnlikePoints, Result, UNLIKE_POINTS } from "../../compare/Result";
import type { Page } from "../../panels/additions";
import { Choice } from "../../panels/Choice";
import { at } from "../../state/ranges";
import type { SavedChart } from "./data";

export function chartsPage(charts: SavedChart[]): Partial<Page> {
  const chosen = signal(0);
  return {
    offered: () => charts.length > 0,
    Actions: () =>
      charts.length > 1 ? (
        <Choice
          label="Chart"
          value={chosen.value}
          options={charts.map(({ title }, index): [number, string] => [index, title])}
          onChange={(index) => {
            chosen.value = index;
          }}
        />
      ) : null,
    Body: ({ state }) => {
      const { title, groups, tests } = at(charts, chosen.value);
      const asked = JSON.stringify(state.compare.pair.value);
      const test = tests.find(({ pair }) => JSON.stringify(pair) === asked);
      const answer = { ...groups, ...test, code: "" };
      const notes = [...answer.notes, ...(hasUnlikePoints(answer) ? [UNLIKE_POINTS] : [])];
      return (
        <>
          <p class="inif-chart-title" dir="auto">
            {title}
          </p>
          <div class="inif-groups">
            <Result key={chosen.value} {...{ state, answer, title, notes }} />
          </div>
          {notes.length > 0 && <p class="inif-hint inif-remarks">{notes.join(" ")}</p>}
        </>
      );
    },
  };
}
