import type { InputHTMLAttributes, RefObject } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Suggestion } from "../state/completion";
import { oneLine } from "../tokens/glyphs";
import { isComposing } from "./keyboard";

interface Props {
  value: string;
  input: RefObject<HTMLInputElement>;
  attributes: InputHTMLAttributes<HTMLInputElement>;
  suggest(text: string, caret: number): Suggestion[];
  onText(text: string): void;
  /** Enter, or a suggestion that was picked where `submitsPicks` is set. */
  onEnter(text: string, shift: boolean): void;
  submitsPicks?: boolean;
}

/**
 * A text box with suggestions. Tab takes the first, arrows choose another. Enter keeps what was
 * typed unless one has been chosen, so that "cit" can be a name although "city" is.
 */
export function Completing(props: Props) {
  const { value, input, attributes, suggest, onText, onEnter } = props;
  const list = useId();
  const [open, setOpen] = useState(false);
  const [active, setActive] = useState(-1);
  const caret = useRef<number | null>(null);
  const suggestions = open
    ? suggest(value, caret.current ?? input.current?.selectionStart ?? 0)
    : [];

  useLayoutEffect(() => {
    if (caret.current !== null) input.current?.setSelectionRange(caret.current, caret.current);
    caret.current = null;
  });

  const accept = (suggestion: Suggestion, submit: boolean) => {
    caret.current = suggestion.caret;
    setActive(-1);
    onText(suggestion.text);
    if (submit) onEnter(suggestion.text, false);
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const { key, shiftKey } = event;
    const chosen = suggestions[active];
    const completion = chosen ?? (value === "" ? undefined : suggestions[0]);
    if (isComposing(event)) return;
    if (key === "Enter") {
      if (chosen) accept(chosen, props.submitsPicks ?? false);
      else onEnter(input.current?.value ?? value, shiftKey);
    } else if (key === "Tab" && !shiftKey && completion) accept(completion, false);
    else if ((key === "ArrowDown" || key === "ArrowUp") && suggestions.length > 0) {
      const step = key === "ArrowDown" ? active + 1 : Math.max(active, 0) - 1;
      setActive((step + suggestions.length) % suggestions.length);
    } else return;
    event.preventDefault();
    event.stopPropagation();
  };

  return (
    <span class="inif-completing">
      <input
        ref={input}
        class="inif-input"
        autocomplete="off"
        spellcheck={false}
        aria-autocomplete="list"
        aria-controls={suggestions.length > 0 ? list : undefined}
        aria-activedescendant={suggestions[active] ? `${list}-${active}` : undefined}
        {...attributes}
        value={value}
        onInput={(event) => {
          setActive(-1);
          onText(event.currentTarget.value);
        }}
        onFocus={() => setOpen(true)}
        onBlur={() => setOpen(false)}
        onKeyDown={onKeyDown}
      />
      {suggestions.length > 0 && (
        <div id={list} class="inif-suggestions" role="listbox" aria-label="Suggestions">
          {suggestions.map((suggestion, index) => (
            <div
              key={suggestion.label}
              id={`${list}-${index}`}
              role="option"
              tabIndex={-1}
              aria-selected={index === active}
              onMouseDown={(event) => {
                event.preventDefault();
                accept(suggestion, props.submitsPicks ?? false);
              }}
            >
              {oneLine(suggestion.label)}
            </div>
          ))}
        </div>
      )}
    </span>
  );
}
