import { useState } from "preact/hooks";
import { Icon } from "../panels/Icon";
import type { ExplorerState } from "../state/explorer";
import type { Figure } from "../state/figures";
import { type Format, saveFigure } from "./saving";

const FORMATS: Format[] = ["svg", "png"];

/** The one control that saves whatever is drawn on the page. */
export function FigureMenu({ state }: { state: ExplorerState }) {
  const [open, setOpen] = useState(false);
  const figures = state.figures.value;
  if (figures.length === 0) return null;
  const close = () => {
    setOpen(false);
    state.focus("tokens");
  };
  const save = (figure: Figure, format: Format, button: Element) => {
    const explorer = button.closest(".inif-explorer") ?? button;
    saveFigure(figure, format, explorer).catch((error) => state.session.report(error));
    close();
  };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it listens for its buttons.
    <div
      class="inif-figure-menu"
      // Safari gives no focus to a button that is clicked, and this then takes it.
      tabIndex={-1}
      onFocusOut={({ currentTarget, relatedTarget }) =>
        currentTarget.contains(relatedTarget as Node) || setOpen(false)
      }
      onKeyDown={(event) => {
        if (event.key !== "Escape" || !open) return;
        event.stopPropagation();
        close();
      }}
    >
      <button
        type="button"
        aria-label="Save figure"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        <Icon name="download" />
        <span class="inif-hints-wide">Save figure</span>
      </button>
      {open && (
        <ul aria-label="Figures to save">
          {figures.map((figure) => (
            <li key={figure.name}>
              <span>{figure.name}</span>
              {FORMATS.map((format) => (
                <button
                  key={format}
                  type="button"
                  class="inif-button"
                  aria-label={`${figure.name} as ${format.toUpperCase()}`}
                  onClick={({ currentTarget }) => save(figure, format, currentTarget)}
                >
                  {format.toUpperCase()}
                </button>
              ))}
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
