import type { ExplorerState } from "../state/explorer";

/** Has the model work out a word's probability and rank wherever the sample has this lens. */
export function TrackBox({ state: { lens, session, editing } }: { state: ExplorerState }) {
  const track = async (box: HTMLInputElement) => {
    const [word, target] = [box.value, session.placeOf([])];
    if (!word || !target) return;
    const isDone = await editing.apply({ kind: "track", target, name: lens.name.value, word });
    if (isDone && box.value === word) box.value = "";
  };
  return (
    <input
      class="inif-input inif-track"
      aria-label="Track a word"
      placeholder="Track a word"
      title={
        'Enter tracks it as it stands after a space. For an exact token, write it in "quotes".'
      }
      disabled={!session.editable.value}
      onKeyDown={(event) => {
        if (event.key !== "Enter" || event.isComposing) return;
        event.stopPropagation();
        void track(event.currentTarget);
      }}
    />
  );
}
