import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { isComposing } from "../panels/keyboard";
import type { ExplorerState } from "../state/explorer";

interface Props {
  state: ExplorerState;
  label: string;
  value: string;
  placeholder?: string;
  takesFocus?: boolean;
  /** Resolves with whether the text was taken. One that was not comes back to be mended. */
  onCommit(text: string): Promise<boolean>;
  onLeave?(): void;
}

/** A box for one value. Enter or leaving it keeps the text, and Escape drops it. */
export function Draft({ state, label, value, placeholder, takesFocus, onCommit, onLeave }: Props) {
  const box = useRef<HTMLTextAreaElement>(null);
  const [draft, setDraft] = useState<string | null>(null);
  const isDirty = useRef(false);

  useLayoutEffect(() => {
    if (!takesFocus) return;
    box.current?.focus();
    box.current?.setSelectionRange(value.length, value.length);
  }, [takesFocus]);

  const leave = async (text: string) => {
    const isNew = isDirty.current && text !== value;
    isDirty.current = false;
    setDraft(null);
    onLeave?.();
    if (isNew && !(await onCommit(text))) setDraft(text);
  };

  return (
    <textarea
      ref={box}
      class="inif-input inif-draft"
      rows={1}
      dir="auto"
      aria-label={label}
      placeholder={placeholder}
      spellcheck={false}
      value={draft ?? value}
      onInput={(event) => {
        isDirty.current = true;
        setDraft(event.currentTarget.value);
      }}
      onBlur={({ currentTarget }) => {
        // Going to another window leaves the box as it is, to be typed in again.
        if (currentTarget.ownerDocument.hasFocus()) void leave(currentTarget.value);
      }}
      onKeyDown={(event) => {
        if (isComposing(event)) return;
        if (event.key === "Escape") isDirty.current = false;
        if (event.key !== "Enter" || event.shiftKey) return;
        event.preventDefault();
        event.stopPropagation();
        state.focus("tokens");
      }}
    />
  );
}
