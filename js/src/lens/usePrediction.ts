import { useRef } from "preact/hooks";
import type { LensData } from "../state/lensData";
import type { Prediction } from "../state/protocol";

/**
 * A token's prediction or, while that is on its way, the one before, so that nothing flickers as
 * the cursor moves. The style sheet hides one that stays `stale` for long enough to be read.
 */
export function usePrediction(data: LensData | null, position: number) {
  const last = useRef<{ position: number; prediction?: Prediction | null }>({ position });
  const prediction = data ? data.predictionAt(position) : null;
  if (prediction !== undefined) last.current = { position, prediction };
  return { ...last.current, stale: prediction === undefined };
}
