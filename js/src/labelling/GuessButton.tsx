import { IconButton } from "../panels/Icon";
import type { ExplorerState } from "../state/explorer";
import { oneLine } from "../tokens/glyphs";

export function GuessButton({ state, name }: { state: ExplorerState; name: string }) {
  const { offered, names } = state.guesses;
  if (!offered.value || !names.value.includes(name)) return null;
  return (
    <IconButton
      icon="guess"
      label={`More like ${oneLine(name)}`}
      onClick={() => state.guessLike(name)}
    />
  );
}
