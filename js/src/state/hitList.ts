import { computed, signal } from "@preact/signals";
import type { Subject } from "./editing";
import { Inquiry } from "./inquiry";
import type { HitRow, Ticks } from "./protocol";
import {
  at,
  bisect,
  countOf,
  fuse,
  NO_RANGES,
  type Pair,
  pairAt,
  type Ranges,
  toPairs,
} from "./ranges";
import { type Search, sameWanted, type Wanted } from "./search";
import type { Session } from "./session";

const PAGE = 100;

const keyOf = ([sample, start]: Pair) => `${sample}:${start}`;

/** Walking through the hits of a search, and choosing among them. */
export class HitList {
  constructor(
    private readonly session: Session,
    private readonly search: Search,
  ) {}

  private readonly searchId = computed(() => this.search.hits.value?.search);
  private readonly pages = computed(() => ({
    search: this.searchId.value,
    inquiry: new Inquiry(this.session.host),
    asked: new Map<number, Promise<HitRow[]>>(),
    loaded: signal<ReadonlyMap<number, HitRow[]>>(new Map()),
    /** For each row that was clicked among these hits, how many hits it stands for. */
    sizes: new Map<string, number>(),
  }));
  /** The steps that have not landed yet. */
  private readonly steps = new Set<object>();
  /** Steps wait for each other, because each starts from where the last one landed. */
  private stepping: Promise<void> = Promise.resolve();
  private readonly visited = signal<{ search: number; index: number; row: HitRow } | null>(null);

  /** The ticks among the hits on screen. Python holds them, so that they outlast a reload. */
  private readonly ticks = computed(() => {
    const hits = this.search.hits.value;
    return this.ticksFor(hits?.meant ?? hits?.query ?? this.search.meant.value);
  });

  private readonly listed = computed(() => new Set(this.ticks.value.listed.map(keyOf)));

  private readonly named = signal({ text: "", query: "" });

  /** The name in the Tag all box. One that is left over from another search is only an offer. */
  readonly name = computed(() => {
    const { text, query } = this.named.value;
    return { text, isLeftOver: text !== "" && query !== this.search.query.value.text };
  });

  readonly count = computed(() => this.search.hits.value?.count ?? 0);
  readonly here = computed(() => this.search.hits.value?.here ?? NO_RANGES);

  readonly tickedCount = computed(() => {
    const { only, listed } = this.ticks.value;
    const { sizes } = this.pages.value;
    const known = listed.reduce((sum, place) => sum + (sizes.get(keyOf(place)) ?? 0), 0);
    const size = known + this.recount(listed.filter((place) => !sizes.has(keyOf(place))));
    return only ? size : Math.max(0, this.count.value - size);
  });

  /** The hits in the shown sample, by whether they are ticked. */
  readonly shown = computed((): { ticked: Ranges; unticked: Ranges } => {
    const { only, listed } = this.ticks.value;
    if (!only && listed.length === 0) return { ticked: this.here.value, unticked: NO_RANGES };
    const sample = this.session.tokens.value?.sample ?? -1;
    const pairs = toPairs(this.here.value);
    const those = (ticked: boolean) =>
      pairs.filter(([start]) => this.isTicked(sample, start) === ticked).flat();
    return { ticked: those(true), unticked: those(false) };
  });

  /** The index of the match that is selected. */
  readonly current = computed(() => {
    const { sample, selection } = this.session.view.value;
    const visited = this.visited.value;
    if (!visited || visited.search !== this.searchId.value) return null;
    const { row } = visited;
    return row.sample === sample && selection[0]?.[0] === row.start ? visited.index : null;
  });

  /** The row if it has arrived. Otherwise it is fetched, and the caller's signal updates. */
  rowAt(index: number): HitRow | undefined {
    const row =
      this.search.hits.value?.rows[index] ??
      this.pages.value.loaded.value.get(Math.floor(index / PAGE))?.[index % PAGE];
    if (!row) void this.fetchRow(index);
    return row;
  }

  setName(text: string): void {
    this.named.value = { text, query: this.search.query.value.text };
  }

  isTicked(sample: number, start: number): boolean {
    return this.listed.value.has(keyOf([sample, start])) === this.ticks.value.only;
  }

  toggle({ sample, start, together }: HitRow): void {
    const place: Pair = [sample, start];
    const { listed } = this.ticks.value;
    const others = listed.filter((it) => keyOf(it) !== keyOf(place));
    this.pages.value.sizes.set(keyOf(place), together);
    this.setTicks({ listed: others.length < listed.length ? others : [...listed, place] });
  }

  toggleCurrent(): void {
    if (this.current.value !== null && this.visited.value) this.toggle(this.visited.value.row);
  }

  tickAll(ticked: boolean): void {
    this.setTicks({ only: !ticked, listed: [] });
  }

  /** The ticked hits of the query in the box, as something to edit, even before they have come. */
  subject(): Subject | null {
    const { query, meant, stale, active } = this.search;
    if (!active.value || (!stale.value && this.tickedCount.value === 0)) return null;
    const { only, listed } = this.ticksFor(meant.value);
    const search = this.searchId.value ?? null;
    return {
      target: { query: query.value, sample: this.session.sample.value, search, only, listed },
      place: stale.value ? null : this.session.placeOf(fuse(toPairs(this.shown.value.ticked))),
    };
  }

  /** Whether the selection is about to move to a hit that Python has yet to send. */
  get waiting(): boolean {
    return this.steps.size > 0;
  }

  /** The user has turned to other tokens, so a hit that arrives late must not take the selection. */
  abandonSteps(): void {
    this.steps.clear();
  }

  goTo(index: number): Promise<void> {
    return this.queueStep(() => index);
  }

  step(direction: 1 | -1): Promise<void> {
    return this.queueStep(async () => {
      await this.search.settled;
      const count = this.count.value;
      return count > 0 ? (this.neighbour(direction) + count) % count : null;
    });
  }

  private queueStep(destination: () => number | Promise<number | null>): Promise<void> {
    const step = {};
    this.steps.add(step);
    this.stepping = this.stepping.then(async () => {
      const index = await destination();
      const search = this.searchId.value;
      const row =
        index === null
          ? null
          : (this.search.hits.value?.rows[index] ?? (await this.fetchRow(index)));
      if (!this.steps.delete(step) || index === null || !row) return;
      if (search === undefined || search !== this.searchId.value) return;
      this.visited.value = { search, index, row };
      const ranges: Pair[] = [[row.start, row.end]];
      void this.session.dispatch({ kind: "show", sample: row.sample, ranges });
    });
    return this.stepping;
  }

  /** Ticks go with what is searched for, so they hold in any scope. */
  private ticksFor({ mode, text }: Wanted): Ticks {
    const ticks = this.session.ticks.value;
    return ticks && sameWanted(ticks, { mode, text })
      ? ticks
      : { mode, text, only: false, listed: [] };
  }

  private setTicks(change: Partial<Ticks>): void {
    void this.session.dispatch({ kind: "tick", ticks: { ...this.ticks.value, ...change } });
  }

  /** Places that were listed in another scope, or before a change, may not be among these hits. */
  private recount(listed: Pair[]): number {
    const hits = this.search.hits.value;
    if (listed.length === 0 || !hits) return 0;
    const sample = this.session.tokens.value?.sample ?? null;
    const target = { query: hits.query, sample, search: hits.search, only: true, listed };
    return this.pages.value.inquiry.get({ kind: "count_ticked", target }).answer ?? listed.length;
  }

  private neighbour(direction: 1 | -1): number {
    if (this.current.value !== null) return this.current.value + direction;
    const here = this.here.value;
    const cursor = this.session.view.value.cursor ?? -1;
    const before =
      direction > 0
        ? bisect(countOf(here), (index) => at(here, 2 * index) > cursor)
        : bisect(countOf(here), (index) => pairAt(here, index)[1] > cursor) - 1;
    return (this.search.hits.value?.earlier ?? 0) + before;
  }

  private async fetchRow(index: number): Promise<HitRow | undefined> {
    const { search, asked, loaded } = this.pages.value;
    if (search === undefined) return undefined;
    const page = Math.floor(index / PAGE);
    let rows = asked.get(page);
    if (!rows) {
      rows = this.session.host
        .ask({ kind: "rows", search, start: page * PAGE, stop: (page + 1) * PAGE })
        .then((arrived) => {
          loaded.value = new Map(loaded.value).set(page, arrived);
          return arrived;
        })
        // The search has been replaced or the kernel has gone, and the view says so already.
        .catch(() => []);
      asked.set(page, rows);
    }
    return (await rows)[index % PAGE];
  }
}
