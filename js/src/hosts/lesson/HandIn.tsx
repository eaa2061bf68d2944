/** The bar over a page to label in: who is labelling, whether that is safe, and the download. */
import type { ExplorerState } from "../../state/explorer";
import { plural } from "../../state/text";
import type { KeptWork } from "./keeping";
import { type CollectData, handedFile } from "./work";

interface Props {
  state: ExplorerState;
  data: CollectData;
  work: KeptWork;
  onLeave(): void;
}

const KEEP_URL_MS = 60_000;

function download({ state, data, work }: Props): void {
  const all = work.all.value;
  const link = document.createElement("a");
  const stem = `${data.collect.name} ${work.by}`.match(/[\p{L}\p{M}\p{N}]+/gu)?.join("-");
  link.download = `${stem ?? "my"}.labels.json`;
  link.href = URL.createObjectURL(
    new Blob([handedFile(data, { by: work.by, browsers: work.browsers, all })], {
      type: "application/json",
    }),
  );
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), KEEP_URL_MS);
  work.setUnsent(false);
  const open = [...all.values()].filter(({ finished }) => !finished).length;
  const reminder = open > 0 ? ` You have begun and not finished ${plural(open, "sample")}.` : "";
  state.session.inform(`Hand in ${link.download}.${reminder}`);
  state.focus("tokens");
}

export function HandIn(props: Props) {
  const { work, onLeave } = props;
  const all = [...work.all.value.values()];
  const labels = plural(
    all.reduce((sum, { spans }) => sum + spans.length, 0),
    "label",
  );
  return (
    <div class="inif-hand-in" data-kept={work.isKept.value}>
      <span>
        <b>
          <bdi>{work.by}</bdi>
        </b>
        <button type="button" onClick={onLeave}>
          Not you?
        </button>
      </span>
      <output>
        {!work.isKept.value
          ? "This browser is not keeping your work. Download it before you close or reload the page."
          : all.length === 0
            ? "Your work is kept in this browser."
            : `${labels} kept in this browser · ${work.isUnsent.value ? "not yet downloaded" : "downloaded"}`}
      </output>
      <button
        type="button"
        class="inif-button inif-primary"
        disabled={all.length === 0}
        onClick={() => download(props)}
      >
        Download my labels
      </button>
    </div>
  );
}
