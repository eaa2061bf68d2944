import { Button } from "../panels/Button";
import type { WhatIf } from "./whatIf";

/** Why there is no result. With `whatIf`, it can be asked for again. */
export function Trouble({ error, whatIf }: { error?: string | null | undefined; whatIf?: WhatIf }) {
  if (!error) return null;
  return (
    <div class="inif-trouble" role="alert">
      <bdi>{error}</bdi>
      {whatIf && <Button onClick={() => whatIf.retry()}>Try again</Button>}
    </div>
  );
}
