import { clamp } from "../state/ranges";

const LEAST = 20;
const MOST = 75;
const KEY_STEPS: Record<string, number> = { ArrowUp: 5, ArrowDown: -5 };

interface Props {
  /** Of the explorer's height. Null leaves it to the style sheet. */
  percent: number | null;
  onChange(percent: number | null): void;
}

/** The top edge of its parent, which dragging or the arrow keys move. */
export function Grip({ percent, onChange }: Props) {
  const resize = (grip: HTMLElement, to: (panel: DOMRect, whole: number) => number) => {
    const panel = grip.parentElement?.getBoundingClientRect();
    const whole = grip.closest(".inif-frame")?.getBoundingClientRect().height;
    if (panel && whole) onChange(clamp((100 * to(panel, whole)) / whole, LEAST, MOST));
  };
  return (
    <hr
      class="inif-grip"
      aria-label="Height of the panel"
      aria-valuenow={Math.round(percent ?? (LEAST + MOST) / 2)}
      title="Drag to resize, or double-click to reset"
      tabIndex={0}
      onPointerDown={({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId)}
      onPointerMove={({ currentTarget, pointerId, clientY }) => {
        if (currentTarget.hasPointerCapture(pointerId))
          resize(currentTarget, ({ bottom }) => bottom - clientY);
      }}
      onDblClick={() => onChange(null)}
      onKeyDown={(event) => {
        const step = KEY_STEPS[event.key];
        if (!step) return;
        event.preventDefault();
        event.stopPropagation();
        resize(event.currentTarget, ({ height }, whole) => height + (step * whole) / 100);
      }}
    />
  );
}
