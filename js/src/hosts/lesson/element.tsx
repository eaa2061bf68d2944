/** The entry point of an export that holds more than its document, or is one to label in. */
import { render } from "preact";
import type { Additions } from "../../panels/additions";
import type { ExplorerState } from "../../state/explorer";
import type { Host } from "../../state/host";
import { defineElement } from "../export/element";
import { adoptStyles, mount } from "../mount";
import { chartsPage } from "./Charts";
import { CollectingHost } from "./collecting";
import type { Lesson } from "./data";
import { HandIn } from "./HandIn";
import { LessonHost } from "./host";
import { KeptWork, nameInTab, setNameInTab } from "./keeping";
import styles from "./lesson.css" with { type: "text" };
import { Welcome } from "./Welcome";
import type { CollectData, Handed } from "./work";

function additionsOf({ notes, charts, agreement }: Lesson): Additions {
  return {
    Preface: ({ state }) => {
      const note = notes[state.session.tokens.value?.sample ?? -1];
      return note ? (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
        <div key={note} class="inif-preface" role="note" dir="auto" tabIndex={0}>
          {note}
        </div>
      ) : null;
    },
    pages: { compare: chartsPage(charts), agreement: { offered: () => agreement !== null } },
  };
}

function teach(
  frame: HTMLElement,
  host: Host,
  lesson: Lesson,
  teardown: AbortSignal,
  own: Additions = {},
) {
  const state = mount(frame, host, teardown, { ...additionsOf(lesson), ...own });
  if (lesson.agreement) state.agreement.scope.value = lesson.agreement.scope;
  return state;
}

/** It opens on the tab that was put in for the reader. An explorer's export keeps its lens in view. */
function present(frame: HTMLElement, host: LessonHost): ExplorerState {
  const { lesson, opening } = host.data;
  const state = teach(frame, host, lesson, new AbortController().signal);
  const added = lesson.agreement ? "agreement" : lesson.charts.length > 0 ? "compare" : null;
  if (added && !(opening && state.tab.value)) state.tab.value = added;
  return state;
}

function collect(frame: HTMLElement, base: LessonHost): void {
  const data = base.data as CollectData;
  // Where the browser keeps nothing, a change of person must not lose the work of the one before.
  const people = new Map<string, CollectingHost>();
  const hostOf = (name: string) =>
    people.get(name) ?? new CollectingHost(base, new KeptWork(data, name));
  addEventListener("beforeunload", (event) => {
    const isAtRisk = ({ work }: CollectingHost) => work.isUnsent.value && !work.isKept.value;
    if ([...people.values()].some(isAtRisk)) event.preventDefault();
  });

  const ask = () => {
    setNameInTab(data, null);
    adoptStyles(frame);
    render(<Welcome data={data} onStart={start} />, frame);
  };
  const start = (name: string, fromFile?: Handed) => {
    const [host, stop] = [hostOf(name), new AbortController()];
    people.set(name, host);
    if (fromFile) host.takeFile(fromFile);
    setNameInTab(data, name);
    host.resume();
    const onLeave = () => {
      stop.abort();
      ask();
    };
    const Header = ({ state }: { state: ExplorerState }) => (
      <HandIn {...{ state, data, onLeave }} work={host.work} />
    );
    teach(frame, host, data.lesson, stop.signal, { Header }).focus("tokens");
  };
  const known = nameInTab(data);
  if (known) start(known);
  else ask();
}

export const define = (name: string) =>
  defineElement(name, (frame, exported) => {
    const host = new LessonHost(exported);
    frame.before(Object.assign(document.createElement("style"), { textContent: styles }));
    if (!host.data.collect) return present(frame, host);
    collect(frame, host);
    return null;
  });
