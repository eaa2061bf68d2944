import { useLayoutEffect, useState } from "preact/hooks";
import { CompareActions, ComparePage } from "../compare/ComparePage";
import { GraphActions, GraphPage } from "../graph/GraphPage";
import { AgreementActions, AgreementPage } from "../labelling/AgreementPage";
import { GuessActions, GuessList } from "../labelling/GuessList";
import { LensActions } from "../lens/LensActions";
import { LensPage } from "../lens/LensPage";
import type { ExplorerState, Tab } from "../state/explorer";
import { formatCount } from "../state/text";
import type { Additions, Page } from "./additions";
import { Grip } from "./Grip";
import { History, HistoryActions } from "./History";
import { HitActions } from "./HitActions";
import { Hits } from "./Hits";
import { IconButton } from "./Icon";

const withKernel = ({ session }: ExplorerState) => !session.exported;

const NOTHING = { Actions: () => null, Body: () => null };

const PAGES: Record<Tab, Page> = {
  lens: {
    title: "Logit lens",
    offered: (state) =>
      withKernel(state) || state.lens.inDocument.value || state.session.lens.value !== null,
    Actions: ({ state }) =>
      state.whatIf?.isOn.value ? <state.whatIf.LensLegend /> : <LensActions state={state} />,
    Body: LensPage,
  },
  patching: {
    title: "Patching",
    // It stays while it is open, though an undo may have left one sample.
    offered: ({ whatIf, session, tab }) =>
      whatIf !== undefined && (session.samples.value.total > 1 || tab.value === "patching"),
    Actions: ({ state: { whatIf } }) => whatIf && <whatIf.PatchingActions />,
    Body: ({ state: { whatIf } }) => whatIf && <whatIf.Patching />,
  },
  hits: {
    title: "Matches",
    offered: () => true,
    count: ({ hitList }) => hitList.count.value,
    Actions: ({ state }) =>
      BUILT_FOR_PYTHON ? (
        state.search.active.value ? (
          <HitActions state={state} />
        ) : (
          <GuessActions state={state} />
        )
      ) : null,
    Body: ({ state }) => {
      const wanted = state.search.active.value ? null : state.guesses.wanted.value;
      return BUILT_FOR_PYTHON && wanted ? (
        <GuessList {...{ state, wanted }} />
      ) : (
        <Hits state={state} />
      );
    },
  },
  agreement: {
    title: "Agreement",
    // It stays while it is open, though an undo may have left one author.
    offered: ({ agreement, tab }) => agreement.offered.value || tab.value === "agreement",
    ...(BUILT_PLAIN ? NOTHING : { Actions: AgreementActions, Body: AgreementPage }),
  },
  compare: {
    title: "Compare",
    offered: withKernel,
    ...(BUILT_FOR_PYTHON ? { Actions: CompareActions, Body: ComparePage } : NOTHING),
  },
  graph: {
    title: "Graph",
    offered: ({ graph }) => graph.offered,
    ...(BUILT_PLAIN ? NOTHING : { Actions: GraphActions, Body: GraphPage }),
  },
  history: {
    title: "History",
    offered: withKernel,
    count: ({ session }) => session.history.value.skipped + session.history.value.done.length,
    ...(BUILT_FOR_PYTHON ? { Actions: HistoryActions, Body: History } : NOTHING),
  },
};

/** The tabs under the text. It stays shut until one is wanted, so the text gets the room. */
export function Drawer({ state, changed }: { state: ExplorerState; changed: Additions["pages"] }) {
  const pageOf = (tab: Tab): Page => ({
    ...PAGES[tab],
    ...(tab === "lens" && state.lens.hasOthers.value && { title: "Lens" }),
    ...changed?.[tab],
  });
  const open = state.tab.value;
  const page = open && pageOf(open);
  const [percent, setPercent] = useState<number | null>(null);
  const searching = state.search.active.value;
  const hasLens = state.lens.offered.value;
  const show = (tab: Tab | null) => state.showTab(tab);
  const pages = (Object.keys(PAGES) as Tab[])
    .map((tab) => [tab, pageOf(tab)] as const)
    .filter(([, it]) => it.offered(state));
  const fallback = withKernel(state) ? "history" : "hits";

  useLayoutEffect(() => {
    if (searching) state.tab.value = "hits";
    else if (state.tab.value === "hits" && !state.guesses.wanted.value)
      state.tab.value = state.restingTab();
  }, [state, searching]);

  // It stays open over a sample without a lens, or the text would jump from one sample to the next.
  useLayoutEffect(() => {
    state.tab.value ??= state.restingTab();
  }, [state, hasLens]);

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
              {count && count(state) > 0 && <small>{formatCount(count(state))}</small>}
            </button>
          ))}
        </div>
        <div class="inif-actions">{page && <page.Actions state={state} />}</div>
        <IconButton
          icon={open ? "down" : "up"}
          label={open ? "Close the panel" : "Open the panel"}
          onClick={() => show(open ? null : searching ? "hits" : (state.mainTab() ?? fallback))}
        />
      </div>
      {page && (
        <div class="inif-page" role="tabpanel" aria-label={page.title}>
          <page.Body state={state} />
        </div>
      )}
    </div>
  );
}
