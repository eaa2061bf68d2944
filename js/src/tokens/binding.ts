import type { ExplorerState } from "../state/explorer";
import type { Viewport } from "./viewport";

/** What only the page can do. */
export interface Actions {
  copy(text: string): void;
}

export interface Press {
  state: ExplorerState;
  viewport: Viewport;
  actions: Actions;
  key: string;
  /** 1 for a binding's first key, -1 for its second. */
  direction: 1 | -1;
  shift: boolean;
}

export interface Binding {
  /** As `KeyboardEvent.key`, in lower case, after "mod+" where Ctrl or Cmd is held. */
  keys: string[];
  shown: string[];
  does: string;
  /** Leaves the key to buttons and lists when one of those has the focus. */
  onTokensOnly?: boolean;
  /** Acts on the selection at once, so it must not run while that is about to move. */
  needsSelection?: boolean;
  /** Does not repeat while its key is held down. */
  once?: boolean;
  run(press: Press): void;
}

export const bind = (
  keys: string[],
  shown: string[],
  does: string,
  run: Binding["run"],
): Binding => ({
  keys,
  shown,
  does,
  run,
});

export const onSelection = (binding: Binding): Binding => ({ ...binding, needsSelection: true });
