/**
 * Keeps one person's work on one page in the browser. Each sample has an entry of its own, so a
 * label costs the same however much has been done, and two tabs do not write over each other.
 */
import { signal } from "@preact/signals";
import { type CollectData, handedSample, isEmpty, NO_WORK, type Work, workIn } from "./work";

const UNSENT = "unsent";
const BROWSERS = "browsers";

/** All pages that are opened from disk may share one storage, so each has a prefix of its own. */
const prefixOf = ({ collect }: CollectData) => `inif-labels:${collect.id}:`;

/** A browser that blocks storage throws on the very first touch. */
function tried<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** A page from disk or from plain HTTP may lack `crypto.randomUUID`. */
const newMark = () => crypto.getRandomValues(new BigUint64Array(1)).join();

function keysUnder(prefix: string): string[] {
  const keys = tried(() => Object.keys(localStorage)) ?? [];
  return keys.filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
}

/** Those who have work on this page in this browser. */
export function peopleOn(data: CollectData): string[] {
  const keys = keysUnder(prefixOf(data)).filter((key) => /:\d+$/.test(key));
  return [...new Set(keys.map((key) => decodeURIComponent(key.replace(/:\d+$/, ""))))].sort();
}

/** It outlasts a reload but not the tab, so the next person at this computer is asked again. */
export const nameInTab = (data: CollectData) =>
  tried(() => sessionStorage.getItem(prefixOf(data))) || null;

export function setNameInTab(data: CollectData, name: string | null): void {
  tried(() => sessionStorage.setItem(prefixOf(data), name ?? ""));
}

export class KeptWork {
  /** By sample. Those with no work are left out. */
  readonly all = signal<ReadonlyMap<number, Work>>(new Map());
  /** Whether the browser holds all of it. */
  readonly isKept = signal(true);
  /** Whether it has changed since it was last downloaded. */
  readonly isUnsent = signal(false);
  /** Called with a sample that another tab has changed. */
  onOtherTab: (sample: number) => void = () => {};

  /** The marks of this browser and of those that the work came from. */
  browsers: string[] = [];

  private readonly prefix = `${prefixOf(this.data)}${encodeURIComponent(this.by)}:`;
  /** The entries that the browser has refused, which are offered again with the next. */
  private readonly unwritten = new Map<string, string | null>();

  constructor(
    private readonly data: CollectData,
    readonly by: string,
  ) {
    this.read(keysUnder(this.prefix));
    // This first write also finds out whether the browser keeps anything.
    this.addBrowsers(this.browsers.length > 0 ? [] : [newMark()]);
    const follow = ({ key }: StorageEvent) => {
      if (key?.startsWith(this.prefix)) this.read([key.slice(this.prefix.length)]);
      // The site's data has been cleared, and this tab may have the only copy.
      else if (key === null) {
        this.addBrowsers([]);
        for (const [sample, work] of this.all.peek()) this.keep(sample, work);
      }
    };
    addEventListener("storage", follow);
  }

  of(sample: number): Work {
    return this.all.value.get(sample) ?? NO_WORK;
  }

  set(sample: number, work: Work): void {
    this.take([[sample, work]]);
    this.keep(sample, work);
    this.setUnsent(true);
  }

  addBrowsers(marks: string[]): void {
    this.browsers = [...new Set([...this.browsers, ...marks])];
    this.write(BROWSERS, this.browsers.join(" "));
  }

  setUnsent(isUnsent: boolean): void {
    this.isUnsent.value = isUnsent;
    this.write(UNSENT, isUnsent ? "yes" : null);
  }

  private take(changes: [number, Work][]): void {
    const all = new Map(this.all.peek());
    for (const [sample, work] of changes)
      isEmpty(work) ? all.delete(sample) : all.set(sample, work);
    this.all.value = all;
  }

  private keep(sample: number, work: Work): void {
    const text = isEmpty(work) ? null : JSON.stringify(handedSample(this.data, sample, work));
    this.write(String(sample), text);
  }

  private read(keys: string[]): void {
    const textOf = (key: string | number) => localStorage.getItem(this.prefix + key);
    if (keys.includes(UNSENT)) this.isUnsent.value = textOf(UNSENT) !== null;
    if (keys.includes(BROWSERS)) this.browsers = textOf(BROWSERS)?.split(" ") ?? this.browsers;
    const samples = keys.filter((key) => /^\d+$/.test(key)).map(Number);
    this.take(
      samples.map((sample) => [
        sample,
        tried(() => workIn(this.data, sample, this.by, JSON.parse(textOf(sample) ?? ""))) ??
          NO_WORK,
      ]),
    );
    for (const sample of samples) this.onOtherTab(sample);
  }

  private write(key: string, text: string | null): void {
    this.unwritten.set(this.prefix + key, text);
    for (const [key, text] of this.unwritten)
      tried(() => {
        if (text === null) localStorage.removeItem(key);
        else localStorage.setItem(key, text);
        this.unwritten.delete(key);
      });
    this.isKept.value = this.unwritten.size === 0;
  }
}
