import type { FunctionComponent } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { CompareActions, ComparePage } from "../compare/ComparePage";
import { GraphActions, GraphPage } from "../graph/GraphPage";
import { LensActions, LensPage } from "../lens/LensPage";
import type { Store, Tab } from "../state/store";
import { formatCount } from "../state/text";
import { Grip } from "./Grip";
import { History, HistoryActions } from "./History";
import { IconButton } from "./Icon";
import { MatchActions, Matches } from "./Matches";

interface Page {
  title: string;
  /** Whether it has a tab. */
  offered(store: Store): boolean;
  count?(store: Store): number;
  Actions: FunctionComponent<{ store: Store }>;
  Body: FunctionComponent<{ store: Store }>;
}

const withKernel = ({ session }: Store) => !session.exported;

const PAGES: Record<Tab, Page> = {
  lens: {
    title: "Logit lens",
    offered: (store) => withKernel(store) || store.lens.inDocument.value,
    Actions: LensActions,
    Body: LensPage,
  },
  matches: {
    title: "Matches",
    offered: () => true,
    count: ({ review }) => review.count.value,
    Actions: ({ store }) => (store.search.active.value ? <MatchActions store={store} /> : null),
    Body: Matches,
  },
  compare: { title: "Compare", offered: withKernel, Actions: CompareActions, Body: ComparePage },
  graph: {
    title: "Graph",
    offered: ({ graph }) => graph.offered,
    Actions: GraphActions,
    Body: GraphPage,
  },
  history: {
    title: "History",
    offered: withKernel,
    count: ({ session }) => session.history.value.skipped + session.history.value.done.length,
    Actions: HistoryActions,
    Body: History,
  },
};

/** The tabs under the text. It stays shut until one is wanted, so the text gets the room. */
export function Drawer({ store }: { store: Store }) {
  const open = store.tab.value;
  const page = open && PAGES[open];
  const [percent, setPercent] = useState<number | null>(null);
  const searching = store.search.active.value;
  const hasLens = store.lens.offered.value;
  const show = (tab: Tab | null) => store.showTab(tab);
  const pages = (Object.entries(PAGES) as [Tab, Page][]).filter(([, it]) => it.offered(store));
  const fallback = withKernel(store) ? "history" : "matches";

  useLayoutEffect(() => {
    if (searching) store.tab.value = "matches";
    else if (store.tab.value === "matches") store.tab.value = store.restingTab();
  }, [store, searching]);

  // It stays open over a sample without a lens, or the text would jump from one sample to the next.
  useLayoutEffect(() => {
    store.tab.value ??= store.restingTab();
  }, [store, hasLens]);

  return (
    <div
      class="inif-drawer"
      data-open={open !== null}
      data-tab={open}
      style={{ height: open && percent ? `${percent}%` : undefined }}
    >
      {open && <Grip percent={percent} onChange={setPercent} />}
      <div class="inif-tabs">
        <div role="tablist" aria-label="Panels">
          {pages.map(([tab, { title, count }]) => (
            <button
              key={tab}
              type="button"
              role="tab"
              aria-selected={tab === open}
              onClick={() => show(tab === open ? null : tab)}
            >
              {title}
              {count && count(store) > 0 && <small>{formatCount(count(store))}</small>}
            </button>
          ))}
        </div>
        {page && <page.Actions store={store} />}
        <IconButton
          icon={open ? "down" : "up"}
          label={open ? "Close the panel" : "Open the panel"}
          onClick={() => show(open ? null : searching ? "matches" : (store.mainTab() ?? fallback))}
        />
      </div>
      {page && (
        <div class="inif-page" role="tabpanel" aria-label={page.title}>
          <page.Body store={store} />
        </div>
      )}
    </div>
  );
}
