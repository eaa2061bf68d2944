import type { RefObject } from "preact";
import { completeName } from "../state/completion";
import { Completing } from "./Completing";

interface Props {
  label: string;
  placeholder: string;
  names: readonly string[];
  value: string;
  input: RefObject<HTMLInputElement>;
  onText(text: string): void;
  onName(name: string): void;
  submitsPicks?: boolean;
}

/** Asks for the name of a tag, a span or an extra, and offers those in use. */
export function NameBox({ label, placeholder, names, onName, submitsPicks = true, ...box }: Props) {
  return (
    <Completing
      {...box}
      submitsPicks={submitsPicks}
      attributes={{ "aria-label": label, placeholder }}
      suggest={(text) => completeName(names, text)}
      onEnter={(text) => text.trim() !== "" && onName(names.includes(text) ? text : text.trim())}
    />
  );
}
