import type { FunctionComponent } from "preact";
import type { ExplorerState } from "../state/explorer";
import type { WhatIfParts } from "../state/whatIfParts";
import { Form } from "./Form";
import { Lenses, LensLegend } from "./Lenses";
import { List } from "./List";
import { BranchButton, Odds, Summary } from "./Odds";
import { CleanText, Patching, PatchingActions, Sentence } from "./Patching";
import { type Props, WhatIf } from "./whatIf";

function Banner(props: Props) {
  return (
    <>
      {props.whatIf.isOn.value && <Summary {...props} />}
      {props.state.tab.value === "patching" && <CleanText {...props} />}
    </>
  );
}

export function whatIfParts(state: ExplorerState): WhatIfParts {
  const whatIf = new WhatIf(state);
  const bound = (Part: FunctionComponent<Props>) => () => <Part {...{ state, whatIf }} />;
  return {
    isOn: whatIf.isOn,
    hasList: whatIf.hasList,
    List: bound(List),
    Banner: bound(Banner),
    Form: bound(Form),
    Odds: bound(Odds),
    Lenses: bound(Lenses),
    LensLegend,
    Patching: bound(Patching),
    PatchingActions: bound(PatchingActions),
    Sentence: bound(Sentence),
    BranchButton: (props) => <BranchButton {...{ state, whatIf, ...props }} />,
  };
}
