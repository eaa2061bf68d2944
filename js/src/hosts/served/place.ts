/** An explorer's place as the end of an address. It names the sample by id, so it outlasts a server. */
import type { Session } from "../../state/session";
import { fragmentOf, placeIn } from "../export/links";

export function placeOf(session: Session): string {
  const view = session.view.value;
  const table = session.samples.value;
  const row = view.sample === null ? -1 : table.keys.indexOf(view.sample);
  return fragmentOf({ ...view, sample: row < 0 ? null : row }, table, 1);
}

export function goTo(session: Session, fragment: string): void {
  const table = session.samples.value;
  // A link counts rows, which are an export's keys.
  const place = placeIn(fragment, { ...table, keys: table.keys.map((_, row) => row) }, 1);
  if (typeof place === "string") session.report(place);
  else if (place && place.sample !== null) {
    const sample = table.keys[place.sample] as number;
    void session.dispatch({ kind: "color", key: place.colorBy || null, shared: place.sharedScale });
    void session.dispatch({ kind: "show", sample, ranges: place.selection });
  }
}
