import { computed, signal } from "@preact/signals";
import type { ExplorerState } from "../state/explorer";
import type {
  AskLenses,
  AskOdds,
  AskPatching,
  Edit,
  Place,
  SliderDraft,
  WhatIfRecipe,
} from "../state/protocol";
import type { Pair } from "../state/ranges";
import { Newest } from "./newest";

export const BLANK: WhatIfRecipe = {
  action: "ablate",
  layer: 0,
  part: "output",
  head: null,
  tag: null,
  mean: null,
  direction: null,
  scale: 1,
};

export interface Props {
  state: ExplorerState;
  whatIf: WhatIf;
}

/** The shown sample's interventions and patching, and what the model makes of them. */
export class WhatIf {
  constructor(private readonly state: ExplorerState) {}

  private readonly session = this.state.session;
  private readonly oddsAsker = new Newest<AskOdds>(this.state.host);
  private readonly lensAsker = new Newest<AskLenses>(this.state.host);
  private readonly patchingAsker = new Newest<AskPatching>(this.state.host);

  /** The tokens on screen, to which the published experiment belongs. */
  readonly sample = computed(() => this.session.tokens.value?.sample ?? -1);
  readonly experiment = computed(() => this.state.host.snapshot.value.experiment);
  readonly listed = computed(() => this.experiment.value?.interventions ?? []);
  readonly hasList = computed(() => this.listed.value.length > 0);
  readonly pair = computed(() => this.experiment.value?.pair);

  private readonly dragged = signal<(SliderDraft & { sample: number }) | null>(null);
  private dropped: SliderDraft | null = null;
  readonly draft = computed((): SliderDraft | null => {
    const dragged = this.dragged.value;
    return dragged?.sample === this.sample.value ? { id: dragged.id, scale: dragged.scale } : null;
  });

  readonly active = computed(() =>
    this.listed.value.filter(({ setting }) => setting.on || setting.id === this.draft.value?.id),
  );
  readonly isOn = computed(() => this.active.value.length > 0);
  readonly patch = computed(
    () => this.active.value.find(({ setting }) => setting.action === "patch")?.setting,
  );

  /** Outlives its form, so that a variation is quick to try. */
  readonly recipe = signal<Partial<WhatIfRecipe>>({});

  /** The selection that chose where to intervene, which is seldom where to look for the effect. */
  private readonly passedOver = signal<Pair[] | null>(null);
  private readonly position = computed(() => {
    const { cursor, pairs } = this.state.selection;
    return pairs.value === this.passedOver.value ? null : cursor.value;
  });

  private readonly basis = computed(() =>
    this.session.edits.value.length > 0 ? null : this.session.revision.value,
  );

  odds() {
    const [sample, position, draft] = [this.sample.value, this.position.value, this.draft.value];
    return this.oddsAsker.get({ kind: "odds", sample, position, draft }, this.basis.value);
  }

  /** A lens takes far longer than the odds, so it waits for a slider to pause. */
  lenses(start: number, count: number) {
    const [sample, draft] = [this.sample.value, this.draft.value];
    const basis = draft && this.odds().stale ? null : this.basis.value;
    return this.lensAsker.get({ kind: "lenses", sample, start, count, draft }, basis);
  }

  patching() {
    const basis = [this.pair.value, this.session.annotations.value.padding];
    return this.patchingAsker.get({ kind: "patching", sample: this.sample.value }, basis);
  }

  retry(): void {
    this.oddsAsker.retry();
    this.lensAsker.retry();
    this.patchingAsker.retry();
  }

  drag(id: string, scale: number): void {
    this.dragged.value = { sample: this.sample.value, id, scale };
  }

  /** The whole drag is one edit. The slider holds its place until Python has that. */
  async drop(): Promise<void> {
    const dragged = this.dragged.value;
    // Several events tell of one drag's end.
    if (!dragged || dragged === this.dropped) return;
    this.dropped = dragged;
    await this.state.editing.apply({ kind: "adjust_intervention", ...dragged, on: true });
    if (this.dragged.value === dragged) this.dragged.value = null;
  }

  /** Makes an edit, and resolves with why it was refused, for a form to show in place. */
  attempt(edit: Edit): Promise<string | null> {
    return this.state.host.send(edit).then(
      () => null,
      (error: Error) => error.message,
    );
  }

  add(target: Place, recipe: WhatIfRecipe): Promise<string | null> {
    this.passOverSelection();
    return this.attempt({ kind: "add_intervention", target, recipe });
  }

  passOverSelection(): void {
    this.passedOver.value = this.state.selection.pairs.value;
  }

  branch(position: number, token: string | number, intervened: boolean): void {
    const target = this.session.placeOf([[position, position + 1]]);
    // A second click while the first is at work is impatience.
    if (!target || this.session.edits.value.some(({ command }) => command.kind === "branch"))
      return;
    this.state.closeBar();
    void this.state.editing.apply({ kind: "branch", target, token, intervened });
  }
}
