import type { ComponentChildren } from "preact";

/** What a saved figure shows. It must say all that its numbers depend on. */
export interface Sheet {
  title: string;
  /** Drawn apart from the page, on white. It is saved once nothing in it is `aria-busy`. */
  body: ComponentChildren;
  legend?: ComponentChildren;
  notes?: string[];
}

/** Something on the page that can be saved. */
export interface Figure {
  /** Its line in the menu, and the name of its file. */
  name: string;
  sheet(): Sheet;
}
