import type { ReadonlySignal } from "@preact/signals";
import type { Answers, Command, Place, Progress, Question, Snapshot } from "./protocol";

/** A command that Python has not dealt with yet. */
export interface Pending {
  command: Command;
  /** The id under which the history will list it, if it becomes an edit. */
  id?: string;
  /** The shown tokens that an edit touches, so that it can be drawn at once. */
  place: Place | null;
}

export type Link = "connecting" | "live" | "lost";

/** Where the document lives. The components know nothing else about it. */
export interface Host {
  snapshot: ReadonlySignal<Snapshot>;
  pending: ReadonlySignal<readonly Pending[]>;
  link: ReadonlySignal<Link>;
  progress: ReadonlySignal<Progress | null>;
  /** A server has the document, and so there is no cell to run and no Python of the user's own. */
  readonly isServed?: boolean;
  /** Resolves with a note for the user, if there is one; rejects with the reason for a refusal. */
  send(command: Command, place?: Place): Promise<string | null>;
  ask<Q extends Question>(question: Q): Promise<Answers[Q["kind"]]>;
  /** Stops the running job, whose request is then refused. */
  stop?(): void;
  /** The URL of the shown sample and its selection, where a page has one. */
  address?(): string;
}
