import type { ExplorerState } from "../state/explorer";
import type { Span } from "../state/protocol";
import { oneLine } from "../tokens/glyphs";

/** Only a span that counts as labelled is filled. */
export function Chip({ state, span }: { state: ExplorerState; span: Span }) {
  const { name, status, confidence } = span;
  return (
    <bdi
      class="inif-chip"
      data-status={status}
      title={status ? `${name} (${status})` : name}
      style={{ "--inif-color": state.labels.colorOfSpan(name) }}
    >
      {oneLine(name)}
      {status === "suggested" && (confidence ? ` ${confidence}` : "?")}
    </bdi>
  );
}

export const authorOf = ({ by, settles }: Span) =>
  oneLine(settles ? `settled by ${by ?? "somebody"}` : (by ?? "no author"));
