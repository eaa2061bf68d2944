import type { FunctionComponent } from "preact";
import type { ExplorerState, Tab } from "../state/explorer";
import type { WhatIfParts } from "../state/whatIfParts";

export type Part = FunctionComponent<{ state: ExplorerState }>;

/** One tab of the drawer. */
export interface Page {
  title: string;
  /** Whether it has a tab. */
  offered(state: ExplorerState): boolean;
  count?(state: ExplorerState): number;
  Actions: Part;
  Body: Part;
}

/** What only one host draws. It is handed in, so that it stays out of the other hosts' bundles. */
export interface Additions {
  /** Over the toolbar. */
  Header?: Part;
  /** Over the text. */
  Preface?: Part;
  whatIf?: (state: ExplorerState) => WhatIfParts;
  pages?: Partial<Record<Tab, Partial<Page>>>;
}
