import type { ReadonlySignal } from "@preact/signals";
import type { FunctionComponent } from "preact";
import type { Candidate } from "./protocol";

type Part =
  | "List"
  | "Banner"
  | "Form"
  | "Odds"
  | "Lenses"
  | "LensLegend"
  | "Patching"
  | "PatchingActions"
  | "Sentence";

/** The what-if controls. A live host hands them in, so that an export carries none of their code. */
export interface WhatIfParts extends Record<Part, FunctionComponent> {
  /** Some intervention of the shown sample is switched on. */
  isOn: ReadonlySignal<boolean>;
  hasList: ReadonlySignal<boolean>;
  BranchButton: FunctionComponent<{ position: number; candidate: Candidate }>;
}
