import type { ComponentChildren } from "preact";
import type { Lens } from "../state/lens";
import type { Candidate } from "../state/protocol";
import { oneLine } from "../tokens/glyphs";

interface Props {
  lens: Lens;
  position: number;
  candidate: Candidate;
  /** The lens, if not the chosen one. */
  name?: string;
  children: ComponentChildren;
}

/** Previews a candidate's trajectory while it is pointed at, and pins it on a click. */
export function PinButton({ lens, position, candidate, name, children }: Props) {
  const enter = () => {
    lens.preview.value = { position, candidate, name };
  };
  const leave = () => {
    lens.preview.value = null;
  };
  const id = candidate.key.startsWith("#") ? `, id ${candidate.key.slice(1)}` : "";
  return (
    <button
      type="button"
      class="inif-candidate"
      title={`“${oneLine(candidate.token)}”${id}. Click to pin or unpin.`}
      aria-pressed={lens.isPinned(candidate)}
      onClick={() => lens.togglePin(candidate)}
      onMouseEnter={enter}
      onMouseLeave={leave}
    >
      {children}
    </button>
  );
}
